"""Shows each doubtful picture beside the earlier one, and takes the answer."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QGridLayout

from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import button, label
from tagfix_app.gui.widgets.dialog import Dialog
from tagfix_app.gui.widgets.lazy_table import Table
from tagfix_app.gui.widgets.viewer import Viewer

SIDE = 240
ABOUT = (
    "Each of these files may hold a picture on which you made decisions. Those wait until you say that it is "
    "the same picture."
)


class DoubtfulPictures(Dialog):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller.widget, "Doubtful pictures", cancel="Close")
        self._controller = controller
        self._about = label(wrap=True)
        self.table = Table("Doubtful pictures", {"File": 0, "Earlier picture": 0})
        self.table.selectionModel().currentRowChanged.connect(self._show_current)
        self._earlier, self._now = label(role="muted"), Viewer(controller.thumbnails)
        self._earlier.setAccessibleName("Earlier picture")
        self._earlier.setAlignment(Qt.AlignmentFlag.AlignCenter)
        pictures = QGridLayout()
        for place, (heading, picture) in enumerate({"Now": self._now, "Earlier": self._earlier}.items()):
            picture.setFixedHeight(SIDE)
            pictures.addWidget(label(heading, "heading"), 0, place)
            pictures.addWidget(picture, 1, place)
            pictures.setColumnStretch(place, 1)
        self.same = button("Same picture", lambda: self.attempt(lambda: self._answer(True)))
        self.another = button("Another picture", lambda: self.attempt(lambda: self._answer(False)))
        self.foot.insertWidget(0, self.same)
        self.foot.insertWidget(1, self.another)
        self.fill(self._about, self.table, pictures, grow=self.table)
        self.resize(680, 580)
        self._show_list()

    def _show_list(self) -> None:
        self._doubts = doubts = self._controller.project.doubtful_pictures()
        self._about.setText(ABOUT if doubts else "No picture is in doubt.")
        self.table.show_rows(len(doubts), lambda place: (doubts[place].image, doubts[place].earlier))
        self.table.selectRow(0)
        for each in (self.same, self.another):
            each.setEnabled(bool(doubts))
        self._show_current()

    def _show_current(self) -> None:
        doubt = self._doubts[self.table.currentIndex().row()] if self._doubts else None
        self._now.show_image(doubt.image if doubt else None)
        earlier = QPixmap()
        if doubt and earlier.loadFromData(doubt.thumbnail):
            fitted = Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
            self._earlier.setPixmap(earlier.scaled(SIDE, SIDE, *fitted))
        else:
            self._earlier.setText("No thumbnail was kept" if doubt else "")

    def _answer(self, same: bool) -> None:
        project = self._controller.project
        if chosen := [self._doubts[place].image for place in self.table.selected_rows()]:
            (project.same_picture if same else project.another_picture)(chosen)
            self._controller.edited()
            self._show_list()
