"""The questions whose answers teach the most, one at a time."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

import tagfix
from tagfix_app.gui import wording
from tagfix_app.gui.review.queue import Queue
from tagfix_app.gui.shell.commands import Handlers
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import ShortLabel, column, label, row
from tagfix_app.gui.widgets.page import Page
from tagfix_app.gui.widgets.tasks import Task, describe
from tagfix_app.gui.widgets.viewer import Viewer

QUESTIONS_AT_ONCE = 100
PREFETCHED = 3
PATIENCE_SECONDS = 0.1
STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}


class TeachPage(Page):
    reviews = True

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.queue, self.place = Queue.of(self.session), 0
        self.question, self.position = ShortLabel(role="title"), label(role="muted")
        self.tags, self.text = ShortLabel(), ShortLabel(role="muted")
        self.viewer = Viewer(controller.thumbnails, marks=controller.marks)
        self.viewer.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._buttons = [
            controller.button(name, name.capitalize(), show_key=True) for name in ("yes", "no", "unsure")
        ]
        self._task = Task(self)
        self._task.failed.connect(lambda error: controller.warned.emit(describe(error)))
        self._buttons.append(controller.button("next", "Skip  (→)"))
        for button in self._buttons:
            button.setMinimumWidth(110)
        for line in (self.question, self.tags, self.text, self.position):
            line.setAlignment(Qt.AlignmentFlag.AlignCenter)
        answers = row(None, *self._buttons, None)
        self.setLayout(
            column(self.question, self.viewer, self.tags, self.text, answers, self.position, grow=self.viewer)
        )
        self.home = self.viewer

    def handlers(self) -> Handlers:
        if self.pair() is None:
            return {}
        answers = {name: partial(self._answer, name) for name in ("yes", "no", "unsure", "retract")}
        steps = {"next": partial(self._step, 1), "previous": partial(self._step, -1)}
        return {**answers, **steps, **self.viewer.handlers()}

    def pair(self) -> tagfix.Suggestion | None:
        return self.queue[self.place] if self.queue else None

    def rebuild(self) -> None:
        self.viewer.empty_text = "Choosing the questions…"
        self._show_queue(Queue.of(self.session))
        self._task.start(self._choose, self._show_questions)

    def _choose(self, _: tagfix.Progress) -> tagfix.Suggestions:
        return self.session.suggestions(
            order="informative",
            state="open",
            min_probability=0,
            tag=self.session.filter_tag,
            limit=QUESTIONS_AT_ONCE,
            live=bool(self.session.iteration),
        )

    def restate(self) -> None:
        self._show(self.place)

    def return_to(self, image: str, tag: str) -> None:
        if (place := self.queue.place_of(image, tag)) is not None:
            self._show(place)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.viewer.pan_by_key(event):
            return
        if (step := STEPS.get(Qt.Key(event.key()))) and self.queue:
            self._step(step)
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.viewer.path:
            self.controller.image_chosen.emit(self.viewer.path)
        else:
            event.ignore()

    def _show_questions(self, questions: tagfix.Suggestions) -> None:
        learned = "No question is left within the filters."
        self.viewer.empty_text = learned if self.session.iteration else wording.not_learned(self.session)
        self._show_queue(Queue.of(self.session, questions, known=False))

    def _show_queue(self, queue: Queue) -> None:
        self.queue = queue
        self._show(0)

    def _show(self, place: int) -> None:
        self.place = place
        self.queue.seen.add(place)
        pair = self.pair()
        self.question.setText(f"Does this show “{pair.tag}”?" if pair else "Questions")
        self.position.setText(f"Question {place + 1}" if pair else "")
        image = self.controller.project.image(pair.image) if pair else None
        self.tags.setText(f"Its tags: {', '.join(image.tags) or 'none'}" if image else "")
        self.text.setText(" ".join(image.text.split()) if image else "")
        if pair:
            self.viewer.show_image(pair.image, wording.outcome(pair), pair.tag)
        else:
            self.viewer.show_image(None)
        self.viewer.setAccessibleDescription(self.question.text())
        for button in self._buttons:
            button.setEnabled(pair is not None)
        for ahead in range(place + 1, len(self.queue))[:PREFETCHED]:
            self.controller.thumbnails.prefetch(self.queue.path_at(ahead))
        self.controller.moved.emit()

    def _answer(self, answer: str) -> None:
        self.controller.review(self.queue.verdicts([self.place], answer))
        if answer != "retract":
            # If the new ranking takes longer, it serves from the question after the next.
            self._task.start(self._choose, lambda ranked: self.queue.go_on_with(ranked, self.place))
            self._task.wait(PATIENCE_SECONDS)
            self._step(1)

    def _step(self, by: int) -> None:
        if self.place + by < len(self.queue):
            self._show(max(self.place + by, 0))
        else:
            self.rebuild()
