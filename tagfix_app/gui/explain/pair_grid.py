"""A grid of pairs that takes verdicts, for the inspector and the spot check."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import QRect
from PySide6.QtGui import QColor, QPainter

import tagfix
from tagfix_app.gui import theme
from tagfix_app.gui.review.queue import Queue
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.cards import SuggestionGrid
from tagfix_app.gui.widgets.painting import write


class VerdictGrid(SuggestionGrid):
    """Each card may have a note below its tag."""

    def __init__(self, name: str, controller: Controller, card_width: int) -> None:
        super().__init__(controller)
        self.card_width = card_width
        self.setAccessibleName(name)
        self.notes: Sequence[str] = ()
        controller.changed.connect(self.redraw)

    def show_pairs(self, pairs: Sequence[tagfix.Suggestion], notes: Sequence[str] = ()) -> None:
        self.notes = notes
        self.show_queue(Queue.of(self._controller.session, pairs, known=False), (), name_tags=True)

    def answer(self, answer: str, places: Sequence[int] = ()) -> None:
        """On those places that are still open, or else on the selection."""
        chosen = places or self.selection.places()

        def move_on() -> None:
            following = None if answer == "retract" else self.queue.next_open(chosen[-1])
            self.go_to(chosen[-1] if following is None else following)

        if chosen:
            self._controller.review(self.queue.verdicts(chosen, answer, bool(places)), len(chosen), move_on)

    def ground(self) -> QColor:
        return theme.colors().panel if self.notes else super().ground()

    def describe(self, place: int) -> str:
        return "\n".join([super().describe(place), *self.notes[place : place + 1]])

    def caption_height(self) -> int:
        return super().caption_height() + (self.fontMetrics().height() if self.notes else 0)

    def paint_caption(self, painter: QPainter, box: QRect, picture: QRect, place: int) -> None:
        super().paint_caption(painter, box, picture, place)
        if self.notes:
            line = box.adjusted(0, self.fontMetrics().height() + 2, 0, 0)
            write(painter, line, self.notes[place], theme.colors().muted, scale=0.9)
