"""The collection laid out by likeness, beside the images that are chosen on it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QEvent, Qt

from tagfix.wording import counted
from tagfix_app.gui import wording
from tagfix_app.gui.editing.images_page import ImagesPage
from tagfix_app.gui.likeness import coloring
from tagfix_app.gui.likeness.map_view import MapView
from tagfix_app.gui.shell.commands import Handlers, key_of
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import button, choice, column, frame, label, row
from tagfix_app.gui.widgets.task_progress import TaskProgress
from tagfix_app.gui.widgets.tasks import Task, describe

if TYPE_CHECKING:
    from tagfix import Progress
    from tagfix.likeness import CollectionMap

COLORINGS = {"Group": coloring.by_group, "Doubt": coloring.by_doubt, "Split": coloring.by_split}
LONGEST_UNASKED_SECONDS = 5
CARD_WIDTH = 105
HINT = "Click a group or draw around points. The wheel zooms, the right button pans."


class MapPage(ImagesPage):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.map: CollectionMap | None = None
        self.view, self.legend = MapView(controller.thumbnails), label(role="muted", wrap=True)
        self.legend.setTextFormat(Qt.TextFormat.RichText)
        self.colors, self.title = choice("Colour by", []), label(role="heading")
        self.colors.setSizeAdjustPolicy(self.colors.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.encode = button("Make the map", partial(self._load, asked=True), "primary")
        self.encode.hide()
        self.select_all = button("Select all", self._select_all)
        self.grid.card_width = CARD_WIDTH
        self.grid.empty_text = f"{HINT} {key_of('next')} goes from group to group."
        self._group = self._listed_at = -1
        self._offered: set[str] | None = None
        self._chosen = self._matching = np.zeros(0, bool)
        self._loading, self._coloring = Task(self), Task(self)
        self._loading.failed.connect(lambda error: self._say(wording.sentence(describe(error))))
        self._coloring.failed.connect(lambda error: controller.warned.emit(describe(error)))
        heading = row(label("Colour by", "muted"), self.colors, self.encode, grow=self.colors)
        left = column(heading, self.view, TaskProgress(self._loading), self.legend, spacing=6, grow=self.view)
        middle = column(row(4, self.title, None, self.select_all), self.grid, spacing=6, grow=self.grid)
        parts = (frame(left), None), (frame(middle), 340), (self.panel, 260)
        self.setLayout(column(controller.splitter("map", *parts)))
        self.colors.activated.connect(self._recolor)
        self.view.clicked.connect(self._choose_group_of)
        self.view.lassoed.connect(self._choose)

    def handlers(self) -> Handlers:
        handlers = dict(super().handlers())
        if self.map:
            handlers |= {"next": partial(self._step, 1), "previous": partial(self._step, -1)}
        return handlers | dict(self.view.handlers() if self.view.hasFocus() else {})

    def rebuild(self) -> None:
        if not (self._loading.busy and self.map is None):
            self._load(asked=False)
        self.restate()

    def restate(self) -> None:
        super().restate()
        if self._offered != self.session.tags.keys():
            self._offer_colorings()
        self._recolor()

    def _offer_colorings(self) -> None:
        wanted, self._offered = self.colors.currentData() or "Group", set(self.session.tags)
        self.colors.clear()
        for name in COLORINGS:
            if name != "Split" or self.controller.project.splits:
                self.colors.addItem(name, name)
        for tag in self.session.tags:
            self.colors.addItem(tag, f"\n{tag}")  # No tag has a line end, so none is mistaken for the above.
        self.colors.setCurrentIndex(max(self.colors.findData(wanted), 0))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.isVisible():
            self._recolor()

    def _load(self, asked: bool) -> None:
        project, where = self.controller.project, self.session.filters.where

        def load(progress: Progress) -> tuple[CollectionMap, np.ndarray] | float:
            if not asked and (seconds := project.estimate_seconds()) > LONGEST_UNASKED_SECONDS:
                return seconds
            made = project.map(progress=progress)
            return made, made.matching(where)

        self.encode.hide()
        self._say("Laying out the map…")
        self._loading.start(load, self._show_map)

    def _show_map(self, loaded: tuple[CollectionMap, np.ndarray] | float) -> None:
        if not isinstance(loaded, tuple):
            self._say(
                f"tagfix has to look at the images first, which takes {wording.duration(loaded)}, once."
            )
            self.encode.show()
            return
        before, (self.map, self._matching) = self.map, loaded
        if before is None or not np.array_equal(before.positions, self.map.positions):
            self.view.show_points(self.map.positions, self.map.images.paths().__getitem__)
            self._choose(np.zeros(len(self._matching), bool), adds=False)
        elif self._listed_at != self.session.listings:
            self._choose(self._chosen, adds=False)
        self._listed_at = self.session.listings
        self._say("No image fits the query.")
        self._recolor()

    def _say(self, text: str) -> None:
        self.view.empty_text = text
        self.view.update()

    def _recolor(self) -> None:
        if not (shown := self.map):
            return
        name, matching = self.colors.currentData(), self._matching
        make: Callable[[CollectionMap], coloring.Coloring]
        make = COLORINGS.get(name) or partial(coloring.by_tag, tag=name[1:])

        def show(made: coloring.Coloring) -> None:
            rows = np.flatnonzero(matching)
            rows = rows[np.argsort(made.kinds[rows], kind="stable")]
            self.view.color(
                rows, np.array([color.rgb() for color in made.colors], np.uint32)[made.kinds[rows]]
            )
            self.legend.setText(made.legend or HINT)

        self._coloring.start(lambda _: make(shown), show)

    def _choose_group_of(self, point: int, adds: bool) -> None:
        assert self.map
        self._group = int(self.map.groups[point])
        self._choose(self.map.groups == self._group, adds)

    def _step(self, by: int) -> None:
        assert self.map
        if len(groups := np.unique(self.map.groups[self._matching])):
            later = groups[groups * by > self._group * by]
            self._group = int((later if len(later) else groups)[0 if by > 0 else -1])
            self._choose(self.map.groups == self._group, adds=False)

    def _choose(self, points: np.ndarray, adds: bool) -> None:
        """They are all selected, so that one answer reaches the whole kind of picture."""
        assert self.map
        self._chosen = (points | self._chosen if adds else points) & self._matching
        self.view.select(self._chosen)
        self.grid.show_images(self.map.images.take(np.flatnonzero(self._chosen).tolist()))
        self.title.setText(counted(self.grid.count, "image"))
        self.select_all.setEnabled(bool(self.grid.count))
        if self.grid.count:
            self._select_all()

    def _select_all(self) -> None:
        self.grid.selection.select(range(self.grid.count))
        self.grid.redraw()
        self.grid.setFocus()
        self.grid.seen.update(self.grid.on_screen())
        self.show_selection()
