"""The first page: the best next step, and what was read and what was not."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QRect
from PySide6.QtGui import QColor, QPainter, QShowEvent
from PySide6.QtWidgets import QFrame, QPushButton

from tagfix.wording import counted
from tagfix_app.gui import theme
from tagfix_app.gui.learning.next_step import NextStep
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import ShortLabel, column, frame, label, row, scrolling
from tagfix_app.gui.widgets.cards import PictureGrid
from tagfix_app.gui.widgets.lazy_table import Table
from tagfix_app.gui.widgets.page import Page
from tagfix_app.gui.widgets.painting import write

if TYPE_CHECKING:
    from tagfix.collection import Problem
    from tagfix.editing import Image


class Offer(QFrame):
    """A line with a button, for something that may need a look."""

    def __init__(self, button: QPushButton) -> None:
        super().__init__()
        self.text, self.button = label(wrap=True), button
        self.setLayout(row(self.text, button, grow=self.text))
        self.hide()

    def tell(self, count: int, text: str) -> None:
        self.text.setText(text)
        self.setVisible(count > 0)


class Sample(PictureGrid):
    """The images with their tags, to check that both were read as meant."""

    def __init__(self, controller: Controller) -> None:
        super().__init__("Images and their tags", controller.thumbnails, card_width=130)
        self.images: Sequence[Image] = ()
        self.activated.connect(lambda: controller.image_chosen.emit(self.path_at(self.current)))

    def path_at(self, place: int) -> str:
        return self.images[place].path

    def describe(self, place: int) -> str:
        return "\n".join([self.path_at(place), *self.images[place].tags])

    def ground(self) -> QColor:
        return theme.colors().panel

    def caption_height(self) -> int:
        return self.fontMetrics().height() + 2

    def paint_caption(self, painter: QPainter, box: QRect, picture: QRect, place: int) -> None:
        write(painter, box, " · ".join(self.images[place].tags) or "No tags", theme.colors().muted, scale=0.9)


class OverviewPage(Page):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.figures = [label(role="title") for _ in range(4)]
        self.source, self.folder = ShortLabel(role="muted"), ShortLabel(role="muted")
        self.problems_title, self.problems = (
            label(role="heading"),
            Table("Problems", {"File": 22, "Problem": 0}),
        )
        self.sample = Sample(controller)
        self.variants = Offer(controller.button("spelling", "Merge…"))
        self.flagged = Offer(controller.button("flagged", "Review"))
        self.rare, self.reading = label(role="muted", wrap=True), label(wrap=True)
        self.next_step = NextStep(controller)
        self.home = self.next_step.button
        controller.learning.task.busy_changed.connect(self._choose_step)
        self._lay_out()

    def _lay_out(self) -> None:
        names = ("images", "tags", "tags on images", "suggestions")
        figures = [
            column(n, label(name, "muted"), spacing=0) for n, name in zip(self.figures, names, strict=True)
        ]
        place = column(self.source, self.folder, spacing=2)
        options = self.controller.button("open_with_options", "Read options…")
        self.problems.setFixedHeight(8 * self.fontMetrics().height())
        self.sample.setMinimumHeight(self.sample.card_width)
        read = column(
            row(*figures, place, options, spacing=28, grow=place),
            *(self.reading, self.variants, self.flagged, self.rare, self.problems_title, self.problems),
            self.sample,
            margin=16,
            spacing=10,
            grow=self.sample,
        )
        area = scrolling("What was read", column(frame(read, "card")))
        self.setLayout(column(self.next_step, area, spacing=10, grow=area))

    def showEvent(self, event: QShowEvent) -> None:
        """Other settings or a new audit change the next step, and no tag."""
        self.controller.show_results()  # The next step rests on the latest iteration.
        super().showEvent(event)
        self._choose_step()

    def _choose_step(self) -> None:
        if self.isVisible():
            self.next_step.choose()

    def rebuild(self) -> None:
        project, tags = self.controller.project, self.session.tags.values()
        self.sample.images = project.images()
        self.sample.set_count(len(self.sample.images), self.sample.current)
        counts = self.sample.count, len(tags), sum(tag.count for tag in tags)
        for figure, count in zip(
            self.figures, (*counts, sum(t.additions + t.removals for t in tags)), strict=True
        ):
            figure.setText(f"{count:,}")
        if not self.session.iteration:
            self.figures[-1].setText("–")
        self.source.setText(f"Read as {project.format} from {project.source}")
        self.reading.setText(f"{project.reading} Read options changes that.")
        self.reading.setVisible(bool(project.reading))
        self.folder.setText(f"Verdicts are kept in {project.folder}")
        variants, flagged = project.vocabulary.spelling_variants(), len(project.suggestions(state="flagged"))
        example = ", ".join(f"“{name}”" for name in variants[0][:3]) if variants else ""
        self.variants.tell(
            len(variants), f"{counted(len(variants), 'tag')} may be spelled in several ways: {example}"
        )
        self.flagged.tell(
            flagged, f"Another program changed {counted(flagged, 'reviewed tag')} against the verdict"
        )
        rare = sum(tag.status == "too few examples" for tag in tags)
        self.rare.setText(f"Too few examples to learn from: {counted(rare, 'tag')}")
        self.rare.setVisible(rare > 0)
        self._show_problems(project.problems)
        self._choose_step()

    def _show_problems(self, problems: list[Problem]) -> None:
        self.problems_title.setText(
            f"Not read, or worth a look: {len(problems):,}" if problems else "✓ Nothing was skipped"
        )
        self.problems.setVisible(bool(problems))
        self.problems.show_rows(len(problems), problems.__getitem__)
