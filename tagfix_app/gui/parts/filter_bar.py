"""The filters above the lists."""

from collections.abc import Callable

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit, QSpinBox, QWidget

from tagfix_app.gui.parts.widgets import Choice, button, choice, label, row
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.state.filters import Filters

TYPING_PAUSE_MS = 200
STATES = [
    ("To review", "open"),
    ("Accepted", "accepted"),
    ("Rejected", "rejected"),
    ("Unsure", "unsure"),
    ("Flagged", "flagged"),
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
        self.setFixedWidth(140)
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


class FilterBar(QWidget):
    confirmed = Signal()

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self.text = QLineEdit(placeholderText="Filter by text or file name", clearButtonEnabled=True)
        self.text.setAccessibleName("Filter by text or file name")
        self.text.setMaximumWidth(320)
        self.folder = LateChoice("Folder", controller.project.folders)
        self.tag = LateChoice("Tag", lambda: list(controller.session.tags))
        self.state = choice("State", STATES)
        self.probability = percent_box("Lowest probability", 50)
        self.disagreement = QCheckBox("≠ Views disagree")
        self._clear = button("Clear filters", self.clear)
        self._clear.hide()
        parts = (
            self.text,
            self.tag,
            self.folder,
            self.state,
            4,
            label("At least", "muted"),
            self.probability,
            4,
        )
        self.setLayout(row(*parts, self.disagreement, self._clear, None, grow=self.text))
        self._pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS)
        self._pause.timeout.connect(self.apply)
        for typed in (self.text.textChanged, self.probability.valueChanged):
            typed.connect(lambda: self._pause.start())
        for picked in (
            self.tag.activated,
            self.folder.activated,
            self.state.activated,
            self.disagreement.clicked,
        ):
            picked.connect(self.apply)
        self.text.returnPressed.connect(self._confirm)

    def offer(self, tag: bool, states: bool) -> None:
        """Not every page has a use for every filter."""
        self.tag.setVisible(tag)
        self.state.setEnabled(states)
        self.probability.setEnabled(states)

    def start_typing(self) -> None:
        self.text.setFocus()
        self.text.selectAll()

    def apply(self) -> None:
        self._pause.stop()
        filters = Filters(
            self.tag.currentData(),
            self.text.text().strip(),
            self.folder.currentData(),
            self.probability.value() / 100,
            self.state.currentData(),
            self.disagreement.isChecked(),
        )
        self._clear.setVisible(not filters.are_usual)
        self._controller.set_filters(filters)

    def clear(self, state: str = "open") -> None:
        self.text.clear()
        self.tag.setCurrentIndex(0)
        self.folder.setCurrentIndex(0)
        self.state.setCurrentIndex(self.state.findData(state))
        self.probability.setValue(round(100 * Filters.min_probability))
        self.disagreement.setChecked(False)
        self._confirm()

    def _confirm(self) -> None:
        self.apply()
        self.confirmed.emit()
