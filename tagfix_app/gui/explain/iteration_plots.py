"""The plots of the iterations' figures, and of the reviewers' agreement."""

import math
from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal

from tagfix import Agreement, IterationFigures
from tagfix_app.gui import theme
from tagfix_app.gui.explain.plot_card import PERCENT_TICKS, Card, faded, short

NOT_LEARNED = "This iteration did not learn the tag."
SOME_DOTS = 12
LABELLED_BARS = 7


class FiguresCard(Card):
    timeline: Sequence[IterationFigures] = ()
    current = 0

    def show_figures(self, timeline: Sequence[IterationFigures], current: int) -> None:
        self.timeline, self.current = timeline, current
        self.redraw()

    def draw(self) -> None:
        if self.timeline:
            self.draw_figures(self.timeline[self.current - 1])

    def draw_figures(self, figures: IterationFigures) -> None:
        raise NotImplementedError


class TimelineCard(FiguresCard):
    """A plot over the iterations, in which a click goes to one."""

    iteration_clicked = Signal(int)

    def __init__(self, title: str, help_text: str) -> None:
        super().__init__(title, help_text)
        self.plot.scene().sigMouseClicked.connect(self._clicked)

    def draw_iterations(self) -> None:
        count = len(self.timeline)
        numbers = self.whole_steps(count, 7)[1:]
        self.set_axis("bottom", 0.4, count + 0.6, [(n, str(n)) for n in numbers], "Iteration")
        band = (self.current - 0.5, self.current + 0.5)
        self.add(
            pg.LinearRegionItem(band, brush=theme.colors().selection, pen=pg.mkPen(None), movable=False), -20
        )

    def _clicked(self, event: "pg.GraphicsScene.mouseEvents.MouseClickEvent") -> None:
        self.iteration_clicked.emit(round(self.plot.getViewBox().mapSceneToView(event.scenePos()).x()))


class FlipsCard(TimelineCard):
    def __init__(self) -> None:
        super().__init__(
            "Changes", "The pairs whose weight changed sign. Few changes mean that learning has settled."
        )

    def draw_figures(self, figures: IterationFigures) -> None:
        flips = [each.flips for each in self.timeline]
        top = 1.25 * max(*flips, 3)
        self.set_axis("left", 0, top, [(step, short(step)) for step in self.whole_steps(top, 5)])
        self.draw_iterations()
        numbers = np.arange(1, len(flips) + 1)
        self.add(
            pg.BarGraphItem(
                x=numbers, height=flips, width=0.6, brush=theme.colors().accent, pen=pg.mkPen(None)
            )
        )
        for each in self.timeline if len(flips) <= LABELLED_BARS else ():
            self.add_count(each.iteration, each.flips, each.flips)
        self.say(f"{figures.flips:,} in iteration {figures.iteration}")


class ErrorsCard(TimelineCard):
    def __init__(self) -> None:
        super().__init__(
            "The model's doubt",
            "The chances that it gives to changes, added up after each iteration. This is no count of the "
            "errors left, since it cannot see those that the given tags make consistently.",
        )

    def draw_figures(self, figures: IterationFigures) -> None:
        errors = np.array([each.errors_left for each in self.timeline])
        if np.isnan(errors).all():
            self.say_empty("There are too few examples to estimate it.")
            return
        top, accent = 1.25 * max(np.nanmax(errors), 3), theme.colors().accent
        self.set_axis("left", 0, top, [(step, short(step)) for step in self.whole_steps(top, 5)])
        self.draw_iterations()
        numbers = np.arange(1, len(errors) + 1)
        self.add(
            pg.BarGraphItem(x=numbers, height=np.nan_to_num(errors), width=0.6, brush=accent, pen=accent)
        )
        self.say(NOT_LEARNED if math.isnan(figures.errors_left) else "It falls as you fix tags")


