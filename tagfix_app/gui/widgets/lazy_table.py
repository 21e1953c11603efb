"""A read-only table over a sequence of any length."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QHeaderView, QTableView

from tagfix_app.gui.widgets.basics import tooltip

Index = QModelIndex | QPersistentModelIndex
Cells = Callable[[int], Sequence[str]]
TOP = QModelIndex()
Role = Qt.ItemDataRole


class TextModel(QAbstractTableModel):
    def __init__(self, headers: Sequence[str], parent: QObject) -> None:
        super().__init__(parent)
        self._headers = headers
        self._count = 0
        self._cells: Cells = lambda _: ()

    def show_rows(self, count: int, cells: Cells) -> None:
        self.beginResetModel()
        self._count, self._cells = count, lru_cache(200)(cells)
        self.endResetModel()

    def rowCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else self._count

    def columnCount(self, parent: Index = TOP) -> int:
        return len(self._headers)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role not in (Role.DisplayRole, Role.ToolTipRole):
            return None
        text = self._cells(index.row())[index.column()]
        return text if role == Role.DisplayRole else text and tooltip(text)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        shown = role == Role.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self._headers[section] if shown else None


class Table(QTableView):
    def __init__(self, name: str, widths: dict[str, int]) -> None:
        """Each column's header and its width in letters; 0 for a share of what is left."""
        super().__init__()
        self._model = TextModel(list(widths), self)
        self.setModel(self._model)
        self.setAccessibleName(name)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setHighlightSections(False)
        # Else Qt asks about every selected row whenever it paints the header.
        header.setSectionsClickable(False)
        for section, letters in enumerate(widths.values()):
            if letters:
                header.resizeSection(section, letters * self.fontMetrics().horizontalAdvance("0") + 12)
            else:
                header.setSectionResizeMode(section, QHeaderView.ResizeMode.Stretch)

    def show_rows(self, count: int, cells: Cells) -> None:
        self._model.show_rows(count, cells)

    def selected_rows(self) -> list[int]:
        selection = self.selectionModel().selection()
        spans = map(selection.at, range(selection.count()))
        return sorted({row for span in spans for row in range(span.top(), span.bottom() + 1)})
