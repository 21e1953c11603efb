"""All the images that fit the query, with the tags of the selected ones beside them."""

from __future__ import annotations

from PySide6.QtGui import QShowEvent

from tagfix.wording import counted
from tagfix_app.gui.editing.images_page import ImagesPage
from tagfix_app.gui.search.search_bar import SearchBar
from tagfix_app.gui.shell.commands import Handlers
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import choice, column, frame, label, row

ORDERS = [
    ("Folder", "folder"),
    ("Name", "name"),
    ("Newest file", "date"),
    ("Fewest tags", "tags"),
    ("Likely errors", "errors"),
]


class BrowsePage(ImagesPage):
    """An edited image keeps its place, even if it no longer fits the query, until the query is renewed."""

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.title, self.order = label(role="title"), choice("Order", ORDERS)
        self.search = SearchBar(controller)
        self.search.changed.connect(lambda: self._list(keep_place=False))
        self.search.confirmed.connect(self.grid.setFocus)
        self._listed_at = -1
        self._shown_at = self.session.version
        heading = row(4, self.title, self.search, label("Sort by", "muted"), self.order, 12, grow=self.search)
        main = frame(column(heading, self.grid, spacing=6, grow=self.grid))
        self.setLayout(column(controller.splitter("browse", (main, None), (self.panel, 290))))
        self.order.activated.connect(lambda: self._list(keep_place=False))

    def handlers(self) -> Handlers:
        return {
            **super().handlers(),
            "next": lambda: self.grid.go_to(self.grid.current + 1),
            "previous": lambda: self.grid.go_to(self.grid.current - 1),
        }

    def rebuild(self) -> None:
        if self._listed_at != self.session.listings:
            self._list(keep_place=False)
        self.restate()

    def restate(self) -> None:
        self._shown_at = self.session.version
        super().restate()

    def showEvent(self, event: QShowEvent) -> None:
        changed_elsewhere = self._shown_at != self.session.version
        super().showEvent(event)
        if changed_elsewhere:
            self._list(keep_place=True)

    def _list(self, keep_place: bool) -> None:
        grid, where = self.grid, self.session.filters.where
        images = self.controller.project.images(where=where, order=self.order.currentData())
        if (found := self.search.found) is not None:
            images = found.among(images)
        self.order.setEnabled(found is None)
        place = images.place_of(grid.path_at(grid.current)) if keep_place and grid.count else 0
        self._listed_at = self.session.listings
        self.title.setText(counted(len(images), "image"))
        grid.empty_text = "No image fits the query."
        grid.show_images(
            images, grid.current if place is None else place, grid.verticalScrollBar().value() * keep_place
        )