class NoiseCard(TimelineCard):
    def __init__(self) -> None:
        super().__init__(
            "Noise as given",
            "Missing: the share of the true tags that were not given. "
            "Wrong: the share of the given tags that are wrong. "
            "Both describe the tags before your fixes, so they rise when answers reveal more errors.",
        )

    def draw_figures(self, figures: IterationFigures) -> None:
        rates = np.array([(each.missing_rate, each.wrong_rate) for each in self.timeline])
        if np.isnan(rates).all():
            self.say_empty("There are too few examples to estimate it.")
            return
        colors, top = theme.colors(), max(1.15 * np.nanmax(rates), 0.04)
        ticks = [(step / 100, f"{step}%") for step in self.whole_steps(100 * min(top, 1), 5)]
        self.set_axis("left", -0.05 * top, 1.05 * top, ticks)
        self.draw_iterations()
        numbers, dotted = np.arange(1, len(rates) + 1), slice(None, None, 1 + len(rates) // SOME_DOTS)
        for rate, color, symbol in zip(rates.T, (colors.add, colors.remove), ("t1", "t"), strict=True):
            self.add(
                pg.PlotCurveItem(
                    numbers, rate, pen=pg.mkPen(color, width=2), connect="finite", antialias=True
                )
            )
            self.add(
                pg.ScatterPlotItem(
                    numbers[dotted], rate[dotted], symbol=symbol, size=11, brush=color, pen=None
                )
            )
        unknown = math.isnan(figures.missing_rate)
        self.say(
            NOT_LEARNED
            if unknown
            else f"▲ {figures.missing_rate:.0%} missing   ▼ {figures.wrong_rate:.0%} wrong"
        )


class HistogramCard(FiguresCard):
    def __init__(self) -> None:
        super().__init__(
            "Weights", "How many pairs of an image and a tag have each weight, on a logarithmic scale."
        )

    def draw_figures(self, figures: IterationFigures) -> None:
        counts = np.array(figures.weight_histogram)
        if not counts.any():
            self.say_empty(NOT_LEARNED)
            return
        colors, edges = theme.colors(), np.linspace(-1, 1, len(counts) + 1)
        # The scale stays the same while scrubbing, and a count of one still shows.
        top, floor = math.log10(max(max(each.weight_histogram) for each in self.timeline)), -0.3
        powers = range(0, math.floor(top) + 1, 1 + int(top) // 5)
        self.set_axis("left", floor, top + 0.3, [(power, short(10**power)) for power in powers])
        self.set_axis("bottom", -1.05, 1.05, [(-1, "−1"), (0, "0"), (1, "+1")], "← absent · present →")
        middles = ((edges[:-1] + edges[1:]) / 2)[counts > 0]
        brushes = [colors.add if middle > 0 else colors.remove for middle in middles]
        tops, width = np.log10(counts[counts > 0]), 1.7 / len(counts)
        self.add(
            pg.BarGraphItem(x=middles, y0=floor, y1=tops, width=width, brushes=brushes, pen=pg.mkPen(None))
        )
        self.say(f"{counts[counts > 0][np.abs(middles) < 0.5].sum():,} in doubt, within ±0.5")


class AgreementCard(Card):
    bins: Sequence[Agreement] = ()

    def __init__(self) -> None:
        super().__init__(
            "Reviewers' agreement",
            "The share of suggestions that reviewers accepted, by probability, with the number of verdicts. "
            "On the dashed line the probabilities are exact. Bulk acceptances do not count.",
        )

    def show_bins(self, bins: Sequence[Agreement]) -> None:
        self.bins = bins
        self.redraw()

    def draw(self) -> None:
        if not self.bins:
            self.say_empty("Review some suggestions to see how far their probabilities hold.")
            return
        colors = theme.colors()
        self.set_axis("left", 0, 1.12, PERCENT_TICKS, "Agreed")
        self.set_axis("bottom", -0.02, 1.02, PERCENT_TICKS[::2], "Probability")
        middles = [(each.low + each.high) / 2 for each in self.bins]
        shares = [each.agreed / each.verdicts for each in self.bins]
        self.add(
            pg.BarGraphItem(
                x=middles, height=shares, width=0.08, brush=faded(colors.accent, 0.8), pen=colors.accent
            )
        )
        self.add(
            pg.PlotCurveItem(
                [0, 1], [0, 1], pen=pg.mkPen(colors.muted, style=Qt.PenStyle.DashLine), antialias=True
            )
        )
        for each, middle, share in zip(self.bins, middles, shares, strict=True):
            self.add_count(middle, share, each.verdicts)
        agreed, verdicts, expected = np.sum([(b.agreed, b.verdicts, b.expected) for b in self.bins], axis=0)
        self.say(f"{agreed:,.0f} of {verdicts:,.0f} agreed; {expected:,.0f} expected")
