"""A larger picture beside the card on which the mouse rests."""

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtWidgets import QFrame, QWidget

from tagfix_app.gui.places.marks import Marks
from tagfix_app.gui.widgets.basics import column, label
from tagfix_app.gui.widgets.thumbnails import Thumbnails
from tagfix_app.gui.widgets.viewer import Viewer

LARGEST = QSize(520, 440)


class HoverPicture(QFrame):
    def __init__(self, thumbnails: Thumbnails, marks: Marks, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.ToolTip | Qt.WindowType.WindowTransparentForInput)
        self.setProperty("role", "card")
        self._thumbnails = thumbnails
        self.viewer, self.text = Viewer(thumbnails, marks=marks), label(wrap=True)
        self.setLayout(column(self.viewer, self.text, margin=6))

    def show_beside(self, card: QRect, path: str, text: str, tag: str) -> None:
        """`card` is on the screen. It stays uncovered, so that its buttons can be reached."""
        shape = thumbnail.size() if (thumbnail := self._thumbnails.get(path)) else LARGEST
        self.viewer.setFixedHeight(shape.scaled(LARGEST, Qt.AspectRatioMode.KeepAspectRatio).height())
        self.viewer.show_image(path, tag=tag)
        self.text.setText(text)
        box = QRect(0, 0, LARGEST.width(), self.heightForWidth(LARGEST.width()))
        screen = self.screen().availableGeometry()
        on_right = screen.right() - card.right() >= min(box.width(), card.left() - screen.left())
        box.moveLeft(card.right() if on_right else card.left() - box.width())
        box.moveTop(max(screen.top(), min(card.top(), screen.bottom() - box.height())))
        self.setGeometry(box)
        self.show()
