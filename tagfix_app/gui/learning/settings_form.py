"""The views, the method and the mode of a run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog, QGridLayout, QWidget

from tagfix import Settings
from tagfix_app.gui.widgets.basics import ShortLabel, button, choice, frame, row
from tagfix_app.gui.widgets.dialog import form
from tagfix_app.gui.widgets.fields import PathField

IMAGE_VIEWS = {
    "dinov2": "DINOv2: quick",
    "siglip2": "SigLIP 2: finds small things, reads tag names",
    "siglip": "SigLIP: reads tag names",
    "classic": "Classic: fast, no download",
    "sift": "SIFT: as in the paper",
}
TEXT_VIEWS = [("Words (TF-IDF)", "tfidf"), ("Meaning (MiniLM)", "minilm"), ("Not used", "none")]
METHODS = [
    ("MITL: mend the tags that there are", "mitl"),
    ("MITL as published", "mitl-paper"),
    ("Co-Labeling: from a few examples, or from albums", "co-labeling"),
]
MODES = [("Missing and wrong tags", "both"), ("Missing tags only", "missing"), ("Wrong tags only", "wrong")]


class NamedFiles(QWidget):
    """The user's own files for a run. Each becomes a view with the file's name."""

    changed = Signal()

    def __init__(self, noun: str, files: Mapping[str, str], title: str, kinds: str) -> None:
        super().__init__()
        self.files, self._list = dict(files), ShortLabel()
        self.add = button(
            "Add…", lambda: self._add(QFileDialog.getOpenFileName(self, title, filter=kinds)[0])
        )
        self._forget = button("Remove", lambda: self._show({}))
        self.add.setAccessibleName(f"Add {noun}")
        self._forget.setAccessibleName(f"Remove the {noun}")
        self.setLayout(row(self._list, self._forget, self.add, grow=self._list))
        self._show(self.files)

    def _add(self, file: str) -> None:
        if file:
            self._show(self.files | {Path(file).stem: file})

    def _show(self, files: dict[str, str]) -> None:
        self.files = files
        self._list.setText(
            ", ".join(f"{Path(file).name} as “{name}”" for name, file in files.items()) or "None"
        )
        self._forget.setVisible(bool(files))
        self.changed.emit()


class SettingsForm(QWidget):
    changed = Signal()

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.image_views = {name: QCheckBox(wording) for name, wording in IMAGE_VIEWS.items()}
        self.text_view = choice("Text", TEXT_VIEWS, settings.text_view)
        self.method, self.mode = (
            choice("Method", METHODS, settings.method),
            choice("Find", MODES, settings.mode),
        )
        self.bags = QComboBox(editable=True)
        self.bags.setAccessibleName("Albums")
        self.bags.addItems(["", "folder"])
        self.bags.setCurrentText(settings.bags or "")
        self.bags.setToolTip("If tags belong to whole albums: “folder”, or the column that names the album")
        browse = {"Browse…": lambda: QFileDialog.getExistingDirectory(self, "The models’ folder")}
        self.model_dir = PathField("Models", settings.model_dir or "", "Downloaded on first use", browse)
        self._first_order = settings.image_views
        self.views = NamedFiles(
            "features",
            settings.views,
            "Features, named after the file: image.npz and text.npz replace those views",
            "Arrays ids and features (*.npz)",
        )
        self.scores = NamedFiles(
            "scores",
            settings.scores,
            "Your own model’s chances: image, tag and score, or a column for each tag",
            "Scores (*.csv *.tsv *.npz);;All files (*)",
        )
        self._lay_out()
        self._offer_bags()
        self.method.currentIndexChanged.connect(self._offer_bags)
        for box in (self.text_view, self.method, self.mode, self.bags):
            box.currentTextChanged.connect(self.changed)
        for changed in (self.model_dir.field.editingFinished, self.views.changed, self.scores.changed):
            changed.connect(self.changed)

    def _lay_out(self) -> None:
        pixels = QGridLayout()
        pixels.setContentsMargins(0, 4, 0, 4)
        for place, (name, box) in enumerate(self.image_views.items()):
            box.setChecked(name in self._first_order)
            box.toggled.connect(self.changed)
            pixels.addWidget(box, *divmod(place, 2))
        self._form = form(
            {
                "Pixels": frame(pixels),
                "Text": self.text_view,
                "Own features": self.views,
                "Own scores": self.scores,
                "Models": self.model_dir,
                "Method": self.method,
                "Albums": self.bags,
                "Find": self.mode,
            }
        )
        self.setLayout(self._form)

    def settings(self) -> dict[str, Any]:
        """Arguments of `Project.run`."""
        names = dict.fromkeys([*self._first_order, *IMAGE_VIEWS])
        method, model_dir = self.method.currentData(), self.model_dir.path()
        return {
            "image_views": tuple(name for name in names if self.image_views[name].isChecked()),
            "text_view": self.text_view.currentData(),
            "views": self.views.files,
            "scores": self.scores.files,
            "model_dir": model_dir and str(model_dir),
            "method": method,
            "mode": self.mode.currentData(),
            "bags": (self.bags.currentText().strip() or None) if method == "co-labeling" else None,
        }

    def show_encoders(self, image_views: tuple[str, ...]) -> None:
        """Another page may have chosen further encoders."""
        self._first_order = image_views
        for name, box in self.image_views.items():
            box.setChecked(name in image_views)

    def _offer_bags(self) -> None:
        self._form.setRowVisible(self.bags, self.method.currentData() == "co-labeling")
