"""Imports and exports a keyword list."""

from functools import partial

from PySide6.QtWidgets import QFileDialog

from tagfix.wording import counted
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import choice
from tagfix_app.gui.widgets.dialog import Dialog, form
from tagfix_app.gui.widgets.save_dialog import save_text

FORMS = [("Indented under their parents, as Lightroom reads it", True), ("Plain, one keyword a line", False)]


def import_keywords(controller: Controller) -> None:
    vocabulary, kinds = controller.project.vocabulary, "Keyword lists (*.txt);;All files (*)"

    def imported() -> None:
        outside = counted(len(vocabulary.unlisted() or ()), "tag")
        controller.said.emit(f"Imported the keyword list · {outside} in use outside it")

    if path := QFileDialog.getOpenFileName(controller.widget, "Import a keyword list", filter=kinds)[0]:
        controller.edit_vocabulary(partial(vocabulary.import_list, path), imported)


class ExportKeywords(Dialog):
    def __init__(self, controller: Controller) -> None:
        super().__init__(
            controller.widget, f"Export {counted(len(controller.session.tags), 'keyword')}", "Save…"
        )
        self._controller, self.form = controller, choice("Form", FORMS)
        self.fill(form({"Form": self.form}))

    def confirm(self) -> None:
        controller, indented = self._controller, self.form.currentData()
        self.accept()

        def text(_: object) -> str:
            return controller.project.vocabulary.export_list(indented=indented)

        controller.attempt(
            lambda: save_text(controller, controller.widget, "Save the list", "keywords.txt", text)
        )
