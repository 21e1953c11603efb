"""Searches by words or by examples, in the background."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QLineEdit, QWidget

import tagfix
from tagfix.wording import counted
from tagfix_app.gui.shell.commands import key_of
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import button, column, row
from tagfix_app.gui.widgets.dialog import Message
from tagfix_app.gui.widgets.task_progress import TaskProgress
from tagfix_app.gui.widgets.tasks import Task, describe
from tagfix_app.gui.wording import sentence

if TYPE_CHECKING:
    from tagfix.search import Matches


MOST_EXAMPLES = 200


class SearchBar(QWidget):
    changed = Signal()
    confirmed = Signal()
    """The results are there, so the list can take the focus."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self.found: Matches | None = None
        """All the images that could be searched, the best first."""
        self.words = QLineEdit()
        self.words.setAccessibleName("Search")
        self.words.setPlaceholderText(f"Search the pictures, such as a dog on a beach  ({key_of('search')})")
        self.words.returnPressed.connect(self._find_words)
        self.end = button("", self.clear)
        self.end.hide()
        self._task = Task(self)
        self._task.failed.connect(self._failed)
        self._task.noted.connect(controller.warned)
        self._asked: tuple[str, dict[str, Any]] = "", {}
        progress = TaskProgress(self._task, one_line=True)
        self.setLayout(column(row(self.words, self.end, grow=self.words), progress, spacing=2))

    def start_typing(self) -> None:
        self.words.setFocus()
        self.words.selectAll()

    def find_like(self, paths: Sequence[str]) -> None:
        examples = list(paths[:MOST_EXAMPLES])
        self.words.clear()
        named = Path(examples[0]).name[:30] if len(examples) == 1 else counted(len(examples), "image")
        self._find(f"Like {named}", like=examples)

    def ask_for_file(self) -> None:
        if files := QFileDialog.getOpenFileNames(self, "Find images like these")[0]:
            self.find_like(files)

    def clear(self) -> None:
        self._task.drop()
        self.words.clear()
        self._show(None)

    def _find_words(self) -> None:
        if words := self.words.text().strip():
            self._find("Best first", words=words)
        else:
            self.clear()

    def _find(self, title: str, **arguments: Any) -> None:
        self._asked, search = (title, arguments), self._controller.project.search
        self._task.start(lambda progress: search(progress=progress, **arguments), self._show)

    def _show(self, found: Matches | None) -> None:
        self.found = found
        self.end.setText(f"{self._asked[0].replace('&', '&&')}  ✕")
        self.end.setVisible(found is not None)
        self.changed.emit()
        self.confirmed.emit()

    def _failed(self, error: Exception) -> None:
        if not isinstance(error, tagfix.FeaturesNeeded):
            self._controller.warned.emit(describe(error))
            return
        title, arguments = self._asked
        text = f"{sentence(error.cost)}. You can work meanwhile."
        if "words" in arguments:
            text += (
                f"\n\nA search by example needs no SigLIP: select images, and press {key_of('search_like')}."
            )
        Message(
            self,
            "Look at the images first?",
            text,
            "Compute and search",
            lambda: self._find(title, **arguments, encode=True),
        ).open()
