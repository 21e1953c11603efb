"""The views, the method and the mode of a run."""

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
        self._own_views = dict(settings.views)
        self._own = ShortLabel()
        self._forget = button("Remove", self._forget_own_views)
        self.add_view = button("Add…", self._ask_for_own_view)
        self._lay_out()
        self._show_own_views()
        self._offer_bags()
        self.method.currentIndexChanged.connect(self._offer_bags)
        for box in (self.text_view, self.method, self.mode, self.bags):
            box.currentTextChanged.connect(self.changed)
        self.model_dir.field.editingFinished.connect(self.changed)

    def _lay_out(self) -> None:
        pixels = QGridLayout()
        pixels.setContentsMargins(0, 4, 0, 4)
        for place, (name, box) in enumerate(self.image_views.items()):
            box.setChecked(name in self._first_order)
            box.toggled.connect(self.changed)
            pixels.addWidget(box, *divmod(place, 2))
        own = row(self._own, self._forget, self.add_view, grow=self._own)
        self._form = form(
            {
                "Pixels": frame(pixels),
                "Text": self.text_view,
                "Own features": frame(own),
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
            "views": dict(self._own_views),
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

    def _ask_for_own_view(self) -> None:
        title = "Features, named after the file: image.npz and text.npz replace those views"
        if file := QFileDialog.getOpenFileName(self, title, filter="Arrays ids and features (*.npz)")[0]:
            self._own_views[Path(file).stem] = file
            self._show_own_views()

    def _forget_own_views(self) -> None:
        self._own_views = {}
        self._show_own_views()

    def _show_own_views(self) -> None:
        named = [f"{Path(file).name} as “{name}”" for name, file in self._own_views.items()]
        self._own.setText(", ".join(named) or "None")
        self._forget.setVisible(bool(named))
        self.changed.emit()
