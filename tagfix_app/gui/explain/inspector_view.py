"""The inspector: what each iteration did to the collection or to one tag, in words, images and plots."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import QGridLayout, QSlider, QStackedLayout, QTabBar, QWidget

from tagfix import Agreement, Flip, IterationFigures, Progress, Project, Suggestion
from tagfix.explain import Effect
from tagfix.store import Iteration
from tagfix.wording import counted
from tagfix_app.gui.explain.gallery import FLIPPED, MOST_FLIPS, SELECTED, Gallery
from tagfix_app.gui.explain.iteration_plots import (
    AgreementCard,
    ErrorsCard,
    FlipsCard,
    HistogramCard,
    NoiseCard,
)
from tagfix_app.gui.explain.scatter import ScatterCard
from tagfix_app.gui.explain.story import Story
from tagfix_app.gui.explain.tag_choice import TagChoice
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import ShortLabel, column, frame, label, row
from tagfix_app.gui.widgets.tasks import Task, describe

NO_ITERATION = "Nothing has been learned yet. Run an iteration, and this page shows how it went."
PAUSE_MS = 60
STORY, PLOTS = range(2)
STRETCHES = {STORY: (5, 6), PLOTS: (5, 3)}
"""The shares of the width that it and the gallery get."""


class Overview(NamedTuple):
    """What stays the same while scrubbing."""

    tags: list[str]
    tag: str | None
    iterations: list[Iteration]
    timeline: list[IterationFigures]
    agreement: list[Agreement]


class Details(NamedTuple):
    pairs: list[Suggestion]
    views: Sequence[str]
    flips: Sequence[Flip]
    effect: Effect


def _overview(project: Project, tag: str | None, progress: Progress) -> Overview:
    tags = [each.name for each in project.tags()]
    tag = tag if tag in tags else None
    timeline = project.inspector.timeline(tag)
    return Overview(
        tags, tag, project.iterations[: len(timeline)], timeline, project.inspector.agreement(tag)
    )


def _details(project: Project, tag: str | None, first: int, second: int, progress: Progress) -> Details:
    flips = project.inspector.flipped(first, second, tag)
    progress.step("Sampling")
    pairs = project.inspector.sample(tag, second, progress=progress)
    return Details(list(pairs), pairs.views, flips[:MOST_FLIPS], project.inspector.effect(first, second, tag))


def _described(iteration: Iteration) -> str:
    parts = [
        datetime.fromisoformat(iteration.time).astimezone().strftime("%Y-%m-%d %H:%M"),
        iteration.settings.method,
        counted(iteration.verdicts, "verdict"),
        *(["started over"] if iteration.step == 1 < iteration.number else []),
        *(["settled"] if iteration.settled else []),
    ]
    return " · ".join(parts)


def _cards(cards: Sequence[tuple[QWidget, int, int, int]], heights: tuple[int, int]) -> QWidget:
    """Each card with its row, its column and how many columns it spans."""
    grid = QGridLayout()
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setSpacing(8)
    for card, down, across, span in cards:
        grid.addWidget(card, down, across, 1, span)
        grid.setColumnStretch(across, 1)
        grid.setRowStretch(down, heights[down])
    return frame(grid)


class InspectorPage(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._project = controller.project
        self._overview = Overview([], None, [], [], [])
        self._overview_task, self._details_task = Task(self), Task(self)
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MS)
        self._pause.timeout.connect(self._load_details)
        self._make_controls()
        self.flips, self.noise, self.histogram = FlipsCard(), NoiseCard(), HistogramCard()
        self.scatter, self.agreement, self.gallery = ScatterCard(), AgreementCard(), Gallery(controller)
        self.story, self.errors = Story(), ErrorsCard()
        self._lay_out()
        for card in (self.flips, self.noise, self.errors):
            card.iteration_clicked.connect(self.timeline.setValue)
        for task in (self._overview_task, self._details_task):
            task.failed.connect(self._show_failure)
        self.scatter.selected.connect(self._show_selection)
        self.gallery.since_changed.connect(self._load_details)
        self.story.moved.connect(lambda: self.timeline.setValue(self.story.current + 1))
        self.story.activated.connect(lambda: self.gallery.grid.setFocus())
        self.refresh()

    @property
    def busy(self) -> bool:
        return self._overview_task.busy or self._details_task.busy or self._pause.isActive()

    def refresh(self) -> None:
        """Take in new iterations, verdicts and tags. A timeline that stood at its end follows it."""
        self._overview_task.start(
            partial(_overview, self._project, self.tag.currentData()), self._show_overview
        )

    def restate(self) -> None:
        """Take in new verdicts, and leave the galleries as they are."""
        if self._overview.iterations:
            self.agreement.show_bins(self._project.inspector.agreement(self._overview.tag))

    def show_since(self, first: int | None) -> None:
        """What has changed in the whole collection since that iteration, or else in the last one."""
        self.tabs.setCurrentIndex(STORY)
        self.gallery.tabs.setCurrentIndex(FLIPPED)
        self.gallery.offer_iterations(first or 0)
        self.gallery.since.setCurrentIndex(0 if first is None else first + 1)
        self.tag.setCurrentIndex(0)
        self.timeline.setValue(self.timeline.maximum())
        self.refresh()

    def shutdown(self) -> None:
        self._pause.stop()
        self._overview_task.shutdown()
        self._details_task.shutdown()

    def _make_controls(self) -> None:
        self.tabs = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
        self.tabs.setAccessibleName("Story or plots")
        self.tabs.addTab("Story")
        self.tabs.addTab("Plots")
        self.tabs.currentChanged.connect(self._turn)
        self.tag = TagChoice()
        self.tag.currentIndexChanged.connect(self.refresh)
        self.timeline = QSlider(Qt.Orientation.Horizontal)
        self.timeline.setRange(1, 1)
        self.timeline.setAccessibleName("Iteration")
        self.timeline.valueChanged.connect(self._show_iteration)
        self._position, self._about = label(role="heading"), ShortLabel(role="muted")
        self.failure = label(role="warning", wrap=True)
        self.failure.hide()
        self.message = label("Loading…", "muted", wrap=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)

    def _lay_out(self) -> None:
        story = frame(column(self.story, margin=8), "card")
        self._left = QStackedLayout()
        self._left.addWidget(
            _cards([(story, 0, 0, 2), (self.errors, 1, 0, 1), (self.noise, 1, 1, 1)], (1, 1))
        )
        upper = [
            (card, 0, place, 1) for place, card in enumerate((self.flips, self.histogram, self.agreement))
        ]
        self._left.addWidget(_cards([*upper, (self.scatter, 1, 0, 3)], (2, 3)))
        self._body = row(self._left, self.gallery)
        self._turn(STORY)
        self._about.setFixedWidth(330)
        top = row(self.tabs, self.tag, 8, self._position, self.timeline, self._about, grow=self.timeline)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self.message)
        self._pages.addWidget(frame(column(top, self.failure, self._body, grow=self._body)))
        order = [self.tabs, self.tag, self.timeline, self.story, self.scatter.up, self.scatter.across]
        order += [
            self.scatter,
            self.gallery.tabs,
            self.gallery.since,
            self.gallery.flipped,
            self.gallery.selected,
        ]
        for earlier, later in pairwise(order):
            self.setTabOrder(earlier, later)

    def _turn(self, tab: int) -> None:
        self._left.setCurrentIndex(tab)
        for place, stretch in enumerate(STRETCHES[tab]):
            self._body.setStretch(place, stretch)

    def _show_overview(self, overview: Overview) -> None:
        self._overview = overview
        count = len(overview.iterations)
        self.message.setText(NO_ITERATION)
        self._pages.setCurrentIndex(1 if count else 0)
        with QSignalBlocker(self.tag), QSignalBlocker(self.timeline):
            self.tag.offer(overview.tags)
            follows = self.timeline.value() == self.timeline.maximum()
            self.timeline.setMaximum(max(count, 1))
            if follows:
                self.timeline.setValue(count)
            self.story.show_timeline(overview.timeline, self.timeline.value())
        if count:
            self._position.setMinimumWidth(
                self._position.fontMetrics().horizontalAdvance(f"Iteration {count}0 of {count}")
            )
            self.gallery.offer_iterations(count)
            self.agreement.show_bins(overview.agreement)
            self._show_iteration()

    def _show_iteration(self) -> None:
        overview, current = self._overview, self.timeline.value()
        self._position.setText(f"Iteration {current} of {len(overview.iterations)}")
        self._about.setText(_described(overview.iterations[current - 1]))
        self.story.go_to(current - 1)
        for card in (self.flips, self.errors, self.noise, self.histogram):
            card.show_figures(overview.timeline, current)
        self._details_task.drop()
        self._pause.start()

    def _load_details(self) -> None:
        current, first = self.timeline.value(), self.gallery.since.currentData()
        if first is None:
            effect = self._overview.timeline[current - 1].effect
            first = effect.first if effect else 0
        work = partial(_details, self._project, self._overview.tag, first, current)
        self._details_task.start(work, self._show_details)

    def _show_details(self, details: Details) -> None:
        self.failure.hide()
        self.scatter.show_pairs(details.pairs, details.views)
        self.gallery.show_flips(details.flips, details.effect)

    def _show_selection(self, by_user: bool) -> None:
        self.gallery.show_selection(self.scatter.selection, self.scatter.box is not None)
        if by_user:
            self.gallery.tabs.setCurrentIndex(SELECTED)

    def _show_failure(self, error: Exception) -> None:
        self.scatter.show_pairs([], [])
        self.gallery.show_flips([], None)
        for place in (self.message, self.failure):
            place.setText(describe(error))
        self.failure.show()
