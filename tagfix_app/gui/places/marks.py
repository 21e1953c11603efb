"""The places of the tags on screen. They are found off the main thread, and painted once they are known."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QPointF, QRect, QRectF, QSizeF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QPainter, QPen

from tagfix_app.gui.widgets.tasks import Task
from tagfix_app.gui.widgets.thumbnails import Thumbnails

if TYPE_CHECKING:
    from tagfix import Project
    from tagfix.places import Place

MOST_KEPT = 20_000
CLOSE_UP_SIDE = 800
SMALL_CARD = 160
"""Below this width, the thumbnail is sharp enough for a close-up, and a screen holds too many larger ones."""
MARGIN, MOST_ZOOM = 1.4, 3.0
STROKES = (QColor(0, 0, 0, 150), 4), (QColor(255, 225, 60), 2)
"""A light line on a dark one shows on any picture."""


class Marks(QObject):
    """Ask while painting, repaint on `changed`, and end with `shutdown`."""

    changed = Signal()

    def __init__(self, project: Project, thumbnails: Thumbnails) -> None:
        super().__init__(thumbnails)
        self.zoomed = False
        self._project, self._thumbnails = project, thumbnails
        self._close_ups = Thumbnails(thumbnails.root, self, side=CLOSE_UP_SIDE)
        self._close_ups.loaded.connect(self.changed)
        self._places: dict[tuple[str, str], Place | None] = {}
        self._asked: set[tuple[str, str]] = set()
        self._waiting: dict[str, list[str]] = {}
        self._task = Task(self)
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._look)
        self._task.busy_changed.connect(lambda: self._soon.start())
        self.renew()

    def renew(self) -> None:
        """Look again, since there may be other tags, pictures or regions. The old marks stay meanwhile."""
        iterations = self._project.iterations
        self.available = bool(iterations) and "siglip2" in iterations[-1].settings.image_views
        self._asked.clear()
        self._close_ups.clear()

    def get(self, path: str, tag: str) -> Place | None:
        """None while it is looked for, and where no place stands out."""
        if tag and self.available and (path, tag) not in self._asked:
            self._asked.add((path, tag))
            self._waiting.setdefault(tag, []).append(path)
            self._soon.start()
        return self._places.get((path, tag))

    def toggle_zoom(self) -> None:
        self.zoomed = not self.zoomed
        self.changed.emit()

    def look(self, path: str, tag: str, width: int) -> object:
        """Whatever decides what `paint` paints, beside the thumbnail."""
        place = self.get(path, tag)
        return place and (place, self.zoomed, self._has_close_up(path, width))

    def paint(self, painter: QPainter, box: QRect, path: str, tag: str, width: int) -> None:
        """The thumbnail with its mark, or else zoomed to that, on a card of this width."""
        place = self.get(path, tag)
        pixmap = place and (self._close_ups if self._has_close_up(path, width) else self._thumbnails).get(
            path
        )
        if not (place and pixmap):
            self._thumbnails.paint(painter, box, path)
            return
        size = QSizeF(pixmap.size()).scaled(QSizeF(box.size()), Qt.AspectRatioMode.KeepAspectRatio)
        zoom, shift = close_up(place, size, QSizeF(box.size())) if self.zoomed else (1, QPointF())
        picture = QRectF(QPointF(), size * zoom)
        picture.moveCenter(QRectF(box).center() + shift)
        painter.save()
        painter.setClipRect(box)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawPixmap(picture, pixmap, QRectF(pixmap.rect()))
        paint_mark(painter, picture, place)
        painter.restore()

    def shutdown(self) -> None:
        self._task.shutdown()
        self._close_ups.shutdown()

    def _has_close_up(self, path: str, width: int) -> bool:
        return self.zoomed and width >= SMALL_CARD and self._close_ups.get(path) is not None

    def _look(self) -> None:
        """One tag at a time and the latest first, since the first look for a tag takes longest."""
        if self._waiting and not self._task.busy:
            tag, paths = self._waiting.popitem()
            pairs = [(path, tag) for path in paths]
            self._task.start(
                lambda each: self._project.locate(pairs, progress=each), partial(self._keep, pairs)
            )

    def _keep(self, pairs: list[tuple[str, str]], places: list[Place | None]) -> None:
        if len(self._places) > MOST_KEPT:
            self._places.clear()
            self._asked.clear()
        self._places.update(zip(pairs, places, strict=True))
        self.changed.emit()


def close_up(place: Place, picture: QSizeF, room: QSizeF) -> tuple[float, QPointF]:
    """The zoom at which the place fills the room, and how far the picture's centre moves for that."""
    width, height = (
        (place.right - place.left) * picture.width(),
        (place.bottom - place.top) * picture.height(),
    )
    zoom = min(max(min(room.width() / width, room.height() / height) / MARGIN, 1), MOST_ZOOM)

    def shift(centre: float, side: float, room: float) -> float:
        spare = max(zoom * side - room, 0) / 2
        return min(max((0.5 - centre) * zoom * side, -spare), spare)

    return zoom, QPointF(
        shift((place.left + place.right) / 2, picture.width(), room.width()),
        shift((place.top + place.bottom) / 2, picture.height(), room.height()),
    )


def paint_mark(painter: QPainter, picture: QRectF, place: Place) -> None:
    """`picture` is where the whole picture is painted."""
    corners = (
        picture.topLeft() + QPointF(x * picture.width(), y * picture.height())
        for x, y in ((place.left, place.top), (place.right, place.bottom))
    )
    box = QRectF(*corners).adjusted(1, 1, -1, -1)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for color, width in STROKES:
        painter.setPen(QPen(color, width))
        painter.drawRoundedRect(box, 6, 6)
