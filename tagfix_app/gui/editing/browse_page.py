"""All the images that fit the query, with the tags of the selected ones beside them."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QShowEvent

from tagfix.wording import counted
from tagfix_app.gui.editing.picked import Picked
from tagfix_app.gui.editing.picked_tags import ON_A_TAG, PickedTags
from tagfix_app.gui.editing.replace_text_dialog import ReplaceText
from tagfix_app.gui.search.search_bar import SearchBar
from tagfix_app.gui.shell.commands import Handlers
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import choice, column, frame, label, row
from tagfix_app.gui.widgets.image_grid import ImageGrid
from tagfix_app.gui.widgets.page import Page

if TYPE_CHECKING:
    from tagfix.editing import Images


ORDERS = [
    ("Folder", "folder"),
    ("Name", "name"),
    ("Newest file", "date"),
    ("Fewest tags", "tags"),
    ("Likely errors", "errors"),
]
ON_IMAGES = (
    "add_tag",
    "copy_tags",
    "paste_tags",
    "caption",
    "replace_text",
    "exclude",
    "search_like",
    "teach_these",
)


class BrowsePage(Page):
    """An edited image keeps its place, even if it no longer fits the query, until the query is renewed."""

    queries = True

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.grid, self.panel = ImageGrid(controller), PickedTags(controller)
        self.title, self.order = label(role="title"), choice("Order", ORDERS)
        self.search = SearchBar(controller)
        self.search.changed.connect(lambda: self._list(keep_place=False))
        self.search.confirmed.connect(self.grid.setFocus)
        self._listed_at = -1
        self._shown_at = self.session.version
        heading = row(4, self.title, self.search, label("Sort by", "muted"), self.order, 12, grow=self.search)
        main = frame(column(heading, self.grid, spacing=6, grow=self.grid))
        self.setLayout(column(controller.splitter("browse", (main, None), (self.panel, 290))))
        self.home = self.grid
        controller.offer_menu(self.grid, ON_IMAGES)
        self.order.activated.connect(lambda: self._list(keep_place=False))
        self.grid.moved.connect(self._show_selection)
        self.grid.activated.connect(
            lambda: controller.image_chosen.emit(self.grid.path_at(self.grid.current))
        )

    def handlers(self) -> Handlers:
        handlers: dict[str, Callable[[], object]] = {
            **self.grid.handlers(),
            **self.panel.handlers(),
            "next": lambda: self.grid.go_to(self.grid.current + 1),
            "previous": lambda: self.grid.go_to(self.grid.current - 1),
        }
        if picked := self.panel.picked:
            handlers["exclude"] = partial(self._exclude, picked.images)
            handlers["search_like"] = lambda: self.search.find_like(picked.images.paths())
            handlers["teach_these"] = lambda: self.controller.show_page("new_tag").start_from(picked.images)
            handlers["replace_text"] = lambda: ReplaceText(self.controller, picked.images).open()
        return handlers

    def takes_key(self, command: str) -> bool:
        return self.panel.rows.hasFocus() or (command not in ON_A_TAG and self.grid.hasFocus())

    def rebuild(self) -> None:
        if self._listed_at != self.session.listings:
            self._list(keep_place=False)
        self.restate()

    def restate(self) -> None:
        self._shown_at = self.session.version
        self.panel.new_tags.offer(self.session.commonest_tags())
        self.grid.restate()
        self._show_selection()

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

    def _show_selection(self) -> None:
        grid = self.grid
        places = grid.selection.places()
        seen = places if len(places) == 1 else [place for place in grid.seen if place in grid.selection]
        images = grid.images.take(places)
        self.panel.show_picked(
            Picked(self.session, images, list(map(grid.path_at, seen))) if places else None
        )

    def _exclude(self, images: Images) -> None:
        project = self.controller.project
        change = project.include if all(image.excluded for image in images) else project.exclude
        self.controller.change(lambda: change(images.paths()), len(images))
