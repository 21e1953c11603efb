"""Fields for tags, for the reach of an edit, and for a path."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QModelIndex, QPersistentModelIndex, QStringListModel, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCompleter, QLineEdit, QWidget

from tagfix.wording import counted
from tagfix_app.gui.shell.session import Session
from tagfix_app.gui.widgets.basics import Choice, button, row
from tagfix_app.gui.widgets.typed_tags import split_tags, start_of_last_tag

if TYPE_CHECKING:
    from tagfix.editing import Images


class Completion(QCompleter):
    """Completes the end of a field's text, from the place that `start` gives."""

    def __init__(self, names: QStringListModel, field: QLineEdit, start: Callable[[str], int]) -> None:
        super().__init__(names, field)
        self._start = start
        self.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.setFilterMode(Qt.MatchFlag.MatchContains)

    def splitPath(self, path: str) -> list[str]:
        return [path[self._start(path) :] or "\n"]  # No name has a line end, so nothing is offered.

    def pathFromIndex(self, index: QModelIndex | QPersistentModelIndex) -> str:
        return self.with_name(index.data())

    def with_name(self, name: str) -> str:
        typed = self.completionPrefix()
        return typed[: self._start(typed)] + name


class TagField(QLineEdit):
    """Completes any part of a known tag."""

    def __init__(self, name: str, text: str = "", start: Callable[[str], int] = lambda _: 0) -> None:
        super().__init__(text)
        self.setAccessibleName(name)
        self._offered: list[str] = []
        self._names = QStringListModel(self)
        self.completion = Completion(self._names, self, start)
        self.setCompleter(self.completion)

    def offer(self, names: Iterable[str]) -> None:
        if (listed := list(names)) != self._offered:
            self._offered = listed
            self._names.setStringList(listed)

    def event(self, event: QEvent) -> bool:
        """Tab takes the first completion."""
        popup = self.completer() and self.completer().popup()
        if isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Tab and popup and popup.isVisible():
            name = popup.currentIndex().data() or popup.model().index(0, 0).data()
            self.setText(self.completion.with_name(name))
            popup.hide()
            event.accept()
            return True
        return super().event(event)

    def finish(self) -> None:
        """Empty it, once the completer is done with the key that chose the tag."""
        QTimer.singleShot(0, self, self.clear)

    def tag(self) -> str:
        """A known tag keeps its stray spaces, so that it can be named."""
        return self.text() if self.text() in self._offered else self.text().strip()


class TagListField(TagField):
    """Takes several tags, with commas between them."""

    def __init__(self, name: str) -> None:
        super().__init__(name, start=start_of_last_tag)

    def tags(self) -> list[str]:
        return split_tags(self.text(), self._offered)


class Scope(Choice):
    """Which images an edit reaches: those of the query, all, or the selected ones."""

    def __init__(self, session: Session, selected: Images | None, start_with_selection: bool = False):
        super().__init__()
        self.setAccessibleName("Where")
        self._scopes: dict[str, Images | None] = {}
        if session.filters.where:
            within = session.images()
            self._scopes[f"The {counted(len(within), 'image')} of the query"] = within
        self._scopes["The whole collection"] = None
        if selected:
            self._scopes[f"The {counted(len(selected), 'selected image')}"] = selected
        self.addItems(list(self._scopes))
        self.setCurrentIndex(self.count() - 1 if start_with_selection else 0)

    def images(self) -> Images | None:
        return self._scopes[self.currentText()]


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
