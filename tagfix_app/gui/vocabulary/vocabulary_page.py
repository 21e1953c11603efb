"""All the tags, to tidy many at a time."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QLineEdit

from tagfix.wording import counted
from tagfix_app.gui.shell.commands import Handlers, key_of
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.vocabulary.tag_commands import ON_TAGS, tag_commands
from tagfix_app.gui.vocabulary.tag_listing import INVISIBLE, LEFT_OUT, UNLISTED, Listing
from tagfix_app.gui.vocabulary.tag_samples import Samples
from tagfix_app.gui.widgets.basics import ShortLabel, choice, column, frame, label, row
from tagfix_app.gui.widgets.page import Page
from tagfix_app.gui.widgets.text_rows import Line, TextRows

MARKS = {
    "": "All tags",
    INVISIBLE: "No view can see them",
    UNLISTED: "Not in the keyword list",
    LEFT_OUT: "Left out",
}
ORDERS = [("By count", "count"), ("By name", "name"), ("As a hierarchy", "hierarchy")]
BUTTONS = {
    "merge": "Merge…",
    "rename": "Rename…",
    "delete": "Delete…",
    "move": "Move under…",
    "leave_out": "Leave out",
}
FOR_ALL = {
    "replace_names": "Replace in names…",
    "drop_rare": "Drop rare…",
    "import_keywords": "Import list…",
    "export_keywords": "Export list…",
}


class VocabularyPage(Page):
    queries = True

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.names: list[tuple[str, int]] = []
        self.rows, self.samples = TextRows("Tags", self._line_at), Samples(controller, "Images with the tag")
        self.title, self.sample_title = ShortLabel(role="title"), ShortLabel(role="heading")
        self.search = QLineEdit(placeholderText=f"Find tags: canon, nikon  ({key_of('find_tag')})")
        self.search.setAccessibleName("Find tags")
        self.search.setClearButtonEnabled(True)
        self.mark = choice("Which tags", [(wording, mark) for mark, wording in MARKS.items()])
        self.order, self.chosen_count = choice("Order", ORDERS), label(role="muted")
        self._buttons = {name: controller.button(name, wording) for name, wording in BUTTONS.items()}
        tags = column(
            row(self.search, self.mark, self.order, grow=self.search),
            self.rows,
            row(*self._buttons.values(), None, self.chosen_count, spacing=6),
            grow=self.rows,
        )
        pictures = column(self.sample_title, self.samples, grow=self.samples)
        parts = controller.splitter("vocabulary", (frame(tags), None), (frame(pictures), 380))
        heading = row(4, self.title, *(controller.button(*each) for each in FOR_ALL.items()), grow=self.title)
        self.setLayout(column(heading, parts, grow=parts))
        self.home = self.rows
        controller.offer_menu(self.rows, (*ON_TAGS, "listed"))
        for changed in (self.search.textChanged, self.mark.activated, self.order.activated):
            changed.connect(lambda: self._list(keep_place=False))
        self.search.returnPressed.connect(lambda: self.rows.count and self.rows.setFocus())
        self.rows.moved.connect(self._moved)
        self.rows.activated.connect(self._browse)

    def chosen(self) -> list[str]:
        return [self.names[place][0] for place in self.rows.selection.places()]

    def handlers(self) -> Handlers:
        handlers: dict[str, Callable[[], object]] = {
            **tag_commands(self.controller, chosen := self.chosen(), self.choose),
            "find_tag": self._start_search,
        }
        if chosen:
            handlers["no"] = handlers["delete"]
        if chosen and self.listing.has_list:
            adding = not self.listing.marked[UNLISTED].isdisjoint(chosen)
            edit = partial(self.controller.project.vocabulary.set_listed, chosen, adding)
            handlers["listed"] = partial(self.controller.edit_vocabulary, edit)
        return handlers

    def rebuild(self) -> None:
        self.listing = Listing(self.session)
        for place, (mark, wording) in enumerate(MARKS.items()):
            count = len(self.listing.marked.get(mark, ()))
            self.mark.setItemText(place, f"{wording}: {count:,}" if count else wording)
        self._list(keep_place=True)

    def choose(self, tag: str) -> None:
        if places := [place for place, (name, _) in enumerate(self.names) if name == tag]:
            self.rows.go_to(places[0])

    def _start_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def _list(self, keep_place: bool) -> None:
        place, scrolled = next(iter(self.rows.selection.places()), 0), self.rows.verticalScrollBar().value()
        self.names = self.listing.rows(self.search.text(), self.mark.currentData(), self.order.currentData())
        total = counted(len(self.session.tags), "tag")
        self.title.setText(
            total if len(self.names) == len(self.session.tags) else f"{len(self.names):,} of {total}"
        )
        self.rows.empty_text = self._why_empty()
        self.rows.set_count(len(self.names), place if keep_place else 0, scrolled if keep_place else 0)

    def _why_empty(self) -> str:
        if self.mark.currentData() == INVISIBLE and not self.session.iteration:
            return f"That is known after the first iteration. {key_of('learn')} starts it."
        if self.mark.currentData() == UNLISTED and not self.listing.has_list:
            return "No keyword list has been imported."
        return "No tag fits."

    def _line_at(self, place: int) -> Line:
        name, depth = self.names[place]
        parents, marks = self.listing.parents.get(name, ()), self.listing.marks(name)
        under = [f"under {', '.join(parents)}"] if len(parents) > bool(depth) else []
        warns = INVISIBLE in marks or UNLISTED in marks
        return Line(name, " · ".join(under + marks), f"{self.listing.counts[name]:,}", depth, warns)

    def _moved(self) -> None:
        tag, handlers = self.names[self.rows.current][0] if self.names else None, self.handlers()
        self.sample_title.setText(tag or "")
        self.samples.show_tag(tag, self.session.filters.where)
        self.chosen_count.setText(f"{len(self.rows.selection):,} selected" * (len(self.rows.selection) > 1))
        for name, button in self._buttons.items():
            button.setEnabled(name in handlers)
        left_out = bool(self.names) and self.listing.marked[LEFT_OUT].issuperset(self.chosen())
        self._buttons["leave_out"].setText("Learn again" if left_out else "Leave out")
        self.controller.moved.emit()

    def _browse(self) -> None:
        self.controller.query_chosen.emit(" or ".join(map(self.controller.project.query_for, self.chosen())))
        self.controller.asked.emit("browse")
