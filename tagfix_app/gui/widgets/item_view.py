"""A grid or a list of equal cells that paints only those on screen.

Qt's own item views call into Python for every row when they lay out, and for every role of every cell
when they paint. That takes seconds with 100,000 rows, and each call waits for the GIL during an iteration.
"""

from bisect import bisect_left
from collections.abc import Callable

from PySide6.QtCore import QEvent, QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from tagfix_app.gui import theme
from tagfix_app.gui.widgets.basics import tooltip
from tagfix_app.gui.widgets.painting import write
from tagfix_app.gui.widgets.selection import Selection

Key = Qt.Key
Modifier = Qt.KeyboardModifier
DIVIDER_HEIGHT = 30


class ItemView(QAbstractScrollArea):
    """A subclass gives `cell_size`, `paint_item`, `look` and `describe`."""

    moved = Signal()
    """The cursor or the selection."""
    activated = Signal()
    clicked = Signal()

    def __init__(self, name: str, grid: bool = False, many: bool = False) -> None:
        """A grid has several columns and selects many. A list has one, and selects `many` or one."""
        super().__init__()
        self.selection = Selection()
        self.empty_text = self.divider_text = ""
        self.divider: int | None = None
        """The place of the first cell below a dividing line. End and Select All stop at that line."""
        self._grid, self._many = grid, grid or many
        self._cells: dict[int, tuple[object, QPixmap]] = {}
        self._last_shown = range(0)
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.viewport().setAutoFillBackground(False)

    def cell_size(self) -> QSize:
        raise NotImplementedError

    def paint_item(self, painter: QPainter, box: QRect, place: int) -> None:
        raise NotImplementedError

    def describe(self, place: int) -> str:
        raise NotImplementedError

    def look(self, place: int) -> object:
        """Whatever decides how the cell looks. It is drawn again only when this changes."""
        raise NotImplementedError

    def came_on_screen(self, places: range) -> None:
        pass

    def ground(self) -> QColor:
        return theme.colors().window

    @property
    def count(self) -> int:
        return self.selection.count

    @property
    def current(self) -> int:
        return self.selection.current

    def columns(self) -> int:
        return 1

    def set_count(self, count: int, current: int = 0, scrolled: int = 0) -> None:
        self.selection, self._cells, self._last_shown = Selection(count), {}, range(0)
        self.selection.move(current)
        self.verticalScrollBar().setValue(scrolled)
        self.lay_out()
        self._tell()

    def go_to(self, place: int, extend: bool = False) -> None:
        self.selection.move(place, extend)
        self._scroll_to_cursor()
        self._tell()

    def bring_cursor_to_top(self) -> None:
        bar = self.verticalScrollBar()
        bar.setValue(bar.value() + self.box_of(self.current).top())
        self._scroll_to_cursor()

    def redraw(self) -> None:
        self.viewport().update()

    def lay_out(self, follow_cursor: bool = True) -> None:
        height, bar = self.cell_size().height(), self.verticalScrollBar()
        bottom = self.box_of(self.count - 1).top() + bar.value() + height
        bar.setRange(0, max(0, bottom - self.viewport().height()))
        bar.setEnabled(bar.maximum() > 0)
        bar.setPageStep(self.viewport().height())
        bar.setSingleStep(min(height, 40))
        if follow_cursor:
            self._scroll_to_cursor()
        self.redraw()

    def box_of(self, place: int) -> QRect:
        return QRect(QPoint(*self._locator()(place)), self.cell_size())

    def on_screen(self) -> range:
        corner, places = self._locator(), range(self.count)
        edges = 1 - self.cell_size().height(), self.viewport().height()
        return range(*(bisect_left(places, edge, key=lambda place: corner(place)[1]) for edge in edges))

    def paint_cursor(self, painter: QPainter, box: QRect, place: int) -> None:
        """The ground of a row in a list."""
        if place in self.selection:
            painter.setPen(theme.colors().accent if self.hasFocus() else Qt.PenStyle.NoPen)
            painter.setBrush(theme.colors().selection)
            painter.drawRoundedRect(box.toRectF().adjusted(0.5, 1.5, -0.5, -1.5), 6, 6)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            if not self.count:
                painter.setPen(theme.colors().muted)
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.viewport().rect().adjusted(16, 0, -16, -40), flags, self.empty_text)
            places, size = self.on_screen(), self.cell_size()
            shared = size.width(), size.height(), self.devicePixelRatio(), id(theme.colors())
            self._cells = {place: self._cells[place] for place in places if place in self._cells}
            corner = self._locator()
            for place in places:
                cursor = place in self.selection, place == self.current and (True, self.hasFocus())
                look = shared, cursor, self.look(place)
                if place not in self._cells or self._cells[place][0] != look:
                    self._cells[place] = look, self._draw_cell(place, size)
                painter.drawPixmap(*corner(place), self._cells[place][1])
            if self.divider is not None and self.divider < self.count:
                self._paint_divider(painter, corner(self.divider)[1] - DIVIDER_HEIGHT)
        if places != self._last_shown:
            self._last_shown = places
            self.came_on_screen(places)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.lay_out()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        columns = self.columns()
        page = max(1, self.viewport().height() // self.cell_size().height()) * columns
        steps = {Key.Key_Up: -columns, Key.Key_Down: columns, Key.Key_PageUp: -page, Key.Key_PageDown: page}
        section = self._section()
        end = section[-1] if section and self.current < section[-1] else self.count
        steps |= {Key.Key_Home: -self.count, Key.Key_End: end - self.current}
        if self._grid:
            steps |= {Key.Key_Left: -1, Key.Key_Right: 1}
        key, extend = Key(event.key()), bool(event.modifiers() & Modifier.ShiftModifier)
        if key in steps and (self._many or not extend):
            self.go_to(self.current + steps[key], extend)
        elif self._many and event.matches(QKeySequence.StandardKey.SelectAll):
            self.selection.select(section)
            self._tell()
        elif key in (Key.Key_Return, Key.Key_Enter) and self.count:
            self.activated.emit()
        else:
            event.ignore()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        place, held = self.place_at(event.position().toPoint()), event.modifiers()
        if place is None or (event.button() == Qt.MouseButton.RightButton and place in self.selection):
            return
        if self._many and held & Modifier.ControlModifier:
            self.selection.toggle(place)
        else:
            self.selection.move(place, self._many and bool(held & Modifier.ShiftModifier))
        self._tell()
        if event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.place_at(event.position().toPoint()) is not None:
            self.activated.emit()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (place := self.place_at(event.pos())) is not None:
            QToolTip.showText(event.globalPos(), tooltip(self.describe(place)), self, self.box_of(place))
            return True
        return super().viewportEvent(event)

    def _locator(self) -> Callable[[int], tuple[int, int]]:
        """Gives a cell's top left corner in the viewport. A new row starts below the divider."""
        size, columns, top = self.cell_size(), self.columns(), self.verticalScrollBar().value()
        width, height, divider = size.width(), size.height(), self.divider

        def corner(place: int) -> tuple[int, int]:
            gap = 0
            if divider is not None and place >= divider:
                place, gap = place + -divider % columns, DIVIDER_HEIGHT
            return place % columns * width, place // columns * height + gap - top

        return corner

    def _section(self) -> range:
        """The places on the cursor's side of the divider."""
        divider = self.divider or 0
        return range(divider) if self.current < divider else range(divider, self.count)

    def _paint_divider(self, painter: QPainter, top: int) -> None:
        band = QRect(6, top, self.viewport().width() - 12, DIVIDER_HEIGHT)
        width = write(painter, band, self.divider_text, theme.colors().muted, bold=True)
        painter.fillRect(band.left() + width + 8, band.center().y(), band.width(), 2, theme.colors().line)

    def _draw_cell(self, place: int, size: QSize) -> QPixmap:
        cell = QPixmap(size * self.devicePixelRatio())
        cell.setDevicePixelRatio(self.devicePixelRatio())
        cell.fill(self.ground())
        with QPainter(cell) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(self.font())
            self.paint_item(painter, QRect(QPoint(), size), place)
        return cell

    def place_at(self, point: QPoint) -> int | None:
        return next((place for place in self.on_screen() if self.box_of(place).contains(point)), None)

    def _scroll_to_cursor(self) -> None:
        """With a glimpse of the next row."""
        box, bar, height = self.box_of(self.current), self.verticalScrollBar(), self.viewport().height()
        glimpse = max(0, min(box.height() // 2, height - box.height()))
        top = box.top() - DIVIDER_HEIGHT * (self.current == self.divider)
        bar.setValue(bar.value() + min(top, max(0, box.bottom() + glimpse - height)))

    def _tell(self) -> None:
        self.setAccessibleDescription(self.describe(self.current) if self.count else self.empty_text)
        self.redraw()
        self.moved.emit()
