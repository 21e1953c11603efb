"""Blind questions, one at a time. Nothing here betrays the tag's state or the model's opinion."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QProgressBar, QWidget

from tagfix.lazy_list import LazyList
from tagfix_app.gui.shell.commands import Handlers
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import ShortLabel, button, column, label, row
from tagfix_app.gui.widgets.viewer import Viewer

if TYPE_CHECKING:
    from tagfix.review import Question


PREFETCHED = 3
ANSWERS = ("yes", "no", "unsure")


class Questions(QWidget):
    left = Signal()
    """It was paused, or the last question was answered."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self.questions: Sequence[Question] = ()
        self._first_looks = self.place = 0
        self.question, self.position = ShortLabel(role="title"), label(role="muted")
        self.question.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.viewer = Viewer(controller.thumbnails)
        self.viewer.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.bar = QProgressBar(textVisible=False)
        answers = [controller.button(name, name.capitalize(), show_key=True) for name in ANSWERS]
        back, pause = controller.button("previous", "Back  (←)"), button("Pause  (Esc)", self.left.emit)
        for each in (*answers, back, pause):
            each.setMinimumWidth(110)
        self.setLayout(
            column(
                *(self.question, self.viewer, row(back, None, *answers, None, pause)),
                row(self.position, self.bar, grow=self.bar),
                grow=self.viewer,
            )
        )

    def handlers(self) -> Handlers:
        answers = {name: partial(self._answer, name) for name in ANSWERS}
        steps = {"next": partial(self._step, 1), "previous": partial(self._step, -1)}
        return {**answers, **steps, **self.viewer.handlers()}

    def show_questions(
        self, first: Sequence[Question], second: Sequence[Question] = (), resume: bool = False
    ) -> None:
        """`second` are an audit's second looks. `resume` turns to the first open question."""
        self._first_looks = count = len(first)
        self.questions = LazyList(
            count + len(second), lambda at: first[at] if at < count else second[at - count]
        )
        self._show(self._next_open(0) if resume else self.place)

    def return_to(self, image: str, tag: str) -> None:
        places = range(min(self.place, len(self.questions) - 1), -1, -1)
        asked = (
            place
            for place in places
            if (self.questions[place].image, self.questions[place].tag) == (image, tag)
        )
        self._show(next(asked, self.place))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.viewer.pan_by_key(event):
            return
        if event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self._step(1 if event.key() == Qt.Key.Key_Right else -1)
        elif event.key() == Qt.Key.Key_Escape:
            self.left.emit()
        else:
            event.ignore()

    def _next_open(self, start: int) -> int:
        count = len(self.questions)
        return next((place for place in range(start, count) if self.questions[place].answer is None), count)

    def _show(self, place: int) -> None:
        if place >= len(self.questions):
            self.left.emit()
            return
        self.place, asked = place, self.questions[place]
        self.question.setText(f"Does this show “{asked.tag}”?")
        # A total that grew with a second look would betray that the last answer contradicted the tags.
        stage = "Question", place, self._first_looks
        if place >= self._first_looks:
            stage = "Second look", place - self._first_looks, len(self.questions) - self._first_looks
        name, done, total = stage
        self.position.setText(f"{name} {done + 1:,} of {total:,}")
        self.bar.setRange(0, total)
        self.bar.setValue(done)
        self.viewer.show_image(asked.image, f"You answered: {asked.answer}" if asked.answer else "")
        self.viewer.setAccessibleDescription(self.question.text())
        for ahead in self.questions[place + 1 : place + 1 + PREFETCHED]:
            self._controller.thumbnails.prefetch(ahead.image)

    def _answer(self, answer: str) -> None:
        asked = self.questions[self.place]
        self._controller.review([asked.verdict(answer)])
        self._show(self._next_open(self.place + 1))

    def _step(self, by: int) -> None:
        """Only past an answered question: skipping the hard ones would flatter the result."""
        if by < 0 or (self.questions[self.place].answer and self.place + 1 < len(self.questions)):
            self._show(max(self.place + by, 0))
