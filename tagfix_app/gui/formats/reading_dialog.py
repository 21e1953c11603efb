"""How to read a collection: all the options, or the one choice that it needs."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QComboBox, QFileDialog, QLineEdit, QListWidget, QWidget

import tagfix
from tagfix_app.gui.shell.request import Request
from tagfix_app.gui.widgets.basics import TYPING_PAUSE_MS, choice, column, label
from tagfix_app.gui.widgets.dialog import Dialog, form
from tagfix_app.gui.widgets.fields import PathField
from tagfix_app.gui.widgets.lazy_table import Table
from tagfix_app.gui.widgets.tasks import Task
from tagfix_app.gui.wording import sentence

AUTOMATIC = "Found by itself"
LAYOUTS = {
    "tags": "Only tags",
    "text": "Only a caption",
    "tags-text": "Tags, then a caption",
    "text-tags": "A caption, then tags",
    "amid": "A caption amid tags",
    "lines": "Tags and a caption on lines of their own",
}
WORDED = {("layout", name): words for name, words in LAYOUTS.items()}
WORDED["tags_column", "0/1"] = "All the columns of yes and no"
FIELDS = {
    "tag_file": ("Tag file in the folder", ()),
    "sheet": ("Sheet", ()),
    "image_column": ("Image column", ()),
    "tags_column": ("Tags column", ()),
    "text_column": ("Text column", ()),
    "annotator_column": ("Annotator column", ("none",)),
    "separator": ("Tag separator", ("comma", "semicolon", "bar", "space", "tab", "newline", "none")),
    "layout": ("Tags and captions", tuple(LAYOUTS)),
    "encoding": ("Encoding", ("utf-8", "utf-16", "cp1252", "shift_jis", "gb18030")),
    "sidecar_extension": ("Sidecar extension", (".txt", ".caption", ".tags")),
    "ignore": ("Leave out", ()),
}


class Preview(QWidget):
    """How a few sidecars are read with the options as they stand. Other formats leave it hidden."""

    def __init__(self, dialog: Dialog, request: Callable[[], Request]) -> None:
        super().__init__(dialog)
        self._request, self._task = request, Task(dialog)
        self._pause = QTimer(self, singleShot=True, interval=2 * TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._read)
        self._task.failed.connect(self.hide)
        self.reading = label(role="muted", wrap=True)
        self.table = Table("Sample files", {"Image": 12, "Tags": 0, "Caption": 0})
        self.table.setFixedHeight(7 * self.fontMetrics().height())
        self.table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(column(self.reading, self.table))
        self.hide()
        self.renew()

    def renew(self) -> None:
        self._task.drop()
        self._pause.start()

    def _read(self) -> None:
        # Opening says what is wrong with the options.
        with suppress(tagfix.TagfixError):
            asked = self._request()
            if asked.collection.is_dir():
                read = partial(tagfix.inspect, asked.collection, project=asked.project, options=asked.options)
                self._task.start(lambda progress: read(progress=progress), self._show)

    def _show(self, read: tagfix.Collection) -> None:
        rows = [(item.path, " | ".join(item.tags), " ".join(item.text.split())) for item in read.samples]
        self.reading.setText(read.reading)
        self.table.show_rows(len(rows), rows.__getitem__)
        self.setVisible(bool(rows))


class OpenWithOptions(Dialog):
    def __init__(self, parent: QWidget, request: Request | None, then: Callable[[Request], None]) -> None:
        from tagfix.formats import FORMATS  # The start page does not wait for the formats.

        super().__init__(parent, "Open with options", "Open")
        self._then = then
        self._options = options = request.options if request else tagfix.ReadOptions()
        folder = {"Folder…": lambda: QFileDialog.getExistingDirectory(self)}
        either = folder | {"File…": lambda: QFileDialog.getOpenFileName(self)[0]}
        collection, project = (str(request.collection), str(request.project or "")) if request else ("", "")
        self.collection = PathField("Collection", collection, "A folder or a tag file", either)
        self.images = PathField("Images folder", options.images or "", AUTOMATIC, folder)
        self.project = PathField("Project folder", project, "In your data folder", folder)
        self.format = choice("Format", [(AUTOMATIC, None), *((f, f) for f in FORMATS)], options.input_format)
        rows: dict[str, QWidget] = {"Collection": self.collection, "Images folder": self.images}
        rows |= {"Project folder": self.project, "Format": self.format}
        self.fields: dict[str, QLineEdit] = {}
        for name, (wording, usual) in FIELDS.items():
            rows[wording], self.fields[name] = _field(usual)
            rows[wording].setAccessibleName(wording)
            self.fields[name].setText(getattr(options, name) or "")
        self.fields["ignore"].setPlaceholderText("Files or folders, such as runs, *_preview.jpg")
        self.preview = Preview(self, self._request)
        for field in (self.collection.field, self.images.field, *self.fields.values()):
            field.textChanged.connect(self.preview.renew)
        self.format.currentIndexChanged.connect(self.preview.renew)
        self.fill(form(rows), self.preview)
        self.setMinimumWidth(640)
        self.collection.setFocus()

    def confirm(self) -> None:
        request = self._request()
        self.accept()
        self._then(request)

    def _request(self) -> Request:
        collection, images = self.collection.path(), self.images.path()
        if collection is None:
            raise tagfix.TagfixError("name the folder or the tag file to open")
        typed = {name: field.text().strip() or field.text() or None for name, field in self.fields.items()}
        typed |= {"images": str(images) if images else None, "input_format": self.format.currentData()}
        # The project would bring back an option that was merely left out.
        typed |= {name: "" for name, text in typed.items() if not text and getattr(self._options, name)}
        return Request(collection, self.project.path(), replace(self._options, **typed))


class Choose(Dialog):
    def __init__(
        self, parent: QWidget, request: Request, needed: tagfix.ChoiceNeeded, then: Callable[[Request], None]
    ) -> None:
        super().__init__(parent, f"Choose the {needed.option.replace('_', ' ')}", "Open")
        self._request, self._needed, self._then = request, needed, then
        self.list = QListWidget()
        self.list.setAccessibleName("Choices")
        self.list.addItems([_described(needed, each) for each in needed.choices])
        cause = f"{sentence(needed.cause)}."
        if needed.option == "tags_column" and len(needed.choices) > 1:
            self.list.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
            cause += " You can select several."
        self.list.setCurrentRow(0)
        self.list.doubleClicked.connect(self.confirm_button.click)
        self.confirm_button.setEnabled(bool(needed.choices))
        self.preview = Preview(self, self._chosen)
        self.list.itemSelectionChanged.connect(self.preview.renew)
        self.fill(label(cause, wrap=True), self.list, self.preview, grow=self.list)
        self.list.setFocus()

    def confirm(self) -> None:
        request = self._chosen()
        self.accept()
        self._then(request)

    def _chosen(self) -> Request:
        rows = sorted(index.row() for index in self.list.selectedIndexes()) or [self.list.currentRow()]
        names = [self._needed.choices[row] for row in rows if row >= 0]
        chosen = {self._needed.option: ",".join(names)} if names else {}
        return replace(self._request, options=replace(self._request.options, **chosen))


def _described(needed: tagfix.ChoiceNeeded, name: str) -> str:
    """A choice, with the tags that it would give a few images."""
    shown = WORDED.get((needed.option, name), name)
    return f"{shown}\n    gives {needed.samples[name]}" if name in needed.samples else shown


def _field(choices: tuple[str, ...]) -> tuple[QWidget, QLineEdit]:
    """The widget, and the part of it that is typed in."""
    widget: QWidget
    widget = field = QLineEdit(placeholderText=AUTOMATIC)
    if choices:
        widget = box = QComboBox()
        box.addItems(["", *choices])
        box.setLineEdit(field)
    return widget, field
