"""The inspector: a timeline to scrub, and the plots of the collection or of one tag."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtWidgets import QGridLayout, QSlider, QStackedLayout, QWidget

from tagfix import Agreement, Iteration, IterationFigures, Progress, Project, Suggestion
from tagfix_app.gui.inspector.gallery import SELECTED, Gallery, flip_pictures
from tagfix_app.gui.inspector.plots import AgreementCard, FlipsCard, HistogramCard, NoiseCard
from tagfix_app.gui.inspector.scatter import ScatterCard
from tagfix_app.gui.inspector.tag_choice import TagChoice
from tagfix_app.gui.parts.tasks import Task, describe
from tagfix_app.gui.parts.thumbnails import Thumbnails
from tagfix_app.gui.parts.widgets import ShortLabel, column, frame, label, row
from tagfix_app.gui.why.pictures import Picture
from tagfix_app.plurals import counted

NO_ITERATION = "Nothing has been learned yet. Run an iteration, and this page shows how it went."
PAUSE_MS = 60
GALLERY_WIDTH = 350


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
    flips: list[Picture]
    flip_count: int
    between: tuple[int, int]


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
    return Details(list(pairs), pairs.views, flip_pictures(flips), len(flips), (first, second))


def _described(iteration: Iteration) -> str:
    parts = [
        datetime.fromisoformat(iteration.time).astimezone().strftime("%Y-%m-%d %H:%M"),
        iteration.settings.method,
        counted(iteration.verdicts, "verdict"),
        *(["started over"] if iteration.step == 1 < iteration.number else []),
        *(["settled"] if iteration.settled else []),
    ]
    return " · ".join(parts)


class InspectorPage(QWidget):
    image_chosen = Signal(str)

    def __init__(self, project: Project, thumbnails: Thumbnails) -> None:
        super().__init__()
        self._project = project
        self._overview = Overview([], None, [], [], [])
        self._overview_task, self._details_task = Task(self), Task(self)
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MS)
        self._pause.timeout.connect(self._load_details)
        self._make_controls()
        self.flips, self.noise, self.histogram = FlipsCard(), NoiseCard(), HistogramCard()
        self.scatter, self.agreement, self.gallery = ScatterCard(), AgreementCard(), Gallery(thumbnails)
        self._lay_out()
        for card in (self.flips, self.noise):
            card.iteration_clicked.connect(self.timeline.setValue)
        for task in (self._overview_task, self._details_task):
            task.failed.connect(self._show_failure)
        self.scatter.selected.connect(self._show_selection)
        self.gallery.since_changed.connect(self._load_details)
        self.gallery.image_chosen.connect(self.image_chosen)
        self.refresh()

    @property
    def busy(self) -> bool:
        return self._overview_task.busy or self._details_task.busy or self._pause.isActive()

    def refresh(self) -> None:
        """Take in new iterations, verdicts and tags. A timeline that stood at its end follows it."""
        self._overview_task.start(
            partial(_overview, self._project, self.tag.currentData()), self._show_overview
        )

    def shutdown(self) -> None:
        self._pause.stop()
        self._overview_task.shutdown()
        self._details_task.shutdown()

    def _make_controls(self) -> None:
        self.tag = TagChoice()
        self.tag.currentIndexChanged.connect(self.refresh)
        self.timeline = QSlider(Qt.Orientation.Horizontal)
        self.timeline.setRange(1, 1)
        self.timeline.setAccessibleName("Iteration")
        self.timeline.valueChanged.connect(self._show_iteration)
        self._position, self._about = label(role="heading"), ShortLabel(role="muted")
        self._failure = label(role="warning", wrap=True)
        self._failure.hide()
        self.message = label("Loading…", "muted", wrap=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)

    def _lay_out(self) -> None:
        cards = QGridLayout()
        cards.setSpacing(8)
        for place, card in enumerate((self.flips, self.noise, self.histogram)):
            cards.addWidget(card, 0, place)
            cards.setColumnStretch(place, 1)
        cards.addWidget(self.scatter, 1, 0, 1, 2)
        cards.addWidget(self.agreement, 1, 2)
        cards.addWidget(self.gallery, 0, 3, 2, 1)
        cards.setRowStretch(0, 2)
        cards.setRowStretch(1, 3)
        self.gallery.setFixedWidth(GALLERY_WIDTH)
        self._about.setFixedWidth(GALLERY_WIDTH)
        top = row(self.tag, 8, self._position, self.timeline, self._about, grow=self.timeline)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self.message)
        self._pages.addWidget(frame(column(top, self._failure, cards, grow=cards)))
        order = [
            self.tag,
            self.timeline,
            self.scatter.up,
            self.scatter.across,
            self.scatter,
            self.gallery.tabs,
        ]
        order += [self.gallery.since, self.gallery.flipped, self.gallery.selected]
        for earlier, later in pairwise(order):
            self.setTabOrder(earlier, later)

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
        for card in (self.flips, self.noise, self.histogram):
            card.show_figures(overview.timeline, current)
        self._details_task.drop()
        self._pause.start()

    def _load_details(self) -> None:
        current = self.timeline.value()
        work = partial(
            _details, self._project, self._overview.tag, self.gallery.compared_with(current), current
        )
        self._details_task.start(work, self._show_details)

    def _show_details(self, details: Details) -> None:
        self._failure.hide()
        self.scatter.show_pairs(details.pairs, details.views)
        self.gallery.show_flips(details.flips, details.flip_count, *details.between)

    def _show_selection(self, by_user: bool) -> None:
        self.gallery.show_selection(self.scatter.selection, self.scatter.box is not None)
        if by_user:
            self.gallery.tabs.setCurrentIndex(SELECTED)

    def _show_failure(self, error: Exception) -> None:
        self.scatter.show_pairs([], [])
        self.gallery.flipped.show_pictures([])
        for place in (self.message, self._failure):
            place.setText(describe(error))
        self._failure.show()
