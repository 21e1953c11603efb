"""Grids of thumbnails."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, QSize
from PySide6.QtGui import QPainter, QPen, QResizeEvent

from tagfix_app.gui import theme
from tagfix_app.gui.parts.item_view import ItemView
from tagfix_app.gui.parts.painting import RIGHT, action_color, badge, outcome_color, view_bars, write
from tagfix_app.gui.parts.thumbnails import Thumbnails
from tagfix_app.gui.parts.viewer import Viewer
from tagfix_app.gui.state import wording
from tagfix_app.gui.state.queue import UNDECIDED, Queue

GAP = 4
PADDING = 5
PICTURE_SHAPE = 0.82
DECIDED_OPACITY = 0.4


class PictureGrid(ItemView):
    """Cards that share the width, each a picture above a caption. A subclass gives `path_at`."""

    def __init__(self, name: str, thumbnails: Thumbnails, card_width: int, grid: bool = True) -> None:
        super().__init__(name, grid)
        self.card_width = card_width
        self._thumbnails = thumbnails
        self._paths_on_screen: set[str] = set()
        thumbnails.loaded.connect(self._show_loaded)

    def path_at(self, place: int) -> str:
        raise NotImplementedError

    def caption_height(self) -> int:
        return 0

    def paint_caption(self, painter: QPainter, box: QRect, picture: QRect, place: int) -> None:
        pass

    def is_faded(self, place: int) -> bool:
        return False

    def describe(self, place: int) -> str:
        return self.path_at(place)

    def columns(self) -> int:
        return max(1, self.viewport().width() // self.card_width)

    def cell_size(self) -> QSize:
        width = max(self.viewport().width() // self.columns(), 40)
        return QSize(width, round(width * PICTURE_SHAPE) + self.caption_height())

    def paint_item(self, painter: QPainter, box: QRect, place: int) -> None:
        colors, card = theme.colors(), box.adjusted(GAP, GAP, -GAP, -GAP)
        selected, width = place in self.selection, 3 if place == self.current and self.hasFocus() else 1
        painter.setPen(QPen(colors.accent if selected or width > 1 else colors.line, width))
        painter.setBrush(colors.selection if selected else colors.panel)
        painter.drawRoundedRect(card.toRectF().adjusted(0.5, 0.5, -0.5, -0.5), 7, 7)
        inside = card.adjusted(PADDING, PADDING, -PADDING, -PADDING)
        picture = inside.adjusted(0, 0, 0, -self.caption_height())
        painter.setOpacity(DECIDED_OPACITY if self.is_faded(place) else 1)
        self._thumbnails.paint(painter, picture, self.path_at(place))
        painter.setOpacity(1)
        self.paint_caption(painter, inside.adjusted(2, picture.height() + 2, -2, 0), picture, place)

    def look(self, place: int) -> object:
        path = self.path_at(place)
        return self._thumbnails.get(path) is None, self._thumbnails.problem(path)

    def came_on_screen(self, places: range) -> None:
        self._paths_on_screen = {self.path_at(place) for place in places}
        for place in range(places.stop, min(self.count, places.stop + len(places))):
            self._thumbnails.prefetch(self.path_at(place))

    def _show_loaded(self, path: str) -> None:
        if path in self._paths_on_screen:
            self.redraw()


class SuggestionGrid(PictureGrid):
    def __init__(self, thumbnails: Thumbnails, card_width: int, queue: Queue) -> None:
        super().__init__("Suggestions", thumbnails, card_width)
        self.queue = queue
        self._views: Sequence[str] = ()
        self._name_tags = False
        self.preview = Viewer(thumbnails, self)
        """Covers the grid while it is shown. The keys go on working."""
        self.preview.hide()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.preview.setGeometry(self.rect())

    def show_queue(self, queue: Queue, views: Sequence[str], name_tags: bool) -> None:
        self.queue, self._views, self._name_tags = queue, views, name_tags
        self.set_count(len(queue))

    def path_at(self, place: int) -> str:
        return self.queue.path_at(place)

    def describe(self, place: int) -> str:
        return wording.pair_in_full(self.queue[place])

    def caption_height(self) -> int:
        return self.fontMetrics().height() * (2 if self._views else 1) + 8

    def is_faded(self, place: int) -> bool:
        return self.queue[place].state not in UNDECIDED

    def look(self, place: int) -> object:
        return super().look(place), self.queue[place].state

    def came_on_screen(self, places: range) -> None:
        super().came_on_screen(places)
        self.queue.seen.update(places)

    def paint_caption(self, painter: QPainter, box: QRect, picture: QRect, place: int) -> None:
        colors, pair, height = theme.colors(), self.queue[place], self.fontMetrics().height()
        line = QRect(box.left(), box.top(), box.width(), height + 4)
        if chance := wording.signed_chance(pair):
            line.adjust(write(painter, line, chance, action_color(pair), bold=True) + 6, 0, 0, 0)
        if pair.views and pair.views_disagree:
            line.adjust(0, 0, -write(painter, line, "≠", colors.warning, RIGHT, bold=True) - 4, 0)
        if self._name_tags:
            write(painter, line, pair.tag, colors.text, bold=True)
        else:
            write(painter, line, pair.image.rpartition("/")[2], colors.muted, scale=0.9)
        if pair.views:
            view_bars(painter, box.adjusted(0, height + 5, 0, 2), self._views, pair.views)
        if outcome := wording.outcome(pair):
            badge(painter, picture, outcome, outcome_color(pair))
