"""One image at a time, with all its tags and suggestions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

import tagfix
from tagfix_app.gui import wording
from tagfix_app.gui.editing.caption_box import CaptionBox
from tagfix_app.gui.review.image_tags import ImageTags
from tagfix_app.gui.review.queue import LONGEST_SEARCH
from tagfix_app.gui.review.sheet import Sheet
from tagfix_app.gui.shell.commands import Handlers, key_of
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import ShortLabel, choice, column, frame, label, no_mnemonic, row
from tagfix_app.gui.widgets.cards import PictureGrid
from tagfix_app.gui.widgets.fields import TagListField
from tagfix_app.gui.widgets.page import Page, answer_handlers
from tagfix_app.gui.widgets.viewer import Viewer

ORDERS = [("Likely errors", True), ("All images", False)]
STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}


class Strip(PictureGrid):
    def __init__(self, controller: Controller) -> None:
        super().__init__("Images", controller.thumbnails, card_width=10**4, grid=False)
        self._paths: Sequence[str] = ()

    def show_paths(self, paths: Sequence[str], current: str | None) -> None:
        self._paths = paths
        self.set_count(len(paths), self.place_of(current) or 0)

    def place_of(self, path: str | None) -> int | None:
        """Looks only near the cursor."""
        near = range(max(self.current - LONGEST_SEARCH // 2, 0), len(self._paths))[:LONGEST_SEARCH]
        return next((place for place in near if self._paths[place] == path), None)

    def path_at(self, place: int) -> str:
        return self._paths[place]


class ByImagePage(Page):
    reviews = True

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.strip, self.rows = Strip(controller), ImageTags()
        self.viewer = Viewer(controller.thumbnails, marks=controller.marks)
        self.order = choice("Which images", ORDERS)
        self.name, self.position = ShortLabel(role="heading"), label(role="muted")
        self.text = CaptionBox(controller, lines=3)
        self.new_tag = TagListField("Add tags")
        self.new_tag.setPlaceholderText(f"Add tags  ({key_of('add_tag')})")
        self.replace = controller.button("replace", "")
        self._lay_out()
        self.order.activated.connect(self._list_images)
        self.strip.moved.connect(self._show_current)
        self.strip.activated.connect(self.rows.setFocus)
        self.rows.moved.connect(self._moved)
        self.new_tag.returnPressed.connect(self._add_typed)

    def _lay_out(self) -> None:
        key_button = partial(self.controller.button, show_key=True)
        self._buttons = [key_button("yes", "Yes"), key_button("no", "No"), key_button("unsure", "Unsure")]
        self.replace.setMinimumWidth(100)
        picture = column(
            row(self.name, self.position, grow=self.name), self.viewer, self.text, grow=self.viewer
        )
        question = label("Is the tag there?", "muted")
        tags = column(
            self.new_tag, self.rows, self.replace, question, row(*self._buttons, spacing=4), spacing=6
        )
        parts = (frame(column(self.order, self.strip)), 130), (frame(picture), None), (frame(tags), 260)
        self.setLayout(column(self.controller.splitter("by_image", *parts)))
        self.home = self.rows

    def handlers(self) -> Handlers:
        handlers: dict[str, Callable[[], object]] = {
            "next": partial(self._step, 1),
            "previous": partial(self._step, -1),
            **self.viewer.handlers(),
        }
        if sheet := self.rows.sheet:
            handlers |= {"add_tag": self.new_tag.setFocus, "caption": self.text.start_typing}
            if self.rows.count:
                handlers |= answer_handlers(self._answer)
            if self.rows.current >= sheet.suggested:
                handlers.pop("accept", None)
                handlers.pop("reject", None)
            if both := sheet.replacement(self.rows.current):
                handlers["replace"] = lambda: self.controller.review(
                    [p.accepted() for p in both], then=self._move_on
                )
        return handlers

    def pair(self) -> tagfix.Suggestion | None:
        return self.rows.sheet.rows[self.rows.current] if self.rows.sheet and self.rows.count else None

    def rebuild(self) -> None:
        self.order.setEnabled(bool(self.session.iteration))
        self._offer_tags()
        self._list_images()

    def restate(self) -> None:
        self._offer_tags()
        self.rows.go_to(self.rows.current)
        self.text.show_caption(self.viewer.path)

    def show_image(self, path: str) -> None:
        """An image that is not near the top of the strip is shown all the same."""
        if (place := self.strip.place_of(path)) is not None:
            self.strip.go_to(place)
        else:
            self._show(path, "")

    def return_to(self, image: str, tag: str) -> None:
        if self.viewer.path != image:
            self.show_image(image)
        self._point_at(tag)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.viewer.pan_by_key(event):
            return
        if step := STEPS.get(Qt.Key(event.key())):
            self._step(step)
        else:
            event.ignore()

    def _offer_tags(self) -> None:
        self.new_tag.offer(self.session.commonest_tags())

    def _list_images(self) -> None:
        if self.order.currentData() and self.session.iteration:
            paths = self.session.suggestions(tag=self.session.filter_tag).images()
            self.viewer.empty_text = wording.why_no_suggestions(self.session, None, "missing or wrong")
        else:
            paths = self.session.images(self.session.filter_tag).paths()
            self.viewer.empty_text = "No image is within the filters."
        self.strip.show_paths(paths, self.viewer.path)

    def _show_current(self) -> None:
        strip = self.strip
        path = strip.path_at(strip.current) if strip.count else None
        self._show(path, f"{strip.current + 1:,} of {strip.count:,}" if path else "")

    def _show(self, path: str | None, position: str) -> None:
        sheet = Sheet(self.session, path) if path else None
        self.viewer.show_image(path)
        self.name.setText(path or "")
        self.position.setText(position)
        self.text.show_caption(path)
        self.new_tag.setEnabled(sheet is not None)
        self.rows.show_sheet(sheet, self.session.views, next(iter(sheet.open_places()), 0) if sheet else 0)

    def _moved(self) -> None:
        self.viewer.show_image(self.viewer.path, tag=pair.tag if (pair := self.pair()) else "")
        both = self.rows.sheet and self.rows.sheet.replacement(self.rows.current)
        self.replace.setVisible(bool(both))
        if both:
            self.replace.setText(
                no_mnemonic(f"Replace {both[0].tag} with {both[1].tag}  ({key_of('replace')})")
            )
        for button in self._buttons:
            button.setEnabled(bool(self.rows.count))
        self.controller.moved.emit()

    def _step(self, by: int) -> None:
        self.strip.go_to(self.strip.current + by)

    def _answer(self, answer: str) -> None:
        sheet, place = self.rows.sheet, self.rows.current
        assert sheet
        self.controller.review(sheet.rows.verdicts([place], answer))
        if answer != "retract" and place < sheet.suggested:
            self._move_on()
        elif answer != "retract":
            self.rows.go_to(place + 1)

    def _move_on(self) -> None:
        assert self.rows.sheet
        self.rows.setFocus()
        if left := self.rows.sheet.open_places():
            self.rows.go_to(next((place for place in left if place > self.rows.current), left[0]))
        elif self.position.text() and self.strip.current + 1 < self.strip.count:
            self._step(1)

    def _add_typed(self) -> None:
        if (tags := self.new_tag.tags()) and (path := self.viewer.path):
            verdicts = [tagfix.Verdict(path, tag, "yes") for tag in tags]
            self.controller.attempt(
                lambda: self.controller.review(verdicts, then=partial(self._point_at, *tags))
            )
        self.new_tag.finish()
        self.rows.setFocus()

    def _point_at(self, *tags: str) -> None:
        """Each gets a row, and the last gets the cursor."""
        if sheet := self.rows.sheet:
            places = [sheet.row_for(tag) for tag in tags]
            self.rows.show_sheet(sheet, self.session.views, places[-1])
