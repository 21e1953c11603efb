"""What the pages share that show a grid of images, with the tags of the selected ones beside it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from tagfix_app.gui.editing.picked import Picked
from tagfix_app.gui.editing.picked_tags import ON_A_TAG, PickedTags
from tagfix_app.gui.editing.replace_text_dialog import ReplaceText
from tagfix_app.gui.shell.commands import Handlers
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.image_grid import ImageGrid
from tagfix_app.gui.widgets.page import Page

if TYPE_CHECKING:
    from tagfix.editing import Images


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


class ImagesPage(Page):
    """A subclass lays out `grid` and `panel`, and fills the grid."""

    queries = True

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.grid, self.panel = ImageGrid(controller), PickedTags(controller)
        self.home = self.grid
        controller.offer_menu(self.grid, ON_IMAGES)
        self.grid.moved.connect(self.show_selection)
        self.grid.activated.connect(
            lambda: controller.image_chosen.emit(self.grid.path_at(self.grid.current))
        )

    def handlers(self) -> Handlers:
        handlers: dict[str, Callable[[], object]] = {**self.grid.handlers(), **self.panel.handlers()}
        if picked := self.panel.picked:
            show_page = self.controller.show_page
            handlers["exclude"] = partial(self._exclude, picked.images)
            handlers["search_like"] = lambda: show_page("browse").search.find_like(picked.images.paths())
            handlers["teach_these"] = lambda: show_page("new_tag").start_from(picked.images)
            handlers["replace_text"] = lambda: ReplaceText(self.controller, picked.images).open()
        return handlers

    def takes_key(self, command: str) -> bool:
        return self.panel.rows.hasFocus() or (command not in ON_A_TAG and self.grid.hasFocus())

    def restate(self) -> None:
        self.panel.new_tags.offer(self.session.commonest_tags())
        self.grid.restate()
        self.show_selection()

    def show_selection(self) -> None:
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
