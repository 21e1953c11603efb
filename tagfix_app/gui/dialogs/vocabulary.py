"""Renames, merges or deletes a tag."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from tagfix_app.gui.dialogs.base import Dialog, form
from tagfix_app.gui.parts.fields import TagField
from tagfix_app.gui.parts.widgets import choice, label
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.plurals import counted

FIELDS = {"rename": "New name", "merge": "Into"}


class EditTag(Dialog):
    renamed = Signal(str)

    def __init__(
        self, controller: Controller, tag: str, edit: str, selected: int, paths: Callable[[], list[str]]
    ) -> None:
        """`edit` is rename, merge or delete. `paths` gives those of the `selected` images."""
        super().__init__(controller.widget, f"{edit.capitalize()} “{tag}”", edit.capitalize())
        self._controller, self._tag, self._edit = controller, tag, edit
        session = controller.session
        self._scopes: dict[str, Callable[[], list[str] | None]] = {}
        if session.filters.narrow_images:
            within = session.images(tag)
            self._scopes[f"{counted(len(within), 'image')} within the filters"] = lambda: [
                i.path for i in within
            ]
        self._scopes[f"The whole collection: {counted(session.tags[tag].count, 'image')}"] = lambda: None
        if selected > 1:
            self._scopes[f"The {selected:,} selected images"] = paths
        self.scope = choice("Where", [(wording, wording) for wording in self._scopes])
        self.hint = label(role="muted", wrap=True)
        rows: dict[str, QWidget] = {"Where": self.scope}
        if edit in FIELDS:
            self.name = TagField(FIELDS[edit], tag if edit == "rename" else "")
            self.name.offer(name for name in session.tags if name != tag)
            self.name.textChanged.connect(self._check)
            rows = {FIELDS[edit]: self.name} | rows
        self.fill(form(rows), self.hint)
        self._check()
        if edit in FIELDS:
            self.name.setFocus()
            self.name.selectAll()

    def confirm(self) -> None:
        vocabulary, images = self._controller.project.vocabulary, self._scopes[self.scope.currentData()]()
        if self._edit == "delete":
            vocabulary.delete(self._tag, images)
        elif self.name.tag() in self._controller.session.tags:
            vocabulary.merge([self._tag], self.name.tag(), images)
        else:
            vocabulary.rename(self._tag, self.name.tag(), images)
        self.accept()
        self._controller.edited()
        if self._edit != "delete":
            self.renamed.emit(self.name.tag())

    def _check(self) -> None:
        hint = "You can undo this. The files change only when you export."
        if self._edit != "delete":
            name = self.name.tag()
            known = name != self._tag and name in self._controller.session.tags
            self.confirm_button.setEnabled(known if self._edit == "merge" else name not in ("", self._tag))
            if known and self._edit == "rename":
                hint = f"“{name}” is a tag already, so the two are merged. {hint}"
        self.hint.setText(hint)
