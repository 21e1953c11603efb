"""A grid of captioned thumbnails, from which an image can be opened."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QRect, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import QFrame, QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from tagfix_app.gui import theme
from tagfix_app.gui.widgets.basics import tooltip
from tagfix_app.gui.widgets.thumbnails import Thumbnails

Index = QModelIndex | QPersistentModelIndex
GAP = 3


class Picture(NamedTuple):
    image: str
    caption: tuple[str, ...] = ()
    """One line each."""
    detail: str = ""
    """Only in the tooltip, and for screen readers."""


class _Model(QAbstractListModel):
    pictures: Sequence[Picture] = ()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.pictures)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        picture = self.pictures[index.row()]
        text = "\n".join(filter(None, (picture.image, *picture.caption, picture.detail)))
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip(f"{text}\nDouble-click or Enter opens it")
        return text if role == Qt.ItemDataRole.AccessibleTextRole else None


class _Delegate(QStyledItemDelegate):
    def __init__(self, grid: "Pictures", model: _Model, thumbnails: Thumbnails) -> None:
        super().__init__(grid)
        self._model, self._thumbnails = model, thumbnails
        self.cell = QSize(1, 1)

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self.cell

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        picture, colors, metrics = self._model.pictures[index.row()], theme.colors(), option.fontMetrics
        box = option.rect.adjusted(GAP, GAP, -GAP, -GAP - len(picture.caption) * metrics.height())
        painter.save()
        painter.fillRect(box, colors.well)
        self._thumbnails.paint(painter, box, picture.image)
        for place, line in enumerate(picture.caption):
            painter.setPen(colors.muted if place else colors.text)
            room = QRect(
                box.left(), box.bottom() + 2 + place * metrics.height(), box.width(), metrics.height()
            )
            painter.drawText(room, 0, metrics.elidedText(line, Qt.TextElideMode.ElideRight, box.width()))
        if option.state & QStyle.StateFlag.State_HasFocus:
            painter.setPen(QPen(colors.accent, 2))
            painter.drawRect(option.rect.adjusted(1, 1, -1, -1))
        painter.restore()


class Pictures(QListView):
    chosen = Signal(str)

    def __init__(self, name: str, thumbnails: Thumbnails, columns: int, caption_lines: int = 0) -> None:
        super().__init__()
        self._columns, self._caption_lines = columns, caption_lines
        self._model = _Model(self)
        self._delegate = _Delegate(self, self._model, thumbnails)
        self.setAccessibleName(name)
        self.setModel(self._model)
        self.setItemDelegate(self._delegate)
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setUniformItemSizes(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setStyleSheet("QListView { border: none; padding: 0; background: transparent }")
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.doubleClicked.connect(self._choose)
        thumbnails.loaded.connect(self._repaint)

    @property
    def pictures(self) -> Sequence[Picture]:
        return self._model.pictures

    def show_pictures(self, pictures: Sequence[Picture]) -> None:
        self._model.beginResetModel()
        self._model.pictures = pictures
        self._model.endResetModel()
        self.scrollToTop()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentIndex().isValid():
            self._choose(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        scrolls = self.verticalScrollBarPolicy() != Qt.ScrollBarPolicy.ScrollBarAlwaysOff
        # Qt wraps its rows as if the scroll bar were always there.
        room = self.width() - 2 - (self.verticalScrollBar().sizeHint().width() + 4 if scrolls else 0)
        side = max(room // self._columns, 4 * GAP)
        self._delegate.cell = QSize(side, side + self._caption_lines * self.fontMetrics().height())
        self.setGridSize(self._delegate.cell)
        if not scrolls:
            self.setFixedHeight(self._delegate.cell.height())

    def _choose(self, index: QModelIndex) -> None:
        self.chosen.emit(self.pictures[index.row()].image)

    def _repaint(self) -> None:
        self.viewport().update()
