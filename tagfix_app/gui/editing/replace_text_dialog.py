"""Finds and replaces text in the captions."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QCheckBox, QLineEdit

from tagfix.wording import counted
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import label, row
from tagfix_app.gui.widgets.dialog import Dialog, form
from tagfix_app.gui.widgets.fields import Scope
from tagfix_app.gui.widgets.lazy_table import Table

if TYPE_CHECKING:
    from tagfix.editing import Images


class ReplaceText(Dialog):
    def __init__(self, controller: Controller, selected: Images | None = None) -> None:
        super().__init__(controller.widget, "Replace in captions", "Replace all")
        self._controller, self._task, self._count = controller, self.new_task(), 0
        self.old, self.new = QLineEdit(), QLineEdit()
        self.scope = Scope(controller.session, selected)
        self.match_case, self.whole_words = QCheckBox("Match case"), QCheckBox("Whole words")
        self.found, self.preview = (
            label(role="heading"),
            Table("New captions", {"Image": 22, "New caption": 0}),
        )
        fields = form({"Find": self.old, "Replace with": self.new, "Where": self.scope})
        self.fill(
            fields, row(self.match_case, self.whole_words, None), self.found, self.preview, grow=self.preview
        )
        self.resize(720, 480)
        typed, ticked = (self.old.textChanged, self.new.textChanged), (self.match_case, self.whole_words)
        for changed in (*typed, self.scope.currentIndexChanged, *(box.toggled for box in ticked)):
            changed.connect(self._look_ahead)
        self._show({})
        self.old.setFocus()

    def confirm(self) -> None:
        if self.old.text():
            replace = self._replacing()
            self.accept()
            self._controller.change(replace, self._count)

    def _replacing(self) -> Callable[..., dict[str, str]]:
        return partial(
            self._controller.project.edit.replace_text,
            *(self.old.text(), self.new.text(), self.scope.images()),
            match_case=self.match_case.isChecked(),
            whole_words=self.whole_words.isChecked(),
        )

    def _look_ahead(self) -> None:
        replace, typed = self._replacing(), bool(self.old.text())
        self._task.start(lambda _: replace(dry_run=True) if typed else {}, self._show)

    def _show(self, captions: dict[str, str]) -> None:
        self._count = len(captions)
        self.found.setText(f"{counted(len(captions), 'caption')} would change" if self.old.text() else "")
        self.preview.show_rows(len(captions), list(captions.items()).__getitem__)
