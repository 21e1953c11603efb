"""How to read a collection: all the options, or the one choice that it needs."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtWidgets import QComboBox, QFileDialog, QLineEdit, QListWidget, QWidget

import tagfix
from tagfix_app.gui.dialogs.base import Dialog, form
from tagfix_app.gui.parts.fields import PathField
from tagfix_app.gui.parts.widgets import choice, label
from tagfix_app.gui.state.request import Request
from tagfix_app.gui.state.wording import sentence

AUTOMATIC = "Found by itself"
FIELDS = {
    "tag_file": ("Tag file in the folder", ()),
    "sheet": ("Sheet", ()),
    "image_column": ("Image column", ()),
    "tags_column": ("Tags column", ()),
    "text_column": ("Text column", ()),
    "separator": ("Tag separator", ("comma", "semicolon", "bar", "space", "tab", "newline", "none")),
    "encoding": ("Encoding", ("utf-8", "utf-16", "cp1252", "shift_jis", "gb18030")),
    "sidecar_extension": ("Sidecar extension", (".txt", ".caption", ".tags")),
}


class OpenWithOptions(Dialog):
    def __init__(self, parent: QWidget, request: Request | None, then: Callable[[Request], None]) -> None:
        super().__init__(parent, "Open with options", "Open")
        self._then = then
        self._options = options = request.options if request else tagfix.ReadOptions()
        folder = {"Folder…": lambda: QFileDialog.getExistingDirectory(self)}
        either = folder | {"File…": lambda: QFileDialog.getOpenFileName(self)[0]}
        collection, project = (str(request.collection), str(request.project or "")) if request else ("", "")
        self.collection = PathField("Collection", collection, "A folder or a tag file", either)
        self.images = PathField("Images folder", options.images or "", AUTOMATIC, folder)
        self.project = PathField(
            "Project folder", project, "Beside the tags; set it if they are read-only", folder
        )
        self.format = choice(
            "Format", [(AUTOMATIC, None), *((f, f) for f in tagfix.FORMATS)], options.input_format
        )
        rows: dict[str, QWidget] = {"Collection": self.collection, "Images folder": self.images}
        rows |= {"Project folder": self.project, "Format": self.format}
        self.fields: dict[str, QLineEdit] = {}
        for name, (wording, usual) in FIELDS.items():
            rows[wording], self.fields[name] = _field(usual)
            rows[wording].setAccessibleName(wording)
            self.fields[name].setText(getattr(options, name) or "")
        self.fill(form(rows))
        self.setMinimumWidth(640)
        self.collection.setFocus()

    def confirm(self) -> None:
        collection, images = self.collection.path(), self.images.path()
        if collection is None:
            raise tagfix.TagfixError("name the folder or the tag file to open")
        typed = {name: field.text().strip() or field.text() or None for name, field in self.fields.items()}
        typed |= {"images": str(images) if images else None, "input_format": self.format.currentData()}
        # The project would bring back an option that was merely left out.
        typed |= {name: "" for name, text in typed.items() if not text and getattr(self._options, name)}
        self.accept()
        self._then(Request(collection, self.project.path(), replace(self._options, **typed)))


class Choose(Dialog):
    def __init__(
        self, parent: QWidget, request: Request, needed: tagfix.ChoiceNeeded, then: Callable[[Request], None]
    ) -> None:
        super().__init__(parent, f"Choose the {needed.option.replace('_', ' ')}", "Open")
        self._request, self._needed, self._then = request, needed, then
        self.list = QListWidget()
        self.list.setAccessibleName("Choices")
        self.list.addItems(needed.choices)
        self.list.setCurrentRow(0)
        self.list.doubleClicked.connect(self.confirm_button.click)
        self.confirm_button.setEnabled(bool(needed.choices))
        self.fill(label(f"{sentence(needed.cause)}.", wrap=True), self.list, grow=self.list)
        self.list.setFocus()

    def confirm(self) -> None:
        chosen = {self._needed.option: self._needed.choices[self.list.currentRow()]}
        self.accept()
        self._then(replace(self._request, options=replace(self._request.options, **chosen)))


def _field(choices: tuple[str, ...]) -> tuple[QWidget, QLineEdit]:
    """The widget, and the part of it that is typed in."""
    widget: QWidget
    widget = field = QLineEdit(placeholderText=AUTOMATIC)
    if choices:
        widget = box = QComboBox()
        box.addItems(["", *choices])
        box.setLineEdit(field)
    return widget, field
