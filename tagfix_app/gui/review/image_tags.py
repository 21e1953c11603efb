"""One image's suggestions and tags, as rows."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, QSize
from PySide6.QtGui import QPainter

from tagfix_app.gui import theme, wording
from tagfix_app.gui.review.sheet import Sheet
from tagfix_app.gui.widgets.item_view import ItemView
from tagfix_app.gui.widgets.painting import RIGHT, action_color, outcome_color, view_bars, write


class ImageTags(ItemView):
    def __init__(self) -> None:
        super().__init__("Suggestions and tags of the image")
        self.sheet: Sheet | None = None
        self._views: Sequence[str] = ()

    def show_sheet(self, sheet: Sheet | None, views: Sequence[str], current: int = 0) -> None:
        self.sheet, self._views = sheet, views
        self.empty_text = "No tags, and no suggestions" if sheet else ""
        self.set_count(len(sheet.rows) if sheet else 0, current)

    def cell_size(self) -> QSize:
        return QSize(self.viewport().width(), 2 * self.fontMetrics().height() + 18)

    def describe(self, place: int) -> str:
        return wording.pair_in_full(self.sheet.rows[place]) if self.sheet else ""

    def look(self, place: int) -> object:
        return self.sheet and self.sheet.rows[place].state

    def paint_item(self, painter: QPainter, box: QRect, place: int) -> None:
        assert self.sheet
        self.paint_cursor(painter, box, place)
        colors, pair, height = theme.colors(), self.sheet.rows[place], self.fontMetrics().height()
        line = QRect(box.left() + 10, box.top() + 6, box.width() - 20, height + 2)
        below, suggested = line.translated(0, height + 5), place < self.sheet.suggested
        if suggested and pair.views:
            view_bars(painter, below, self._views, pair.views)
        else:
            doubt = wording.percent(pair.probability) if pair.action == "remove" else ""
            detail = "not suggested" if suggested or pair.action == "add" else "on the image"
            detail += f" · {doubt} likely to be wrong" if doubt else ""
            write(painter, below.translated(0, -4), detail, colors.muted, scale=0.88)
        if outcome := wording.outcome(pair):
            line.adjust(0, 0, -write(painter, line, outcome, outcome_color(pair), RIGHT, bold=True) - 8, 0)
        elif suggested:
            chance = f"{'≠  ' if pair.views_disagree else ''}{wording.percent(pair.probability)}"
            line.adjust(0, 0, -write(painter, line, chance, action_color(pair), RIGHT, bold=True) - 8, 0)
        if suggested:
            verb = "+ Add" if pair.action == "add" else "− Remove"
            line.adjust(write(painter, line, verb, action_color(pair)) + 6, 0, 0, 0)
        write(painter, line, pair.tag, colors.text, bold=True)
