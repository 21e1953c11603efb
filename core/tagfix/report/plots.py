"""The report's plots. Each function returns a `figure` element."""

import math
from collections.abc import Sequence
from html import escape

from tagfix.explain.results import Agreement, IterationFigures
from tagfix.report.svg import Axis, Plot, round_steps
from tagfix.review.suggestions import Suggestion
from tagfix.store.current_pairs import LIKELY

LABELLED_BARS = 8
PERCENT_TICKS = [(share / 4, f"{share / 4:.0%}") for share in range(5)]
MISSING, WRONG, GIVEN = (
    f'<span class="{style}">{mark}</span>&nbsp;'
    for style, mark in (("add", "▲"), ("remove", "▼"), ("accent", "●"))
)


def flips(timeline: Sequence[IterationFigures]) -> str:
    steps = round_steps(max(each.flips for each in timeline), 4)
    plot = Plot(_iterations(timeline), Axis("Weights", 0, 1.05 * steps[-1], [(s, _short(s)) for s in steps]))
    for each in timeline:
        plot.bar(each.iteration, 0.6, each.flips, "accent", f"Iteration {each.iteration}: {each.flips:,}")
        if len(timeline) <= LABELLED_BARS:
            plot.note(each.iteration, each.flips, _short(each.flips))
    return _figure(
        "Sign changes", "The weights that changed sign. They grow few as the learning settles.", plot
    )


def noise(timeline: Sequence[IterationFigures]) -> str:
    title, rated = "Noise as given", [each for each in timeline if not math.isnan(each.missing_rate)]
    if not rated:
        return _figure(title, "No tag has enough examples to estimate it.")
    steps = round_steps(100 * max(max(each.missing_rate, each.wrong_rate) for each in rated), 4)
    plot = Plot(_iterations(timeline), Axis("Rate", 0, steps[-1] / 100, [(s / 100, f"{s}%") for s in steps]))
    for points, shape, style in (
        ([(each.iteration, each.missing_rate) for each in rated], "up", "add"),
        ([(each.iteration, each.wrong_rate) for each in rated], "down", "remove"),
    ):
        plot.line(points, style)
        plot.marks(points, shape, style)
    caption = f"{MISSING}True tags that were not given. {WRONG}Given tags that are wrong."
    return _figure(title, caption, plot)


def histogram(figures: IterationFigures) -> str:
    counts = figures.weight_histogram
    top = math.log10(max(*counts, 1))
    powers = [(power, _short(10**power)) for power in range(0, int(top) + 1, 1 + int(top) // 5)]
    across = Axis("Weight", -1, 1, [(-1, "−1"), (-0.5, "−0.5"), (0, "0"), (0.5, "+0.5"), (1, "+1")])
    plot, width = Plot(across, Axis("Pairs (logarithmic)", -0.3, top + 0.2, powers)), 2 / len(counts)
    for place, count in enumerate(counts):
        if count:
            middle = (place + 0.5) * width - 1
            plot.bar(
                middle, 0.85 * width, math.log10(count), "add" if middle > 0 else "remove", f"{count:,} pairs"
            )
    return _figure(
        "Weights", "Every pair of an image and a tag, from −1 (surely absent) to +1 (surely there).", plot
    )


def agreement(bins: Sequence[Agreement]) -> str:
    title = "Reviewers’ agreement"
    if not bins:
        return _figure(title, "No suggestion has been reviewed yet.")
    plot = Plot(
        Axis("Probability of the suggestion", 0, 1, PERCENT_TICKS), Axis("Agreed", 0, 1.05, PERCENT_TICKS)
    )
    for each in bins:
        middle, share = (each.low + each.high) / 2, each.agreed / each.verdicts
        plot.bar(middle, 0.08, share, "accent", f"{each.agreed:,} of {each.verdicts:,} agreed")
        plot.note(middle, share, _short(each.verdicts))
    plot.line([(0, 0), (1, 1)], "exact")
    return _figure(
        title, "Each bar has its number of verdicts. On the dashed line the probabilities are exact.", plot
    )


def scatter(pairs: Sequence[Suggestion], across: str, up: str) -> str:
    title, pairs = f"{up} against {across}", [pair for pair in pairs if {across, up} <= pair.views.keys()]
    if not pairs:
        return _figure(title, "No pair in doubt has both these views.")
    plot = Plot(Axis(across, 0, 1, PERCENT_TICKS), Axis(up, 0, 1, PERCENT_TICKS))
    for likely, action, shape, style in (
        (False, "add", "dot", "hollow"),
        (False, "remove", "dot", "accent faint"),
        (True, "add", "up", "add faint"),
        (True, "remove", "down", "remove faint"),
    ):
        chosen = (pair for pair in pairs if (pair.probability >= LIKELY, pair.action) == (likely, action))
        plot.marks([(pair.views[across], pair.views[up]) for pair in chosen], shape, style)
    caption = (
        "Each view’s chance that the tag is there, for a sample of the pairs in doubt: "
        f"{MISSING}probably missing, {WRONG}probably wrong, {GIVEN}given, ○&nbsp;not given."
    )
    return _figure(title, caption, plot)


def _iterations(timeline: Sequence[IterationFigures]) -> Axis:
    numbers = [number for number in round_steps(len(timeline), 10) if 1 <= number <= len(timeline)]
    return Axis("Iteration", 0.4, len(timeline) + 0.6, [(number, str(number)) for number in numbers])


def _short(count: float) -> str:
    return (
        f"{count / 1e6:.3g}M" if count >= 999_500 else f"{count / 1e3:.3g}k" if count >= 1e3 else f"{count:g}"
    )


def _figure(title: str, caption_html: str, plot: Plot | None = None) -> str:
    drawing = plot.svg(title) if plot else ""
    return f"<figure><h3>{escape(title)}</h3>{drawing}<figcaption>{caption_html}</figcaption></figure>"
