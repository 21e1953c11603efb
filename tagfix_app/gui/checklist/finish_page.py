"""A large picture beside its checklist. One key records every row."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QMenu

from tagfix.wording import counted
from tagfix_app.gui import wording
from tagfix_app.gui.checklist.tick_list import TickList, Ticks
from tagfix_app.gui.shell.commands import Handlers, key_of
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import ShortLabel, button, column, frame, label, no_mnemonic, row
from tagfix_app.gui.widgets.fields import TagListField
from tagfix_app.gui.widgets.page import Page
from tagfix_app.gui.widgets.tasks import Task, describe
from tagfix_app.gui.widgets.viewer import Viewer

if TYPE_CHECKING:
    from tagfix.checklist import Checklist

IMAGES_AHEAD = 8
TAGS_IN_MENU = 200
STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
HINT = "Tick what it shows: click, a digit or Space."


class FinishPage(Page):
    """The image on show keeps its rows and ticks, whatever is learned meanwhile."""

    queries = True

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.viewer, self.rows = Viewer(controller.thumbnails, marks=controller.marks), TickList()
        self.name, self.text, self.tally = (
            ShortLabel(role="heading"),
            ShortLabel(role="muted"),
            label(role="muted"),
        )
        self.new_tags = TagListField("Add tags")
        self.new_tags.setPlaceholderText(f"Type what is lacking  ({key_of('add_tag')})")
        self.more = button("More", lambda: None)
        self.more.setToolTip("Choose a tag that has no row")
        self.more.setMenu(QMenu(self.more))
        self.back, self.skip = controller.button("previous", "←"), controller.button("next", "Skip")
        self.back.setAccessibleName("The previous image")
        self.done = button("", self._finish, "primary")
        self._visited: list[Ticks] = []
        self._place = 0
        """In `_visited`, or just past its end while there is no next image."""
        self._ahead: list[Checklist] = []
        self._finished: set[str] = set()
        self._listings, self._hidden_at = self.session.listings, self.session.version
        self._task = Task(self)
        self._task.failed.connect(lambda error: controller.warned.emit(describe(error)))
        self._lay_out()
        self.rows.activated.connect(self._finish)
        self.rows.pointed.connect(self._mark)
        self.rows.moved.connect(self._name_button)
        self.rows.verticalScrollBar().valueChanged.connect(self._name_button)
        self.rows.verticalScrollBar().rangeChanged.connect(self._name_button)
        self.new_tags.returnPressed.connect(self._tick_typed)
        self.more.menu().aboutToShow.connect(self._offer_other_tags)

    def _lay_out(self) -> None:
        for each in (self.more, self.back, self.skip, self.done):
            each.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        picture = column(row(self.name, self.tally, grow=self.name), self.viewer, self.text, grow=self.viewer)
        typing, buttons = row(self.new_tags, self.more, spacing=4), (self.back, self.skip, self.done)
        tags = column(
            label(HINT, "muted", wrap=True), self.rows, typing, row(*buttons, spacing=4, grow=self.done),
            spacing=6, grow=self.rows,
        )  # fmt: skip
        self.setLayout(column(self.controller.splitter("finish", (frame(picture), None), (frame(tags), 330))))
        self.home = self.rows

    def handlers(self) -> Handlers:
        handlers: dict[str, Callable[[], object]] = {"previous": partial(self._step, -1)}
        if self.rows.ticks:
            handlers |= {"next": partial(self._step, 1), "add_tag": self.new_tags.setFocus}
            handlers |= self.viewer.handlers()
        if self.rows.count:
            handlers |= {answer: partial(self.rows.answer, answer) for answer in ("yes", "no", "unsure")}
        return handlers

    def rebuild(self) -> None:
        """After another query, or an edit of the tags themselves, the images so far no longer hold."""
        rows = {tag for ticks in self._visited for tag in ticks.rows}
        if self._listings != self.session.listings or not rows <= self.session.tags.keys():
            self._listings, self._visited, self._place = self.session.listings, [], 0
        self.new_tags.offer(self.session.commonest_tags())
        self._ahead = []
        self._task.drop()
        self._show(self._place)

    def restate(self) -> None:
        self.new_tags.offer(self.session.commonest_tags())

    def return_to(self, image: str, tag: str) -> None:
        """The ticks are as the reviewer left them, so that one slip is quickly mended."""
        if image in (images := [ticks.checklist.image for ticks in self._visited]):
            self._finished ^= {image}
            self._show(images.index(image))

    def hideEvent(self, event: QHideEvent) -> None:
        self._hidden_at = self.session.version

    def showEvent(self, event: QShowEvent) -> None:
        if self._hidden_at != self.session.version:  # Old ticks would undo what was decided elsewhere.
            self._listings, self._due = -1, self.rebuild
        super().showEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.viewer.pan_by_key(event):
            return
        if step := STEPS.get(Qt.Key(event.key())):
            self._step(step)
        else:
            event.ignore()

    def _look_ahead(self) -> None:
        project, where, started_at = self.controller.project, self.session.filters.where, len(self._visited)
        count = IMAGES_AHEAD + len({ticks.checklist.image for ticks in self._visited} - self._finished)

        def queue(checklists: Sequence[Checklist]) -> None:
            visited = {ticks.checklist.image for ticks in self._visited}
            self._ahead = [each for each in checklists if each.image not in visited]
            for each in self._ahead:
                self.controller.thumbnails.prefetch(each.image)
            if self._ahead and not self.rows.ticks:
                self._show(self._place)
            elif len(self._visited) != started_at:  # The reviewer was quicker.
                self._look_ahead()
            else:
                self.viewer.empty_text = "No image is left to finish here."
                self.viewer.update()

        if self.session.iteration and not self._task.busy:
            self._task.start(lambda _: project.checklists(count, where=where), queue)

    def _show(self, place: int) -> None:
        if place == len(self._visited) and self._ahead:
            self._visited.append(Ticks(self._ahead.pop(0)))
        self._place = place
        ticks = self._visited[place] if place < len(self._visited) else None
        path = ticks.checklist.image if ticks else None
        learned = self.session.iteration
        self.viewer.empty_text = "Choosing an image…" if learned else wording.not_learned(self.session)
        self.viewer.show_image(path)
        self.name.setText(path or "")
        self.text.setText(" ".join(self.controller.project.image(path).text.split()) if path else "")
        self.tally.setText(f"{counted(len(self._finished), 'image')} finished" if self._finished else "")
        if ticks is not self.rows.ticks or ticks is None:
            self.rows.show_ticks(ticks)
        for each in (self.new_tags, self.more, self.skip, self.done):
            each.setEnabled(ticks is not None)
        self.back.setEnabled(place > 0)
        self._look_ahead()
        self.controller.moved.emit()

    def _step(self, by: int) -> None:
        self._show(min(max(self._place + by, 0), len(self._visited)))

    def _mark(self, tag: str) -> None:
        """A typed tag may not exist yet."""
        self.viewer.show_image(self.viewer.path, tag=tag if tag in self.session.tags else "")

    def _name_button(self) -> None:
        unseen = len(self.rows.unseen())
        self.done.setText(f"{counted(unseen, 'more row') if unseen else 'Finish'}  (Return)")

    def _finish(self) -> None:
        """A row that was never on screen must not become a seen verdict, so it is shown first."""
        if not (ticks := self.rows.ticks):
            return
        if unseen := self.rows.unseen():
            self.rows.go_to(unseen[0])
            self.rows.bring_cursor_to_top()
            return
        self._tick_typed()
        self.controller.attempt(partial(self._record, ticks))

    def _record(self, ticks: Ticks) -> None:
        present, unsure = ticks.with_answer("yes"), ticks.with_answer("unsure")
        self.controller.change(
            lambda: self.controller.project.finish(ticks.checklist, present, unsure=unsure)
        )
        self._finished.add(ticks.checklist.image)
        self._step(1)

    def _tick_typed(self) -> None:
        if tags := self.new_tags.tags():
            self.rows.tick(tags)
            self.new_tags.finish()
        self.rows.setFocus()

    def _offer_other_tags(self) -> None:
        menu = self.more.menu()
        menu.clear()
        others = [tag for tag in self.session.commonest_tags() if tag not in self.rows.tags]
        for tag in sorted(others[:TAGS_IN_MENU], key=str.casefold):
            menu.addAction(no_mnemonic(tag), partial(self.rows.tick, [tag]))
        if not others:
            menu.addAction("Every tag has a row").setEnabled(False)
