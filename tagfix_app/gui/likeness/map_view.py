"""Points that can be panned, zoomed, clicked and lassoed."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, QSize, Qt, Signal
from PySide6.QtGui import (
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPolygonF,
    QWheelEvent,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

from tagfix_app.gui import theme
from tagfix_app.gui.shell.commands import Handlers
from tagfix_app.gui.widgets.thumbnails import Thumbnails
from tagfix_app.gui.widgets.viewer import PAN_STEP, PANS, ZOOM_STEP

MARGIN = 14
MOST_ZOOM = 200
REACH = 14
"""How far from a point a click still means it, in pixels."""
INK_SHARE = 0.12
"""Dots are sized so that together they would cover this much of the view."""
LARGEST_RADIUS = 5
PREVIEW = QSize(150, 150)


class MapView(QWidget):
    """The dots are stamped into an image with NumPy: Qt would take a tenth of a second for 100,000."""

    clicked = Signal(int, bool)
    """The point's row, and whether it adds to the selection."""
    lassoed = Signal(object, bool)
    """A mask over the points, and the same."""

    def __init__(self, thumbnails: Thumbnails) -> None:
        super().__init__()
        self.empty_text = ""
        self.zoom = 1.0
        self._shift = QPointF()
        self._thumbnails = thumbnails
        self._positions = np.zeros((0, 2), np.float32)
        self._path_at: Callable[[int], str] = str
        self.rows, self._colors = np.zeros(0, int), np.zeros(0, np.uint32)
        self._selected = np.zeros(0, bool)
        self._dots: tuple[object, QImage] | None = None
        self._lasso = QPolygonF()
        self._grip: QPointF | None = None
        self._hovered: tuple[str, QPoint] | None = None
        self.setAccessibleName("Map")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(200, 150)
        self.setMouseTracking(True)
        thumbnails.loaded.connect(self._show_loaded)

    def handlers(self) -> Handlers:
        factors = {"zoom_in": ZOOM_STEP, "zoom_out": 1 / ZOOM_STEP, "zoom_fit": 0}
        return {name: lambda factor=factor: self.zoom_by(factor) for name, factor in factors.items()}

    def show_points(self, positions: np.ndarray, path_at: Callable[[int], str]) -> None:
        """`positions` run from 0 to 1. None of them shows before `color`."""
        self._positions, self._path_at = positions.astype(np.float32) - 0.5, path_at
        self._selected, self._hovered = np.zeros(len(positions), bool), None
        self.color(np.zeros(0, int), np.zeros(0, np.uint32))

    def color(self, rows: np.ndarray, colors: np.ndarray) -> None:
        """Show only these points, the later ones on top. The colours are 0xAARRGGBB."""
        self.rows, self._colors, self._dots = rows, colors, None
        self.update()

    def select(self, selected: np.ndarray) -> None:
        self._selected, self._dots = selected, None
        self.update()

    def zoom_by(self, factor: float, at: QPointF | None = None) -> None:
        """The point `at` stays where it is."""
        zoom = min(max(self.zoom * factor, 1), MOST_ZOOM)
        fixed = QPointF() if at is None else at - self.rect().toRectF().center()
        shift, self.zoom = fixed + (self._shift - fixed) * (zoom / self.zoom), zoom
        self._pan_to(shift if zoom > 1 else QPointF())

    def pixels(self, rows: np.ndarray) -> np.ndarray:
        """Where these points are in the widget."""
        centre = self.rect().toRectF().center() + self._shift
        return np.asarray(
            self._positions.take(rows, axis=0) * self._scale() + np.array(centre.toTuple(), "f")
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        colors = theme.colors()
        look = self.size(), self.devicePixelRatio(), self.zoom, self._shift, colors
        if self._dots is None or self._dots[0] != look:
            self._dots = look, self._draw_dots()
        with QPainter(self) as painter:
            painter.drawImage(0, 0, self._dots[1])
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if not len(self.rows):
                painter.setPen(colors.muted)
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect().adjusted(30, 0, -30, 0), flags, self.empty_text)
            if self._hovered:
                path, point = self._hovered
                left = (
                    point.x() + REACH if point.x() < self.width() / 2 else point.x() - REACH - PREVIEW.width()
                )
                top = min(max(point.y() - PREVIEW.height() // 2, 0), self.height() - PREVIEW.height())
                self._thumbnails.paint(painter, QRect(QPoint(left, top), PREVIEW), path)
            painter.setPen(QPen(colors.accent, 2, Qt.PenStyle.DashLine))
            painter.drawPolygon(self._lasso)
            painter.setPen(colors.accent if self.hasFocus() else colors.line)
            painter.drawRect(self.rect().toRectF().adjusted(0.5, 0.5, -0.5, -0.5))

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(ZOOM_STEP ** (event.angleDelta().y() / 240), event.position())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if direction := PANS.get(Qt.Key(event.key())):
            self._pan_to(self._shift + QPointF(*direction) * PAN_STEP)
        else:
            event.ignore()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._lasso = QPolygonF([event.position()])
        else:
            self._grip = event.position() - self._shift

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hovered = None
        if self._grip is not None:
            self._pan_to(event.position() - self._grip)
        elif not self._lasso.isEmpty():
            self._lasso.append(event.position())
        elif (row := self._row_near(event.position())) is not None:
            self._hovered = self._path_at(row), event.position().toPoint()
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        lasso, self._lasso, self._grip = self._lasso, QPolygonF(), None
        adds = bool(
            event.modifiers() & (Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier)
        )
        if max(lasso.boundingRect().width(), lasso.boundingRect().height()) > REACH / 2:
            self.lassoed.emit(self._inside(lasso), adds)
        elif not lasso.isEmpty() and (row := self._row_near(event.position())) is not None:
            self.clicked.emit(row, adds)
        self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self._hovered = None
        self.update()

    def _scale(self) -> float:
        return self.zoom * (min(self.width(), self.height()) - 2 * MARGIN)

    def _pan_to(self, shift: QPointF) -> None:
        """The middle of the view never leaves the map."""
        self._shift = QPointF(*np.clip((shift.x(), shift.y()), -self._scale() / 2, self._scale() / 2))
        self._hovered = None
        self.update()

    def _row_near(self, point: QPointF) -> int | None:
        across, down = (self.pixels(self.rows) - np.array(point.toTuple(), "f")).T
        squares = across * across + down * down
        return int(self.rows[squares.argmin()]) if squares.min(initial=np.inf) <= REACH**2 else None

    def _on_screen(self, ratio: float = 1) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Places in the shown rows, with their pixels' columns and lines."""
        x, y = np.floor(self.pixels(self.rows) * ratio).astype(np.int32).T
        places = np.flatnonzero(
            (x >= 0) & (x < int(self.width() * ratio)) & (y >= 0) & (y < int(self.height() * ratio))
        )
        return places, x[places], y[places]

    def _inside(self, lasso: QPolygonF) -> np.ndarray:
        stencil = QImage(self.size(), QImage.Format.Format_Grayscale8)
        stencil.fill(0)
        with QPainter(stencil) as painter:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(Qt.GlobalColor.white)
            painter.drawPolygon(lasso, Qt.FillRule.WindingFill)
        filled = np.frombuffer(stencil.constBits(), np.uint8).reshape(stencil.height(), -1)
        places, x, y = self._on_screen()
        inside = np.zeros(len(self._positions), bool)
        inside[self.rows[places]] = filled[y, x] > 0
        return inside

    def _draw_dots(self) -> QImage:
        colors, ratio = theme.colors(), self.devicePixelRatio()
        places, x, y = self._on_screen(ratio)
        width, height = int(self.width() * ratio), int(self.height() * ratio)
        radius = min(
            np.sqrt(INK_SHARE * width * height / np.pi / max(len(places), 1)), LARGEST_RADIUS * ratio
        )
        border = int(radius + 2 * ratio) + 1
        canvas = np.full((height + 2 * border, width + 2 * border), colors.panel.rgb(), np.uint32)
        centres = (y + border).astype(np.intp) * canvas.shape[1] + x + border

        def stamp(chosen: np.ndarray | slice, size: float, ink: np.ndarray) -> None:
            down, across = np.mgrid[-border : border + 1, -border : border + 1]
            offsets = (down * canvas.shape[1] + across)[np.hypot(down, across) <= max(size, 1)]
            canvas.ravel()[centres[chosen, None] + offsets] = ink[:, None]

        selected, ink = np.flatnonzero(self._selected[self.rows[places]]), self._colors[places]
        stamp(slice(None), radius, ink)
        stamp(selected, max(radius, 1) + 1.5 * ratio, np.array([colors.text.rgb()], np.uint32))
        stamp(selected, radius, ink[selected])
        whole = QImage(canvas.data, canvas.shape[1], canvas.shape[0], QImage.Format.Format_RGB32)
        dots = whole.copy(border, border, width, height)
        dots.setDevicePixelRatio(ratio)
        return dots

    def _show_loaded(self, path: str) -> None:
        if self._hovered and self._hovered[0] == path:
            self.update()
