"""One view's chances against another's, with a box that selects points by mouse or by keyboard."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QComboBox, QGraphicsRectItem

from tagfix import Suggestion
from tagfix_app.gui import theme
from tagfix_app.gui.explain.plot_card import PERCENT_TICKS, Card, faded
from tagfix_app.gui.widgets.basics import choice, label

LEGEND = "▲ probably missing   ▼ probably wrong   ● given   ○ not given"
KEYS = "Drag to select. Arrow keys move the box, with Shift they resize it, and Esc removes it."
ARROWS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Down: (0, -1), Qt.Key.Key_Up: (0, 1)}
STEP = 0.05
FIRST_BOX = QRectF(0.25, 0.25, 0.5, 0.5)
CLICK_PIXELS = 6


class _SelectingView(pg.ViewBox):
    boxed = Signal(QRectF, bool)
    """The box, and whether it is final."""

    def mouseDragEvent(
        self, event: "pg.GraphicsScene.mouseEvents.MouseDragEvent", axis: int | None = None
    ) -> None:
        event.accept()
        box = QRectF(self.mapToView(event.buttonDownPos()), self.mapToView(event.pos()))
        self.boxed.emit(box.normalized(), event.isFinish())

    def mouseClickEvent(self, event: "pg.GraphicsScene.mouseEvents.MouseClickEvent") -> None:
        event.accept()
        reach = QPointF(CLICK_PIXELS, CLICK_PIXELS)
        box = QRectF(self.mapToView(event.pos() - reach), self.mapToView(event.pos() + reach))
        self.boxed.emit(box.normalized(), True)


class ScatterCard(Card):
    selected = Signal(bool)
    """`selection` has changed; true if the user changed it."""

    def __init__(self) -> None:
        view = _SelectingView(enableMenu=False)
        super().__init__(
            "View against view", f"Each view's chance that the tag is there, for a sample. {KEYS}", view
        )
        self._pairs: Sequence[Suggestion] = ()
        self._shown: list[Suggestion] = []
        self._points = np.zeros((0, 2))
        self.box: QRectF | None = None
        self._outline = QGraphicsRectItem()
        view.addItem(self._outline, ignoreBounds=True)
        view.boxed.connect(self._dragged)
        self.across, self.up = (
            choice("View on the horizontal axis", []),
            choice("View on the vertical axis", []),
        )
        for part in (self.up, label("against", "muted"), self.across):
            self.header.addWidget(part)
        for box in (self.across, self.up):
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
            box.setMaximumWidth(130)
            box.activated.connect(self._views_changed)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.plot.setFocusProxy(self)

    @property
    def selection(self) -> list[Suggestion]:
        """The pairs in the box, the likeliest changes first."""
        if self.box is None:
            return []
        low, high = (self.box.left(), self.box.top()), (self.box.right(), self.box.bottom())
        inside = np.all(
            (self._points >= np.array(low) - 1e-9) & (self._points <= np.array(high) + 1e-9), axis=1
        )
        return sorted((self._shown[place] for place in np.flatnonzero(inside)), key=lambda p: -p.probability)

    def show_pairs(self, pairs: Sequence[Suggestion], views: Sequence[str]) -> None:
        self._pairs = pairs
        for place, box in enumerate((self.across, self.up)):
            chosen = box.currentText()
            box.clear()
            box.addItems(views)
            box.setCurrentIndex(views.index(chosen) if chosen in views else min(place, len(views) - 1))
        self._views_changed()

    def draw(self) -> None:
        across, up = self.across.currentText(), self.up.currentText()
        self._shown = [pair for pair in self._pairs if across in pair.views and up in pair.views]
        self._points = np.array([(pair.views[across], pair.views[up]) for pair in self._shown]).reshape(-1, 2)
        self._draw_box()
        if not self._shown:
            self.say_empty(
                "No image has both these views." if self._pairs else "This iteration has nothing to plot."
            )
            return
        colors = theme.colors()
        self.set_axis("left", -0.04, 1.04, PERCENT_TICKS, up)
        self.set_axis("bottom", -0.02, 1.02, PERCENT_TICKS, across)
        self.add(pg.InfiniteLine(0.5, pen=faded(colors.line, 0.55)), -10)
        kinds = np.array([2 * (pair.probability >= 0.5) + (pair.action == "remove") for pair in self._shown])
        styles = [
            {"symbol": "o", "size": 5, "pen": faded(colors.muted, 0.55), "brush": None},
            {"symbol": "o", "size": 5, "pen": None, "brush": faded(colors.accent, 0.6)},
            {"symbol": "t1", "size": 9, "pen": None, "brush": faded(colors.add, 0.75)},
            {"symbol": "t", "size": 9, "pen": None, "brush": faded(colors.remove, 0.75)},
        ]
        for kind, style in enumerate(styles):
            self.add(pg.ScatterPlotItem(*self._points[kinds == kind].T, **style))
        self.say(LEGEND)
        self.setAccessibleDescription(f"{len(self._shown):,} points. {KEYS}")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.box is not None:
            self._select(None)
        elif (arrow := ARROWS.get(Qt.Key(event.key()))) is None:
            super().keyPressEvent(event)
        elif self.box is None:
            self._select(FIRST_BOX)
        else:
            corner, size = (
                np.array([self.box.x(), self.box.y()]),
                np.array([self.box.width(), self.box.height()]),
            )
            resizing = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            (size if resizing else corner)[:] += STEP * np.array(arrow)
            size = size.clip(STEP, 1)
            self._select(QRectF(*corner.clip(0, 1 - size), *size))

    def _views_changed(self) -> None:
        self.redraw()
        self.selected.emit(False)

    def _dragged(self, box: QRectF, final: bool) -> None:
        self.setFocus()
        self.box = box
        self._draw_box()
        if final:
            self.selected.emit(True)

    def _select(self, box: QRectF | None) -> None:
        self.box = box
        self._draw_box()
        self.selected.emit(True)

    def _draw_box(self) -> None:
        accent = theme.colors().accent
        self._outline.setRect(self.box or QRectF())
        self._outline.setVisible(self.box is not None)
        self._outline.setPen(pg.mkPen(accent, width=1.5))
        self._outline.setBrush(faded(accent, 0.12))
        self._outline.setZValue(10)
