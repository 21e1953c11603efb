"""A list of any length in which each row is a name, a remark and a figure."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QRect, QSize
from PySide6.QtGui import QPainter

from tagfix_app.gui import theme
from tagfix_app.gui.widgets.item_view import ItemView
from tagfix_app.gui.widgets.painting import RIGHT, write

INDENT = 22


class Line(NamedTuple):
    name: str
    remark: str = ""
    figure: str = ""
    depth: int = 0
    warns: bool = False


class TextRows(ItemView):
    def __init__(self, name: str, line_at: Callable[[int], Line]) -> None:
        super().__init__(name, many=True)
        self._line_at = line_at

    def cell_size(self) -> QSize:
        return QSize(self.viewport().width(), self.fontMetrics().height() + 12)

    def describe(self, place: int) -> str:
        return " · ".join(filter(None, self._line_at(place)[:3]))

    def look(self, place: int) -> Line:
        return self._line_at(place)

    def paint_item(self, painter: QPainter, box: QRect, place: int) -> None:
        self.paint_cursor(painter, box, place)
        colors, line = theme.colors(), self._line_at(place)
        box = box.adjusted(10 + INDENT * line.depth, 0, -10, 0)
        box.adjust(0, 0, -write(painter, box, line.figure, colors.muted, RIGHT) - 12, 0)
        box.adjust(write(painter, box, line.name, colors.text) + 12, 0, 0, 0)
        write(painter, box, line.remark, colors.warning if line.warns else colors.muted, scale=0.9)
