"""The rows of a checklist, with the reviewer's ticks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QRect, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter

from tagfix_app.gui import theme, wording
from tagfix_app.gui.widgets.item_view import ItemView
from tagfix_app.gui.widgets.painting import CENTRE, RIGHT, write

if TYPE_CHECKING:
    from tagfix.checklist import Checklist

DIGITS = "123456789"
MARKS = {"yes": "✓", "no": "", "unsure": "?"}


class Ticks:
    """One image's checklist as the reviewer has it."""

    def __init__(self, checklist: Checklist) -> None:
        self.checklist = checklist
        self.rows = {row.tag: row for row in checklist.rows}
        self.answers = {row.tag: "yes" if row.ticked else "no" for row in checklist.rows}
        """yes, no or unsure, for each row and then for each typed tag."""
        self.seen: set[str] = set()
        """The rows that have been on screen whole."""

    def answer(self, tag: str, answer: str) -> None:
        """The rows that it bears on follow, in sight of the reviewer, who may set them back."""
        self.answers[tag] = answer
        if answer != "unsure":
            following = self.checklist.following(tag, answer == "yes")
            self.answers |= {other: "yes" if present else "no" for other, present in following.items()}

    def with_answer(self, answer: str) -> list[str]:
        return [tag for tag, own in self.answers.items() if own == answer]

    def change(self, tag: str) -> str:
        """What finishing would do to the tag: add, remove or nothing."""
        tagged = tag in self.rows and self.rows[tag].tagged
        return {("yes", False): "add", ("no", True): "remove"}.get((self.answers[tag], tagged), "")


class TickList(ItemView):
    pointed = Signal(str)
    """The tag under the mouse or, after a key, under the cursor. Empty for none."""

    def __init__(self) -> None:
        super().__init__("Checklist")
        self.ticks: Ticks | None = None
        self.tags: list[str] = []
        self.viewport().setMouseTracking(True)

    def show_ticks(self, ticks: Ticks | None, current: int = 0) -> None:
        self.ticks, self.tags = ticks, list(ticks.answers) if ticks else []
        self.set_count(len(self.tags), current)

    def tick(self, tags: Sequence[str]) -> None:
        """One that has no row gets one."""
        assert self.ticks
        for tag in tags:
            self.ticks.answer(tag, "yes")
        self.ticks.seen.update(tags)
        self.show_ticks(self.ticks, list(self.ticks.answers).index(tags[-1]))

    def answer(self, answer: str) -> None:
        """For the row under the cursor, which moves on."""
        assert self.ticks
        self.ticks.answer(self.tags[self.current], answer)
        self.go_to(self.current + 1)

    def toggle(self, place: int) -> None:
        assert self.ticks
        tag = self.tags[place]
        self.ticks.answer(tag, "no" if self.ticks.answers[tag] == "yes" else "yes")
        self.go_to(place)

    def unseen(self) -> list[int]:
        """The places of the rows that have never been on screen whole."""
        if not self.ticks:
            return []
        shown = self.viewport().rect()
        self.ticks.seen.update(
            self.tags[place] for place in self.on_screen() if shown.contains(self.box_of(place))
        )
        return [place for place, tag in enumerate(self.tags) if tag not in self.ticks.seen]

    def cell_size(self) -> QSize:
        return QSize(self.viewport().width(), self.fontMetrics().height() + 10)

    def describe(self, place: int) -> str:
        tag, answer, change, chance = self.look(place)
        return " · ".join(filter(None, [f"{tag}: {answer}", change, chance and f"{chance} likely"]))

    def look(self, place: int) -> tuple[str, str, str, str]:
        assert self.ticks
        row = self.ticks.rows.get(tag := self.tags[place])
        return (
            tag,
            self.ticks.answers[tag],
            self.ticks.change(tag),
            wording.percent(row.chance) if row else "",
        )

    def paint_item(self, painter: QPainter, box: QRect, place: int) -> None:
        self.paint_cursor(painter, box, place)
        colors, side = theme.colors(), self.fontMetrics().height()
        tag, answer, change, chance = self.look(place)
        write(
            painter,
            QRect(4, 0, side, box.height()),
            DIGITS[place : place + 1],
            colors.muted,
            CENTRE,
            scale=0.85,
        )
        square = QRect(side + 6, (box.height() - side) // 2, side, side)
        ground = {"yes": colors.accent, "no": colors.panel, "unsure": colors.warning}[answer]
        painter.setPen(colors.muted if answer == "no" else ground)
        painter.setBrush(ground)
        painter.drawRoundedRect(square.toRectF().adjusted(0.5, 0.5, -0.5, -0.5), 4, 4)
        write(painter, square, MARKS[answer], colors.on_accent, CENTRE, bold=True)
        line = box.adjusted(square.right() + 8, 0, -8, 0)
        write(painter, line, chance, colors.muted, RIGHT, scale=0.9)
        line.adjust(0, 0, -self.fontMetrics().horizontalAdvance(">99%  "), 0)
        if change:
            words, color = ("+ add", colors.add) if change == "add" else ("− remove", colors.remove)
            line.adjust(0, 0, -write(painter, line, words, color, RIGHT, bold=True, scale=0.9) - 8, 0)
        write(painter, line, tag, colors.text, bold=answer == "yes")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        digit = event.key() - Qt.Key.Key_1
        if event.key() == Qt.Key.Key_Space and self.count:
            self.toggle(self.current)
        elif 0 <= digit < min(len(DIGITS), self.count):
            self.toggle(digit)
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if not event.isAutoRepeat():  # A key that is held down would finish images that nobody saw.
                self.activated.emit()
            return
        else:
            super().keyPressEvent(event)
        if event.isAccepted() and self.count:
            self.pointed.emit(self.tags[self.current])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        place = self.place_at(event.position().toPoint())
        if place is not None and event.button() == Qt.MouseButton.LeftButton:
            self.toggle(place)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        place = self.place_at(event.position().toPoint())
        self.pointed.emit("" if place is None else self.tags[place])

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit("")
