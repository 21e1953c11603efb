"""Fields for a tag and for a path."""

from collections.abc import Callable, Iterable
from pathlib import Path

from PySide6.QtCore import QEvent, QStringListModel, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCompleter, QLineEdit, QWidget

from tagfix_app.gui.parts.widgets import button, row


class TagField(QLineEdit):
    """Completes any part of a known tag."""

    def __init__(self, name: str, text: str = "") -> None:
        super().__init__(text)
        self.setAccessibleName(name)
        self._names = QStringListModel(self)
        self.completion = QCompleter(self._names, self)
        self.completion.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.completion.setFilterMode(Qt.MatchFlag.MatchContains)
        self.setCompleter(self.completion)

    def offer(self, names: Iterable[str]) -> None:
        if (listed := list(names)) != self._names.stringList():
            self._names.setStringList(listed)

    def event(self, event: QEvent) -> bool:
        """Tab takes the first completion."""
        popup = self.completer() and self.completer().popup()
        if isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Tab and popup and popup.isVisible():
            self.setText(popup.currentIndex().data() or self.completion.currentCompletion())
            popup.hide()
            event.accept()
            return True
        return super().event(event)

    def finish(self) -> None:
        """Empty it, once the completer is done with the key that chose the tag."""
        QTimer.singleShot(0, self, self.clear)

    def tag(self) -> str:
        """A known tag keeps its stray spaces, so that it can be named."""
        return self.text() if self.text() in self._names.stringList() else self.text().strip()


class PathField(QWidget):
    def __init__(self, name: str, text: str, hint: str, browsers: dict[str, Callable[[], str]]) -> None:
        """`browsers` are the buttons beside it, each of which asks for a path."""
        super().__init__()
        self.field = QLineEdit(text, placeholderText=hint)
        self.field.setAccessibleName(name)
        self.setFocusProxy(self.field)
        buttons = [
            button(wording, lambda ask=ask: self.field.setText(ask() or self.field.text()))  # type: ignore[misc]
            for wording, ask in browsers.items()
        ]
        self.setLayout(row(self.field, *buttons, grow=self.field))

    def path(self) -> Path | None:
        """Windows puts a copied path in quotes."""
        text = self.field.text().strip().strip('"')
        return Path(text).expanduser() if text else None
