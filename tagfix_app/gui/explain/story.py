"""A sentence for each iteration."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QPainter

from tagfix import IterationFigures
from tagfix_app.gui import theme
from tagfix_app.gui.widgets.item_view import ItemView
from tagfix_app.gui.widgets.painting import write


class Story(ItemView):
    def __init__(self) -> None:
        super().__init__("What each iteration did")
        self.timeline: Sequence[IterationFigures] = ()

    def show_timeline(self, timeline: Sequence[IterationFigures], current: int) -> None:
        self.timeline = timeline
        self.set_count(len(timeline), current - 1)

    def ground(self) -> QColor:
        return theme.colors().panel

    def cell_size(self) -> QSize:
        return QSize(self.viewport().width(), 2 * self.fontMetrics().lineSpacing() + 16)

    def describe(self, place: int) -> str:
        return self.timeline[place].story

    def look(self, place: int) -> object:
        return self.describe(place)

    def paint_item(self, painter: QPainter, box: QRect, place: int) -> None:
        self.paint_cursor(painter, box, place)
        indent = self.fontMetrics().horizontalAdvance(f"{self.count}0") + 16
        write(painter, box.adjusted(10, 0, 0, 0), str(place + 1), theme.colors().muted, bold=True)
        painter.setPen(theme.colors().text)
        flags = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextWordWrap
        painter.drawText(box.adjusted(indent, 2, -6, -2), flags, self.describe(place))
