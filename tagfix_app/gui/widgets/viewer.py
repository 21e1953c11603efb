"""One picture, large, with zoom."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPixmap, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from tagfix_app.gui import theme
from tagfix_app.gui.places.marks import Marks, close_up, paint_mark
from tagfix_app.gui.shell.commands import Handlers
from tagfix_app.gui.widgets.painting import badge
from tagfix_app.gui.widgets.tasks import Task
from tagfix_app.gui.widgets.thumbnails import Thumbnails, decode

if TYPE_CHECKING:
    from tagfix.places import Place

ZOOM_STEP = 1.5
MOST_ZOOM = 24
LONGEST_SIDE = 6000
"""A larger picture is reduced, so that none takes over 150 MB."""
PAN_STEP = 120
PANS = {Qt.Key.Key_Left: (1, 0), Qt.Key.Key_Right: (-1, 0), Qt.Key.Key_Up: (0, 1), Qt.Key.Key_Down: (0, -1)}


class Viewer(QWidget):
    """Shows the thumbnail at once, and the picture when it is decoded."""

    def __init__(
        self, thumbnails: Thumbnails, parent: QWidget | None = None, marks: Marks | None = None
    ) -> None:
        super().__init__(parent)
        self.path: str | None = None
        self.zoom = 1.0
        """1 fits the picture."""
        self.empty_text = self.caption = ""
        self._thumbnails, self._marks, self._tag = thumbnails, marks, ""
        self._zoomed_to: Place | None = None
        self._picture: QPixmap | None = None
        self._side = 0
        self._shift = QPointF()
        self._grip = QPointF()
        self._task = Task(self)
        self.setAccessibleName("Picture")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(200, 150)
        thumbnails.loaded.connect(self._show_loaded)
        if marks:
            marks.changed.connect(self.update)

    @property
    def mark(self) -> Place | None:
        return self._marks.get(self.path, self._tag) if self._marks and self.path else None

    def handlers(self) -> Handlers:
        return {
            "zoom_in": lambda: self.zoom_by(ZOOM_STEP),
            "zoom_out": lambda: self.zoom_by(1 / ZOOM_STEP),
            "zoom_fit": lambda: self.zoom_by(0),
        }

    def show_image(self, path: str | None, caption: str = "", tag: str = "") -> None:
        """With `marks`, the place of the `tag` is marked."""
        self.caption, self._tag = caption, tag
        if path != self.path:
            self._zoomed_to = None
            self.path, self._picture, self._side, self.zoom, self._shift = path, None, 0, 1.0, QPointF()
            self._task.drop()
            self.setAccessibleDescription(path or "")
        self.update()

    def zoom_by(self, factor: float, at: QPointF | None = None) -> None:
        """The point `at` stays where it is."""
        zoom = min(max(self.zoom * factor, 1), MOST_ZOOM)
        fixed = QPointF() if at is None else at - QRectF(self.rect()).center()
        self._shift, self.zoom = fixed + (self._shift - fixed) * (zoom / self.zoom), zoom
        self.update()

    def pan_by_key(self, event: QKeyEvent) -> bool:
        direction = PANS.get(Qt.Key(event.key()))
        if not direction or not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            return False
        self._shift += QPointF(*direction) * PAN_STEP
        self.update()
        return True

    def paintEvent(self, event: QPaintEvent) -> None:
        pixmap = self._picture or (self._thumbnails.get(self.path) if self.path else None)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.colors().well)
            if pixmap:
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.drawPixmap(picture := self._place(pixmap), pixmap, QRectF(pixmap.rect()))
                if mark := self.mark:
                    paint_mark(painter, picture, mark)
            else:
                painter.setPen(theme.colors().muted)
                text = self._thumbnails.problem(self.path) if self.path else self.empty_text
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect().adjusted(30, 0, -30, 0), flags, text or "")
            if self.caption:
                badge(painter, self.rect().adjusted(6, 6, -6, -6), self.caption, theme.colors().accent)
        self._load_enough()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(ZOOM_STEP ** (event.angleDelta().y() / 240), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grip = event.position() - self._shift

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._shift = event.position() - self._grip
        self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.zoom_by(0 if self.zoom > 1 else ZOOM_STEP**2, event.position())
        self.mousePressEvent(event)

    def _place(self, pixmap: QPixmap) -> QRectF:
        size = QSizeF(pixmap.size()).scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
        if (wanted := self.mark if self._marks and self._marks.zoomed else None) != self._zoomed_to:
            self._zoomed_to = wanted
            self.zoom, self._shift = close_up(wanted, size, QSizeF(self.size())) if wanted else (1, QPointF())
        size *= self.zoom
        across, down = max(size.width() - self.width(), 0) / 2, max(size.height() - self.height(), 0) / 2
        self._shift = QPointF(
            min(max(self._shift.x(), -across), across), min(max(self._shift.y(), -down), down)
        )
        place = QRectF(QPointF(), size)
        place.moveCenter(QRectF(self.rect()).center() + self._shift)
        return place

    def _load_enough(self) -> None:
        side = (
            LONGEST_SIDE
            if self.zoom > 1
            else round(max(self.width(), self.height()) * self.devicePixelRatio())
        )
        if self.path and side > self._side:
            self._side, file = side, self._thumbnails.root / self.path
            self._task.start(lambda _: decode(file, side), self._show_decoded)

    def _show_decoded(self, picture: QImage) -> None:
        self._picture = QPixmap.fromImage(picture)
        self.update()

    def _show_loaded(self, path: str) -> None:
        if path == self.path:
            self.update()
