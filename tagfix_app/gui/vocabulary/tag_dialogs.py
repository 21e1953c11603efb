"""The dialogs that edit tags: rename, merge, delete, move under a parent, and drop the rare ones."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QSpinBox, QWidget

from tagfix.wording import counted
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import label
from tagfix_app.gui.widgets.dialog import Dialog, form
from tagfix_app.gui.widgets.fields import Scope, TagField
from tagfix_app.gui.widgets.typed_tags import split_tags
from tagfix_app.gui.wording import some_tags

if TYPE_CHECKING:
    from tagfix.editing import Images


FIELDS = {"rename": "New name", "merge": "Into", "replace": "With", "move": "Under"}
UNDOABLE = "You can undo this. The files change only when you export."


class EditTags(Dialog):
    def __init__(
        self,
        controller: Controller,
        tags: Sequence[str],
        edit: str,
        selected: Images | None = None,
        then: Callable[[str], object] = lambda _: None,
    ) -> None:
        """`edit` is delete, or one of FIELDS. `then` is told the name that was typed."""
        what = f"“{tags[0]}”" if len(tags) == 1 else counted(len(tags), "tag")
        super().__init__(controller.widget, f"{edit.capitalize()} {what}", edit.capitalize())
        self._controller, self._tags, self._edit, self._then = controller, tags, edit, then
        self._known = known = controller.session.tags
        proposed = tags[0] if edit == "rename" else ""
        if edit == "merge" and len(tags) > 1:
            proposed = max(tags, key=lambda tag: known[tag].count)
        self.name = TagField(FIELDS.get(edit, ""), proposed)
        self.name.offer(name for name in controller.session.commonest_tags() if [name] != [*tags])
        self.name.textChanged.connect(self._check)
        self.scope = Scope(controller.session, selected, start_with_selection=edit == "replace")
        self.hint = label(role="muted", wrap=True)
        rows: dict[str, QWidget] = {FIELDS[edit]: self.name} if edit in FIELDS else {}
        rows |= {} if edit == "move" else {"Where": self.scope}
        self.fill(*[label(some_tags(tags), wrap=True)] * (len(tags) > 1), form(rows), self.hint)
        self._check()
        if edit in FIELDS:
            self.name.setFocus()
            self.name.selectAll()

    def confirm(self) -> None:
        vocabulary, tags, name = self._controller.project.vocabulary, self._tags, self._name()
        edit: Callable[[], None]
        if self._edit == "move":
            edit = partial(vocabulary.move, tags, name or None)
        elif self._edit == "delete":
            edit = partial(vocabulary.delete, tags, self.scope.images())
        elif len(tags) > 1 or name in self._known:
            edit = partial(vocabulary.merge, tags, name, self.scope.images())
        else:
            edit = partial(vocabulary.rename, tags[0], name, self.scope.images())
        self._controller.edit_vocabulary(edit, partial(self._then, name))
        self.accept()

    def _name(self) -> str:
        return next(iter(split_tags(self.name.text(), self._known)), "")

    def _check(self) -> None:
        name, several = self._name(), len(split_tags(self.name.text(), self._known)) > 1
        known, hint = name in self._known and [name] != [*self._tags], ""
        allowed = self._edit in ("delete", "move") or bool(name)
        if several:
            hint = "Give one name. One that has a comma in it goes in double quotes."
        elif self._edit == "move":
            hint = "The parent may be a new tag. Leave it empty to move to the top."
        elif self._edit == "merge" and len(self._tags) == 1:
            allowed = known
        elif self._edit == "rename" and known:
            hint = f"“{name}” is a tag already, so the two are merged."
        self.confirm_button.setEnabled(
            allowed and not several and (self._edit == "delete" or [name] != [*self._tags])
        )
        self.hint.setText(f"{hint} {UNDOABLE}".strip())


class DropRare(Dialog):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller.widget, "Drop the rare tags", "Delete them")
        self._controller = controller
        self.under = QSpinBox(minimum=1, maximum=1_000_000, value=3, suffix=" images")
        self.under.setAccessibleName("On fewer than")
        self.found, self.names = label(role="heading"), label(wrap=True)
        hint = label(
            f"It counts the whole collection. Parents and listed keywords stay. {UNDOABLE}", "muted", True
        )
        self.fill(form({"On fewer than": self.under}), self.found, self.names, hint)
        self.under.valueChanged.connect(self._count)
        self._count()
        self.under.setFocus()
        self.under.selectAll()

    def confirm(self) -> None:
        self._controller.edit_vocabulary(partial(self._controller.project.vocabulary.delete, self._rare))
        self.accept()

    def _count(self) -> None:
        self._rare = self._controller.project.vocabulary.rare(self.under.value())
        self.found.setText(f"{len(self._rare):,} of {counted(len(self._controller.session.tags), 'tag')}")
        self.names.setText(some_tags(self._rare))
        self.confirm_button.setEnabled(bool(self._rare))
