"""Short ways to make the plain parts of a page. Users' text stays text in all of them."""

import html
from collections.abc import Callable, Iterable

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

TYPING_PAUSE_MS = 200
COMMAND_KEYS = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier
Part = QWidget | QLayout | int | None
"""In a row or a column, a number is a gap, and None takes the spare room."""


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """`role` is title, heading, muted or warning."""
    made = QLabel(text)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setProperty("role", role)
    made.setWordWrap(wrap)
    return made


class ShortLabel(QLabel):
    """One line that gives way, with an ellipsis, where room is short."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(text)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideMiddle, self.width() + 1)
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


def button(text: str, pressed: Callable[[], object], role: str = "") -> QPushButton:
    """`role` may be primary."""
    made = QPushButton(no_mnemonic(text))
    made.setProperty("role", role)
    made.setAutoDefault(False)
    made.clicked.connect(lambda: pressed())
    return made


class Choice(QComboBox):
    """Typing finds an entry, and gives no verdict."""

    def event(self, event: QEvent) -> bool:
        asked = event.type() == QEvent.Type.ShortcutOverride
        if (
            asked
            and isinstance(event, QKeyEvent)
            and event.text().isalnum()
            and not event.modifiers() & COMMAND_KEYS
        ):
            event.accept()
            return True
        return super().event(event)


def choice(name: str, options: Iterable[tuple[str, object]], current: object = None) -> QComboBox:
    """`options` are pairs of wording and value, and `currentData` is the chosen value."""
    made = Choice()
    made.setAccessibleName(name)
    for wording, value in options:
        made.addItem(wording, value)
    made.setCurrentIndex(max(made.findData(current), 0))
    return made


def row(*parts: Part, margin: int = 0, spacing: int = 8, grow: Part = None) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, margin, spacing, grow)


def column(*parts: Part, margin: int = 0, spacing: int = 8, grow: Part = None) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, margin, spacing, grow)


def frame(layout: QLayout, role: str = "") -> QFrame:
    """`role` is card or notice."""
    made = QFrame()
    made.setProperty("role", role)
    made.setLayout(layout)
    return made


def scrolling(name: str, layout: QLayout) -> QScrollArea:
    """For what may be taller than a small screen."""
    area = QScrollArea(widgetResizable=True)
    area.setAccessibleName(name)
    area.setWidget(frame(layout))
    return area


def no_mnemonic(text: str) -> str:
    """For a button, a tab or a menu, where & would mark a shortcut."""
    return text.replace("&", "&&")


def tooltip(text: str) -> str:
    """Qt reads a tooltip as HTML if it looks like HTML."""
    return f"<p style='white-space: pre-wrap'>{html.escape(text)}</p>"


def _filled(layout: QBoxLayout, parts: Iterable[Part], margin: int, spacing: int, grow: Part) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, int):
            layout.addSpacing(part)
        elif isinstance(part, QLayout):
            layout.addLayout(part, part is grow)
        else:
            layout.addWidget(part, part is grow)
    return layout
