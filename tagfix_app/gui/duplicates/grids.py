"""The lists of the Duplicates page."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QRect, QSize
from PySide6.QtGui import QPainter

from tagfix_app.gui import theme
from tagfix_app.gui.widgets.cards import PictureGrid
from tagfix_app.gui.widgets.painting import badge, write
from tagfix_app.gui.widgets.thumbnails import Thumbnails


class Card(NamedTuple):
    image: str
    lines: Sequence[str]
    badge: str = ""


class Cards(PictureGrid):
    """Pictures with a few lines each, made when they are looked at."""

    def __init__(
        self, name: str, thumbnails: Thumbnails, card_width: int, lines: int, grid: bool = True
    ) -> None:
        super().__init__(name, thumbnails, card_width, grid)
        self._lines = lines
        self.card: Callable[[int], Card]

    def show_cards(self, count: int, make: Callable[[int], Card], current: int = 0) -> None:
        self.card = lru_cache(500)(make)
        self.set_count(count, current)

    def chosen(self) -> list[str]:
        return [self.path_at(place) for place in self.selection.places()]

    def path_at(self, place: int) -> str:
        return self.card(place).image

    def describe(self, place: int) -> str:
        return "\n".join(filter(None, [*self.card(place).lines, self.card(place).badge]))

    def caption_height(self) -> int:
        return self._lines * self.fontMetrics().height() + 6

    def paint_caption(self, painter: QPainter, box: QRect, picture: QRect, place: int) -> None:
        self._write(painter, box, place)
        if text := self.card(place).badge:
            badge(painter, picture, text, theme.colors().accent)

    def _write(self, painter: QPainter, box: QRect, place: int) -> None:
        colors, height = theme.colors(), self.fontMetrics().height()
        for number, text in enumerate(self.card(place).lines):
            line = QRect(box.left(), box.top() + number * height, box.width(), height + 2)
            write(painter, line, text, colors.muted if number else colors.text)


class CardList(Cards):
    """A row for each card, with its picture on the left."""

    def __init__(self, name: str, thumbnails: Thumbnails, lines: int) -> None:
        super().__init__(name, thumbnails, 0, lines, grid=False)

    def columns(self) -> int:
        return 1

    def cell_size(self) -> QSize:
        return QSize(self.viewport().width(), self.caption_height() + 10)

    def paint_item(self, painter: QPainter, box: QRect, place: int) -> None:
        self.paint_cursor(painter, box, place)
        side = box.height() - 12
        self._thumbnails.paint(painter, QRect(box.left() + 6, box.top() + 6, side, side), self.path_at(place))
        self._write(painter, box.adjusted(side + 14, 7, -4, 0), place)
