"""The dialog that finds and replaces text, with a preview."""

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


class FindAndReplace(Dialog):
    def __init__(
        self,
        controller: Controller,
        noun: str,
        columns: dict[str, int],
        replace: Callable[..., dict[str, str]],
        selected: Images | None = None,
    ) -> None:
        """`replace` has the arguments of `Editor.replace_text`. `columns` show what it returns."""
        super().__init__(controller.widget, f"Replace in {noun}s", "Replace all")
        self.controller, self.count = controller, 0
        self._noun, self._replace, self._task = noun, replace, self.new_task()
        self.old, self.new = QLineEdit(), QLineEdit()
        self.scope = Scope(controller.session, selected)
        self.match_case, self.whole_words = QCheckBox("Match case"), QCheckBox("Whole words")
        self.found, self.preview = label(role="heading"), Table("What would change", columns)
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

    def carry_out(self, replace: Callable[[], object]) -> None:
        raise NotImplementedError

    def cells(self, found: str, result: str) -> tuple[str, str]:
        return found, result

    def confirm(self) -> None:
        if self.old.text():
            replace = self._replacing()
            self.count = len(replace(dry_run=True)) if self._task.busy else self.count
            self.accept()
            self.controller.attempt(lambda: self.carry_out(replace))

    def _replacing(self) -> Callable[..., dict[str, str]]:
        return partial(
            self._replace,
            *(self.old.text(), self.new.text(), self.scope.images()),
            match_case=self.match_case.isChecked(),
            whole_words=self.whole_words.isChecked(),
        )

    def _look_ahead(self) -> None:
        replace, typed = self._replacing(), bool(self.old.text())
        self.problem.hide()
        self._task.start(lambda _: replace(dry_run=True) if typed else {}, self._show)

    def _show(self, changes: dict[str, str]) -> None:
        self.count, rows = len(changes), list(changes.items())
        self.found.setText(f"{counted(self.count, self._noun)} would change" if self.old.text() else "")
        self.preview.show_rows(self.count, lambda place: self.cells(*rows[place]))
