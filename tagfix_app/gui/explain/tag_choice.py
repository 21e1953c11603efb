"""Chooses the collection or one tag, from a list or by typing part of its name."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QCompleter

ALL_TAGS = "All tags"
WIDTH = 220


class TagChoice(QComboBox):
    """`currentData` is the tag, or None for the collection."""

    def __init__(self) -> None:
        super().__init__(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self._tags: list[str] = []
        self.setAccessibleName("Tag to inspect")
        self.setFixedWidth(WIDTH)
        self.addItem(ALL_TAGS, None)
        if field := self.lineEdit():
            field.editingFinished.connect(self._take_typed)
        if completer := self.completer():
            completer.setCompletionMode(QCompleter.CompletionMode.PopupCompletion)
            completer.setFilterMode(Qt.MatchFlag.MatchContains)

    def offer(self, tags: list[str]) -> None:
        """The chosen tag stays chosen, if it is among them."""
        if tags != self._tags:
            self._tags, chosen = tags, self.currentData()
            self.clear()
            self.addItem(ALL_TAGS, None)
            for tag in tags:
                self.addItem(tag, tag)
            self.setCurrentIndex(1 + tags.index(chosen) if chosen in tags else 0)

    def _take_typed(self) -> None:
        """The box never names anything but what the plots show."""
        typed = self.currentText()
        if typed != self.itemText(self.currentIndex()):
            found = self.findText(typed, Qt.MatchFlag.MatchContains)
            if found >= 0:
                self.setCurrentIndex(found)
            self.setEditText(self.itemText(self.currentIndex()))
