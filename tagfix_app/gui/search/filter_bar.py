"""The query and the filters above the lists."""

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import QCheckBox, QSpinBox, QWidget

from tagfix import TagfixError
from tagfix_app.gui.search.filters import NO_IMAGE, Filters
from tagfix_app.gui.shell.commands import key_of
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import (
    TYPING_PAUSE_MS,
    Choice,
    button,
    choice,
    column,
    frame,
    label,
    row,
    tooltip,
)
from tagfix_app.gui.widgets.fields import TagField
from tagfix_app.gui.widgets.typed_tags import start_of_last_term
from tagfix_app.gui.widgets.waiting_dialog import Waiting
from tagfix_app.gui.wording import sentence

QUERY_WORDS = (
    "is:untagged",
    "is:captioned",
    "is:duplicate",
    "is:excluded",
    "is:new",
    "text:",
    "file:",
    "tags:<",
)
QUERY_HELP = """dog -animals: with dog, and without animals
cat or dog: with either
"red scarf": a tag with a space
hair*: any tag that starts with hair
folder:train  split:test  file:2024  text:beach
tags:<3  is:untagged  is:captioned  is:duplicate  is:excluded  is:new"""
STATES = [
    ("To review", "open"),
    ("Accepted", "accepted"),
    ("Rejected", "rejected"),
    ("Unsure", "unsure"),
    ("Flagged", "flagged"),
    ("Disputed", "disputed"),
    ("Any state", "any"),
]


def percent_box(name: str, percent: int) -> QSpinBox:
    box = QSpinBox(minimum=1, maximum=99, singleStep=5, suffix="%", value=percent)
    box.setAccessibleName(name)
    return box


class LateChoice(Choice):
    """One of many names, or "" for all. They are listed when it is used, since they change."""

    def __init__(self, name: str, names: Callable[[], list[str]]) -> None:
        super().__init__()
        self._names = names
        self.setAccessibleName(name)
        self.setFixedWidth(120)
        self.addItem(f"All {name.lower()}s", "")

    def list_names(self) -> None:
        chosen, names, everything = self.currentData(), self._names(), self.itemText(0)
        if names != [self.itemData(place) for place in range(1, self.count())]:
            self.clear()
            for name in ("", *names):
                self.addItem(name or everything, name)
            self.setCurrentIndex(max(0, self.findData(chosen)))

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.list_names()
        super().focusInEvent(event)

    def showPopup(self) -> None:
        self.list_names()
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 30)
        super().showPopup()


class QueryField(TagField):
    left = Signal()

    def __init__(self, controller: Controller) -> None:
        super().__init__("Query", start=start_of_last_term)
        self._session = controller.session
        self._offered_at = -1
        self.setClearButtonEnabled(True)
        self.setPlaceholderText(f"Query, such as dog -animals or is:untagged  ({key_of('filter')})")
        self.setToolTip(tooltip(QUERY_HELP))

    def focusInEvent(self, event: QFocusEvent) -> None:
        session, term = self._session, self._session.project.query_for
        if self._offered_at != session.version:
            self._offered_at = session.version
            folders = (f"folder:{term(folder)}" for folder in session.project.folders())
            splits = (f"split:{term(name)}" for name in session.project.splits)
            self.offer([*map(term, session.commonest_tags()), *QUERY_WORDS, *folders, *splits])
        super().focusInEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self.left.emit()


class FilterBar(QWidget):
    confirmed = Signal()

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller, self._found_duplicates = controller, False
        self.query, self.problem = QueryField(controller), label(role="warning", wrap=True)
        self.tag = LateChoice("Tag", lambda: list(controller.session.tags))
        self.state = choice("State", STATES)
        self.probability = percent_box("Lowest probability", 50)
        self.disagreement = QCheckBox("≠ Views disagree")
        self._clear = button("Clear filters", self.clear)
        self._of_pairs = frame(
            row(self.tag, self.state, 4, label("At least", "muted"), self.probability, 4, self.disagreement)
        )
        self.setLayout(column(row(self.query, self._of_pairs, self._clear, grow=self.query), self.problem))
        self._clear.hide()
        self.problem.hide()
        self._pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS)
        self._pause.timeout.connect(lambda: self.apply(typing=self.query.hasFocus()))
        for typed in (self.query.textChanged, self.probability.valueChanged):
            typed.connect(lambda: self._pause.start())
        for picked in (self.tag.activated, self.state.activated, self.disagreement.clicked, self.query.left):
            picked.connect(lambda: self.apply())
        self.query.returnPressed.connect(self._confirm)

    def offer(self, pairs: bool, tag: bool, states: bool) -> None:
        """Not every page has a use for every filter."""
        self._of_pairs.setVisible(pairs)
        self.tag.setVisible(tag)
        self.state.setEnabled(states)
        self.probability.setEnabled(states)

    def start_typing(self) -> None:
        self.query.setFocus()
        self.query.selectAll()

    def show_query(self, query: str) -> None:
        self.query.setText(query)
        self.apply()

    def apply(self, typing: bool = False, again: bool = False) -> None:
        """While a query is being typed, the lists keep to the last one that could be read."""
        self._pause.stop()
        where, problem = self.query.text().strip(), ""
        if "is:duplicate" in where.lower() and not self._found_duplicates:
            if not typing:  # The first search reads every image, so the window must not wait for it.
                self._find_duplicates()
            return
        try:
            self._controller.project.images(where=where)
        except TagfixError as error:
            if typing:
                return
            where, problem = NO_IMAGE, sentence(str(error))
        self.problem.setText(problem)
        self.problem.setVisible(bool(problem))
        filters = Filters(
            self.tag.currentData(),
            where,
            self.probability.value() / 100,
            self.state.currentData(),
            self.disagreement.isChecked(),
        )
        self._clear.setVisible(not filters.are_usual)
        self._controller.set_filters(filters, again)

    def clear(self, state: str = "open") -> None:
        self.query.clear()
        self.tag.setCurrentIndex(0)
        self.state.setCurrentIndex(self.state.findData(state))
        self.probability.setValue(round(100 * Filters.min_probability))
        self.disagreement.setChecked(False)
        self._confirm()

    def _find_duplicates(self) -> None:
        def found(_: object) -> None:
            self._found_duplicates = True
            self._confirm()

        if not self._controller.widget.findChild(Waiting):
            project = self._controller.project
            self._controller.wait(
                "Finding duplicates", lambda progress: project.duplicates(progress=progress), found
            )

    def _confirm(self) -> None:
        self.apply(again=True)
        if not self.problem.text():
            self.confirmed.emit()
