"""Grids of thumbnails."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QEvent, QPoint, QRect, QSize, Qt
from PySide6.QtGui import QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPen, QResizeEvent

import tagfix
from tagfix.wording import counted
from tagfix_app.gui import theme, wording
from tagfix_app.gui.review.queue import UNDECIDED, Queue, answer_given
from tagfix_app.gui.shell.commands import Handlers, key_of
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.shell.preferences import Preferences
from tagfix_app.gui.widgets.hover_picture import HoverPicture
from tagfix_app.gui.widgets.item_view import DIVIDER_HEIGHT, ItemView
from tagfix_app.gui.widgets.painting import (
    CENTRE,
    RIGHT,
    action_color,
    badge,
    fill,
    outcome_color,
    view_bars,
    write,
)
from tagfix_app.gui.widgets.thumbnails import Thumbnails
from tagfix_app.gui.widgets.viewer import Viewer

GAP = 4
PADDING = 5
PICTURE_SHAPE = 0.82
DECIDED_OPACITY = 0.4
CARD_WIDTHS = range(105, 456, 50)
ANSWER_WORDS = {"add": {"yes": "✓ Yes", "no": "✕ No"}, "remove": {"yes": "✓ Keep", "no": "✕ Remove"}}
"""A card's buttons. The first always says that the tag is there."""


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

    def paint_picture(self, painter: QPainter, box: QRect, place: int) -> None:
        self._thumbnails.paint(painter, box, self.path_at(place))

    def paint_caption(self, painter: QPainter, box: QRect, picture: QRect, place: int) -> None:
        pass

    def footer_height(self) -> int:
        """Room below the caption, for buttons."""
        return 0

    def is_faded(self, place: int) -> bool:
        return False

    def describe(self, place: int) -> str:
        return self.path_at(place)

    def columns(self) -> int:
        return max(1, self.viewport().width() // self.card_width)

    def cell_size(self) -> QSize:
        return self._cell_size_with(self.columns())

    def _cell_size_with(self, columns: int) -> QSize:
        width = max(self.viewport().width() // columns, 40)
        return QSize(width, round(width * PICTURE_SHAPE) + self.caption_height() + self.footer_height())

    def paint_item(self, painter: QPainter, box: QRect, place: int) -> None:
        colors, card = theme.colors(), box.adjusted(GAP, GAP, -GAP, -GAP)
        selected, width = place in self.selection, 3 if place == self.current and self.hasFocus() else 1
        painter.setPen(QPen(colors.accent if selected or width > 1 else colors.line, width))
        painter.setBrush(colors.selection if selected else colors.panel)
        painter.drawRoundedRect(card.toRectF().adjusted(0.5, 0.5, -0.5, -0.5), 7, 7)
        inside = card.adjusted(PADDING, PADDING, -PADDING, -PADDING - self.footer_height())
        picture = inside.adjusted(0, 0, 0, -self.caption_height())
        painter.setOpacity(DECIDED_OPACITY if self.is_faded(place) else 1)
        self.paint_picture(painter, picture, place)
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


class PreviewGrid(PictureGrid):
    """A page's main grid. Few cards grow to fill it. Space or a resting mouse enlarges a picture."""

    def __init__(self, name: str, controller: Controller) -> None:
        super().__init__(name, controller.thumbnails, controller.preferences.card_width)
        self._preferences, self._marks = controller.preferences, controller.marks
        self._marks.changed.connect(self.redraw)
        self.preview = Viewer(controller.thumbnails, self, self._marks)
        """Covers the grid while it is shown. The keys go on working."""
        self.preview.hide()
        self.hover, self._hovered = HoverPicture(controller.thumbnails, self._marks, self), QRect()
        self._columns, self._count_at_first = 1, 0
        self.viewport().setMouseTracking(True)
        self.moved.connect(self._show_preview)
        for change in (self.moved, self.verticalScrollBar().valueChanged):
            change.connect(self.hover.hide)

    def columns(self) -> int:
        return self._columns

    def set_count(self, count: int, current: int = 0, scrolled: int = 0) -> None:
        self._count_at_first = count  # Cards that join later do not move those on screen.
        super().set_count(count, current, scrolled)

    def lay_out(self, follow_cursor: bool = True) -> None:
        usual, fewest = super().columns(), max(1, -(-self.viewport().width() // CARD_WIDTHS[-1]))
        self._columns = next(filter(self._all_fit_in, range(fewest, usual)), usual)
        super().lay_out(follow_cursor)

    def _all_fit_in(self, columns: int) -> bool:
        above = min(self.divider or 0, self._count_at_first)
        rows = sum(-(-count // columns) for count in (above, self._count_at_first - above))
        room = self.viewport().height() - DIVIDER_HEIGHT * (self.divider is not None)
        return rows * self._cell_size_with(columns).height() <= room

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (place := self.place_at(event.pos())) is not None:
            card = self.box_of(place)
            self._hovered = card.adjusted(0, 0, 0, -self.caption_height() - self.footer_height() - GAP)
            if self._hovered.contains(event.pos()):
                card.moveTopLeft(self.viewport().mapToGlobal(card.topLeft()))
                self.hover.show_beside(card, self.path_at(place), self.describe(place), self.tag_at(place))
                return True
        elif event.type() in (QEvent.Type.Leave, QEvent.Type.Hide) or (
            isinstance(event, QMouseEvent) and not self._hovered.contains(event.position().toPoint())
        ):
            self.hover.hide()
        return super().viewportEvent(event)

    def headline(self, place: int) -> str:
        """What the enlarged picture says."""
        return ""

    def tag_at(self, place: int) -> str:
        """The one whose place is marked, if any."""
        return ""

    def paint_picture(self, painter: QPainter, box: QRect, place: int) -> None:
        self._marks.paint(painter, box, self.path_at(place), self.tag_at(place), self.card_width)

    def look(self, place: int) -> object:
        return super().look(place), self._marks.look(self.path_at(place), self.tag_at(place), self.card_width)

    def handlers(self) -> Handlers:
        steps = {"zoom_in": CARD_WIDTHS.step, "zoom_out": -CARD_WIDTHS.step, "zoom_fit": None}
        resizing = {name: partial(self._resize_cards, step) for name, step in steps.items()}
        return self.preview.handlers() if self.preview.isVisible() else resizing

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.preview.setGeometry(self.rect())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space or (event.key() == Qt.Key.Key_Escape and self.preview.isVisible()):
            self.preview.setVisible(not self.preview.isVisible())
            self.moved.emit()
        else:
            super().keyPressEvent(event)

    def _show_preview(self) -> None:
        if self.count:
            self.preview.show_image(
                self.path_at(self.current), self.headline(self.current), self.tag_at(self.current)
            )
        else:
            self.preview.hide()

    def _resize_cards(self, by: int | None) -> None:
        width = Preferences.card_width if by is None else self.card_width + by
        self.card_width = self._preferences.card_width = min(max(width, CARD_WIDTHS[0]), CARD_WIDTHS[-1])
        self.lay_out()


class SuggestionGrid(PreviewGrid):
    def __init__(self, controller: Controller) -> None:
        super().__init__("Suggestions", controller)
        self._controller, self.queue = controller, Queue.of(controller.session)
        self._views: Sequence[str] = ()
        self._name_tags = self._lists_tagged = False

    def show_queue(self, queue: Queue, views: Sequence[str], name_tags: bool, tagged: bool = False) -> None:
        """`tagged` says that these are the images of a tag, and no suggestions."""
        self.queue, self._views, self._name_tags, self._lists_tagged = queue, views, name_tags, tagged
        self.divider = queue.divider
        self.set_count(len(queue))

    def go_on_with(self, ranked: tagfix.Suggestions) -> None:
        """What is on screen or selected does not move."""
        self.queue.go_on_with(ranked, max([*self.selection.places()[-1:], *self.on_screen()[-1:]], default=0))
        self.selection.count, self.divider = len(self.queue), self.queue.divider
        self.lay_out(follow_cursor=False)

    def answer(self, answer: str) -> None:
        """Give a verdict on the selection, as its key would."""
        self._controller.asked.emit(answer)

    def buttons_of(self, card: QRect) -> dict[str, QRect]:
        """Where a card's yes and no are."""
        edge, height = GAP + PADDING, self.footer_height() - GAP
        width = (card.width() - 2 * edge - GAP) // 2
        yes = QRect(card.left() + edge, card.bottom() - edge - height + 1, width, height)
        return {"yes": yes, "no": yes.translated(width + GAP, 0)}

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        if event.button() != Qt.MouseButton.LeftButton or not (button := self._button_at(point)):
            super().mousePressEvent(event)
            return
        (place, answer), bar = button, self.verticalScrollBar()
        scrolled = bar.value()
        self.go_to(place)
        if answer != answer_given(self.queue[place]):
            self.answer(answer)
        bar.setValue(scrolled)  # No other card slides under the mouse.

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if not self._button_at(event.position().toPoint()):
            super().mouseDoubleClickEvent(event)

    def _button_at(self, point: QPoint) -> tuple[int, str] | None:
        if (place := self.place_at(point)) is None:
            return None
        buttons = self.buttons_of(self.box_of(place)).items()
        return next(((place, answer) for answer, box in buttons if box.contains(point)), None)

    def footer_height(self) -> int:
        return self.fontMetrics().height() + 6 + GAP

    def paint_item(self, painter: QPainter, box: QRect, place: int) -> None:
        super().paint_item(painter, box, place)
        colors, pair = theme.colors(), self.queue[place]
        for answer, button in self.buttons_of(box).items():
            color, given = colors.add if answer == "yes" else colors.remove, answer == answer_given(pair)
            fill(painter, button, color if given else colors.window, 5)
            words = ANSWER_WORDS[pair.action][answer]
            write(painter, button, words, colors.on_accent if given else color, CENTRE, scale=0.88)

    def headline(self, place: int) -> str:
        return wording.headline(self.queue[place])

    def path_at(self, place: int) -> str:
        return self.queue.path_at(place)

    def tag_at(self, place: int) -> str:
        return self.queue[place].tag

    def describe(self, place: int) -> str:
        copies = self.queue.copies_at(place)
        covered = f"\nA verdict also covers its {counted(copies, 'duplicate')}. {key_of('unfold')} shows them"
        return wording.pair_in_full(self.queue[place]) + covered * bool(copies)

    def caption_height(self) -> int:
        return self.fontMetrics().height() * (2 if self._views else 1) + 8

    def is_faded(self, place: int) -> bool:
        pair = self.queue[place]
        if self._lists_tagged:  # Only the images that have lost the tag.
            return (pair.action, pair.state) in (("remove", "accepted"), ("add", "rejected"), ("add", "open"))
        return pair.state not in UNDECIDED

    def look(self, place: int) -> object:
        pair = self.queue[place]
        return super().look(place), pair.state, f"{pair.probability:.2f}"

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
        foot = picture
        if pair.partner:
            strip = picture.adjusted(0, picture.height() - 2 * height - 4, 0, 0)
            foot = picture.adjusted(0, 0, 0, -strip.height())
            self._paint_replacement(painter, strip, pair)
        if copies := self.queue.copies_at(place):
            corner = foot.adjusted(0, foot.height() - height - 14, 0, 0)
            badge(painter, corner, f"{copies + 1} copies", colors.accent)
        if outcome := wording.outcome(pair):
            badge(painter, picture, outcome, outcome_color(pair))

    def _paint_replacement(self, painter: QPainter, box: QRect, pair: tagfix.Suggestion) -> None:
        colors, (old, new) = theme.colors(), wording.old_and_new(pair)
        line = QRect(box.left() + 2, box.top() + 2, box.width() - 4, self.fontMetrics().height())
        painter.fillRect(box, colors.panel)
        write(painter, line, f"Replace {old}", colors.text)
        write(painter, line.translated(0, line.height()), f"with {new}", colors.text, bold=True)
