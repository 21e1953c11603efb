"""The small charts of the Why panel. They are painted here, since pyqtgraph takes long to load."""

import math
from collections.abc import Mapping, Sequence

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from tagfix_app.gui import theme
from tagfix_app.gui.widgets.basics import tooltip
from tagfix_app.gui.wording import percent

LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft
RIGHT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight
NAME_SHARE = 0.38
BAR_HEIGHT = 8
MOST_DOTS = 25


def signed(value: float, digits: int = 2) -> str:
    return f"{value:+z.{digits}f}".replace("-", "−")


class Bars(QWidget):
    """Named bars that grow from the middle: right for the tag, and left against it."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self._rows: list[tuple[str, float, str]] = []

    def show_chances(self, chances: Mapping[str, float]) -> None:
        self._show([(name, 2 * chance - 1, percent(chance)) for name, chance in chances.items()])

    def show_shifts(self, shifts: Mapping[str, float]) -> None:
        """Changes in a chance, as percentage points."""
        self._show([(name, shift, signed(100 * shift, 0)) for name, shift in shifts.items()])

    def show_steps(self, chances: Mapping[str, float]) -> None:
        """The chance after each step. A bar is the change that the step made, and the first the chance."""
        before = [0.5, *chances.values()]
        self._show(
            [
                (name, min(max(2 * (chance - earlier), -1), 1), percent(chance))
                for (name, chance), earlier in zip(chances.items(), before, strict=False)
            ]
        )

    def _show(self, rows: list[tuple[str, float, str]]) -> None:
        self._rows = rows
        described = "\n".join(f"{name}: {figure}" for name, _, figure in rows)
        self.setAccessibleDescription(described)
        self.setToolTip(tooltip(described))
        self.setFixedHeight(len(rows) * (self.fontMetrics().height() + 2))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colors, metrics = theme.colors(), self.fontMetrics()
        height, name_width = metrics.height() + 2, round(NAME_SHARE * self.width())
        track_width = self.width() - name_width - metrics.horizontalAdvance(" +00.00")
        with QPainter(self) as painter:
            painter.setPen(colors.text)
            for place, (name, share, figure) in enumerate(self._rows):
                line = QRect(0, place * height, self.width(), height)
                painter.drawText(
                    line, LEFT, metrics.elidedText(name, Qt.TextElideMode.ElideRight, name_width - 6)
                )
                painter.drawText(line, RIGHT, figure)
                track = QRectF(name_width, line.top() + (height - BAR_HEIGHT) // 2, track_width, BAR_HEIGHT)
                middle = track.center().x()
                painter.fillRect(track, colors.well)
                bar = QRectF(middle, track.top(), share * track_width / 2, BAR_HEIGHT).normalized()
                painter.fillRect(bar, colors.add if share > 0 else colors.remove)
                painter.fillRect(QRectF(middle - 0.5, track.top() - 2, 1, BAR_HEIGHT + 4), colors.muted)


class WeightLine(QWidget):
    """A pair's weight as given, and after each iteration."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Weight over the iterations")
        self.setFixedHeight(5 * self.fontMetrics().height())
        self._weights: Sequence[float] = ()
        self._current = 0

    def show_weights(self, weights: Sequence[float], current: int) -> None:
        self._weights, self._current = weights, current
        lines = [
            f"{f'Iteration {number}' if number else 'Given'}: {signed(weight)}"
            for number, weight in enumerate(weights)
            if not math.isnan(weight)
        ]
        self.setAccessibleDescription("\n".join(lines[-MOST_DOTS:]))
        self.setToolTip(tooltip(self.accessibleDescription()))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if len(self._weights) < 2:
            return
        colors, metrics, last = theme.colors(), self.fontMetrics(), len(self._weights) - 1
        text, left = metrics.height(), metrics.horizontalAdvance("present") + 12
        box = QRectF(left, text / 2, self.width() - left - 6, self.height() - 2 * text)
        points = {
            number: QPointF(
                box.left() + box.width() * number / last, box.center().y() - weight * box.height() / 2
            )
            for number, weight in enumerate(self._weights)
            if not math.isnan(weight)
        }
        with QPainter(self) as painter:
            for name, y in (("present", box.top()), ("", box.center().y()), ("absent", box.bottom())):
                painter.setPen(QPen(colors.line, 1, Qt.PenStyle.SolidLine if name else Qt.PenStyle.DashLine))
                painter.drawLine(QPointF(box.left(), y), QPointF(box.right(), y))
                painter.setPen(colors.muted)
                painter.drawText(QRectF(0, y - text / 2, left, text), LEFT, name)
            below = QRectF(box.left() - 4, self.height() - text, box.width() + 8, text)
            painter.drawText(below, LEFT, "given")
            painter.drawText(below, RIGHT, f"iteration {last}")
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(colors.accent, 2))
            painter.drawPolyline(list(points.values()))
            for number, point in points.items():
                if number == self._current or len(points) <= MOST_DOTS:
                    painter.setBrush(colors.panel if number == self._current else colors.accent)
                    radius = 4 if number == self._current else 2
                    painter.drawEllipse(point, radius, radius)
