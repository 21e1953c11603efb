"""The searchable list of tags, with their counts and their open suggestions."""

from collections.abc import Mapping

from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import QLineEdit, QWidget

from tagfix.wording import counted
from tagfix_app.gui import theme
from tagfix_app.gui.shell.session import Session
from tagfix_app.gui.widgets.basics import choice, column, row
from tagfix_app.gui.widgets.item_view import ItemView
from tagfix_app.gui.widgets.painting import RIGHT, write
from tagfix_app.gui.widgets.tasks import Task
from tagfix_app.gui.wording import tag_in_full

ORDERS = {
    "Errors": lambda tag: (-tag.additions - tag.removals, -tag.count),
    "Count": lambda tag: -tag.count,
    "Name": lambda tag: tag.name.casefold(),
}
ALL_TAGS = "All tags"


class TagRows(ItemView):
    def __init__(self, session: Session) -> None:
        super().__init__("Tags")
        self.names: list[str | None] = []
        """None stands for all the tags."""
        self.errors_left: Mapping[str | None, object] = {}
        """Only where randomly drawn answers back a count."""
        self.empty_text = "No tag has this in its name"
        self._session = session

    def cell_size(self) -> QSize:
        return QSize(self.viewport().width(), 2 * self.fontMetrics().height() + 10)

    def describe(self, place: int) -> str:
        if (tag := self._session.tags.get(self.names[place] or "")) is None:
            return ALL_TAGS
        return f"{tag.name}\n{tag_in_full(tag)}"

    def look(self, place: int) -> tuple[str, int, int]:
        """The line below the name, and how many additions and removals are open."""
        name = self.names[place]
        tags = list(self._session.tags.values()) if name is None else [self._session.tags[name]]
        detail = counted(len(tags), "tag") if name is None else counted(tags[0].count, "image")
        if name in self.errors_left:
            detail = f"{self.errors_left[name]} · {detail}"
        elif name is not None and tags[0].status in ("too few examples", "left out"):
            detail += f" · {tags[0].status}"
        return detail, sum(tag.additions for tag in tags), sum(tag.removals for tag in tags)

    def paint_item(self, painter: QPainter, box: QRect, place: int) -> None:
        self.paint_cursor(painter, box, place)
        colors, name = theme.colors(), self.names[place]
        detail, additions, removals = self.look(place)
        upper = box.adjusted(10, 5, -8, -box.height() // 2)
        write(painter, upper.translated(0, upper.height()), detail, colors.muted, scale=0.88)
        for sign, count, color in [("−", removals, colors.remove), ("+", additions, colors.add)]:
            if count:
                upper.adjust(0, 0, -write(painter, upper, f"{sign}{count:,}", color, RIGHT) - 8, 0)
        write(painter, upper, name or ALL_TAGS, colors.text, bold=place == self.current)


class TagList(QWidget):
    chosen = Signal()
    confirmed = Signal()
    """The reviewer is done choosing."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.tag: str | None = None
        self._before_search: str | None = None
        self.rows = TagRows(session)
        self.search = QLineEdit(placeholderText="Find a tag  ( / )", clearButtonEnabled=True)
        self.search.setAccessibleName("Find a tag")
        self._session = session
        self._order = choice("Order of the tags", [(name, name) for name in ORDERS])
        self._order.setToolTip("The order of the tags")
        self._sorted: list[str] = []
        self._counting = Task(self)
        self.setLayout(column(row(self.search, self._order, spacing=4, grow=self.search), self.rows))
        self.search.textChanged.connect(self._list)
        self.search.returnPressed.connect(self._end_search)
        self._order.activated.connect(self.sort)
        self.rows.activated.connect(self.confirmed)
        self.rows.moved.connect(self._moved)

    def sort(self) -> None:
        """Verdicts change the counts, but only this changes the order."""
        first_time = not self._sorted
        tags = sorted(self._session.tags.values(), key=ORDERS[self._order.currentData()])
        self._sorted = [tag.name for tag in tags]
        if first_time or (self.tag is not None and self.tag not in self._session.tags):
            self.tag = self._sorted[min(max(self.rows.current - 1, 0), len(tags) - 1)] if tags else None
        self._list()
        self._count_errors()

    def update_counts(self) -> None:
        if len(self._sorted) != len(self._session.tags):
            self.sort()
        self.rows.redraw()
        self._count_errors()

    def choose(self, tag: str | None) -> None:
        if tag not in self.rows.names:
            self.search.clear()
        if tag in self.rows.names:
            self.rows.go_to(self.rows.names.index(tag))

    def start_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def step(self, by: int) -> None:
        self.rows.go_to(self.rows.current + by)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The arrows work from the search field too."""
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.rows.keyPressEvent(event)
        else:
            event.ignore()

    def _count_errors(self) -> None:
        def show(counts: Mapping[str | None, object]) -> None:
            self.rows.errors_left = counts
            self.rows.redraw()

        self._counting.start(lambda _: self._session.project.errors_left(), show)

    def _end_search(self) -> None:
        if self.rows.count:
            self.confirmed.emit()
            self.search.clear()

    def _list(self) -> None:
        wanted = self.search.text().strip().casefold()
        found = [name for name in self._sorted if wanted in name.casefold()]
        found.sort(key=lambda name: (name.casefold() != wanted, not name.casefold().startswith(wanted)))
        names: list[str | None] = [*found] if wanted else [None, *found]
        self.rows.names = names
        stay = self.tag in names and not (wanted and self.search.hasFocus())
        self.rows.set_count(len(names), names.index(self.tag) if stay else 0)

    def _moved(self) -> None:
        if not self.rows.count and self.tag != self._before_search:
            self.tag = self._before_search  # A search that finds nothing leads nowhere.
            self.chosen.emit()
        elif self.rows.count and self.rows.names[self.rows.current] != self.tag:
            self.tag = self.rows.names[self.rows.current]
            self.chosen.emit()
        if not self.search.text():
            self._before_search = self.tag
