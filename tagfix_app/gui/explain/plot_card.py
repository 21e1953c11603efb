"""A plot on a card, with a title, its main figure in words, and a message for when it is empty."""

import html
from collections.abc import Sequence

import pyqtgraph as pg
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QFrame, QSizePolicy, QStackedLayout

from tagfix_app.gui import theme
from tagfix_app.gui.widgets.basics import ShortLabel, column, label, row, tooltip

Ticks = Sequence[tuple[float, str]]
PERCENT_TICKS = [(share / 4, f"{share / 4:.0%}") for share in range(5)]


def short(count: int) -> str:
    return pg.siFormat(float(f"{count:.2g}"), precision=3, space=False) if count >= 1000 else str(count)


def faded(color: QColor, opacity: float) -> QColor:
    return QColor(color.red(), color.green(), color.blue(), round(255 * opacity))


class Card(QFrame):
    """A subclass keeps its data and implements `draw`, which is also called when the theme changes."""

    _drawn_in: theme.Colors | None = None

    def __init__(self, title: str, help_text: str, view: pg.ViewBox | None = None) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.setAccessibleName(title)
        self.plot = pg.PlotWidget(viewBox=view, enableMenu=False)
        self.plot.setMouseEnabled(False, False)
        self.plot.hideButtons()
        self.plot.setAntialiasing(True)
        self.plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plot.setAccessibleName(title)
        self.plot.setMinimumSize(120, 90)
        self.plot.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.plot.plotItem.layout.setContentsMargins(0, 6, 16, 0)
        self.summary = ShortLabel(role="muted")
        self.message = label(role="muted", wrap=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        heading = ShortLabel(title, "heading")
        heading.setToolTip(tooltip(help_text))
        self.header = row(heading, grow=heading)
        self._stack = QStackedLayout()
        self._stack.addWidget(self.plot)
        self._stack.addWidget(self.message)
        self.setLayout(column(self.header, self.summary, self._stack, margin=10, spacing=2, grow=self._stack))

    def draw(self) -> None:
        raise NotImplementedError

    def redraw(self) -> None:
        colors = self._drawn_in = theme.colors()
        self.plot.clear()
        self.plot.setBackground(colors.panel)
        for side in ("left", "bottom"):
            axis = self.plot.getAxis(side)
            axis.setPen(colors.line)
            axis.setTextPen(colors.muted)
            axis.setStyle(tickLength=0, tickTextOffset=5, hideOverlappingLabels=False)
        self._stack.setCurrentWidget(self.plot)
        self.draw()

    def say(self, summary: str) -> None:
        self.summary.setText(summary)
        self.summary.setToolTip(tooltip(summary))
        self.setAccessibleDescription(summary)

    def say_empty(self, message: str) -> None:
        self.say("")
        self.setAccessibleDescription(message)
        self.message.setText(message)
        self._stack.setCurrentWidget(self.message)

    def set_axis(self, side: str, low: float, high: float, ticks: Ticks, name: str = "") -> None:
        axis, colors = self.plot.getAxis(side), theme.colors()
        axis.setTicks([list(ticks)])
        # pyqtgraph reads an axis's name as HTML.
        axis.setLabel(html.escape(name), color=colors.muted.name())
        if side == "bottom":
            self.plot.setXRange(low, high, padding=0)
            return
        self.plot.setYRange(low, high, padding=0)
        metrics = self.fontMetrics()
        widest = max(metrics.horizontalAdvance(text) for _, text in ticks)
        axis.setWidth(widest + 12 + (metrics.height() + 2 if name else 0))
        for place, _ in ticks:
            self.add(pg.InfiniteLine(place, angle=0, pen=faded(colors.line, 0.55)), -10)

    def whole_steps(self, top: float, most: int) -> range:
        """0 and its round multiples up to `top`, at most so many."""
        spacings = self.plot.getAxis("left").tickSpacing(0, max(top, 1), 200)
        step = min((spacing for spacing, _ in spacings if spacing * most >= top), default=spacings[0][0])
        return range(0, int(top) + 1, max(int(step), 1))

    def add_count(self, x: float, y: float, count: int) -> None:
        """A number above a bar."""
        text = pg.TextItem(short(count), theme.colors().text, anchor=(0.5, 0.9))
        text.setScale(0.85)
        text.setPos(x, y)
        self.add(text, 1)

    def add(self, item: pg.GraphicsObject, depth: int = 0) -> None:
        item.setZValue(depth)
        self.plot.addItem(item, ignoreBounds=True)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self._drawn_in not in (None, theme.colors()):
            self.redraw()
        super().changeEvent(event)
