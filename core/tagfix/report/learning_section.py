"""The report's last part: how the learning went, and what it still suggests."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from tagfix.editing.browsing import Tag, describe_tags
from tagfix.explain.results import Agreement, Flip, IterationFigures
from tagfix.report import plots
from tagfix.report.markup import estimated, headlines, paragraphs, percent, table, when
from tagfix.report.shown_names import ShownNames
from tagfix.review.suggestions import Suggestions, select
from tagfix.store.iterations import Iteration, StoredIteration
from tagfix.store.store import Store

LISTED = 20
MOST_POINTS = 1200


class Learning(NamedTuple):
    last: StoredIteration
    timeline: list[IterationFigures]
    sample: Suggestions
    agreement: list[Agreement]
    flips: Sequence[Flip]


def learning_parts(store: Store, learning: Learning, shown: ShownNames) -> list[str]:
    state, (stored, timeline, sample, agreement, flips) = store.state, learning
    last, tags = stored.summary, describe_tags(state, stored)
    points = sample[:: 1 + len(sample) // MOST_POINTS]
    likeliest = Suggestions(state, select(store, state, stored, {"limit": LISTED}), stored)
    figures = [plots.flips(timeline), plots.noise(timeline), plots.histogram(timeline[-1])]
    figures += [plots.agreement(agreement)]
    figures += [plots.scatter(points, last.views[0], view) for view in last.views[1:3]]
    return [
        '<h2 class="part">How the learning went</h2>',
        paragraphs(f"Iteration {last.number} · {last.settings.method} · views: {', '.join(last.views)}"),
        headlines(
            (f"{sum(tag.additions for tag in tags):,}", "additions to review"),
            (f"{sum(tag.removals for tag in tags):,}", "removals to review"),
            (percent(timeline[-1].missing_rate), "of true tags estimated missing, as given"),
            (percent(timeline[-1].wrong_rate), "of tags estimated wrong, as given"),
        ),
        _iteration_table([each.summary for each in store.iterations.all], timeline),
        f'<div class="plots">{"".join(figures)}</div>',
        _suggestion_table(likeliest, shown),
        _flip_table(flips, last.number, shown),
        _tag_table([tag for tag in tags if tag.name in shown], last.views),
    ]


def _iteration_table(iterations: Sequence[Iteration], timeline: Sequence[IterationFigures]) -> str:
    heads = ["Iteration", "Time", "What happened", "Sign changes", "Model’s doubt", "Missing", "Wrong"]
    rows = (
        [
            str(each.number),
            when(each.time),
            figures.story,
            f"{figures.flips:,}" if figures.effect else "–",
            estimated(figures.errors_left),
            percent(figures.missing_rate),
            percent(figures.wrong_rate),
        ]
        for each, figures in zip(iterations, timeline, strict=False)
    )
    note = (
        "All are the model’s estimates. Its doubt adds up the chances that it gives to changes, and is no "
        "count of the errors left. Missing and Wrong describe the tags as they were given, so they "
        "rise when answers reveal more errors."
    )
    return table("Iterations", note, heads, rows, 3)


def _suggestion_table(suggestions: Suggestions, shown: ShownNames) -> str:
    rows = (
        [each.image, shown[each.tag], each.action, _chance(each.probability)]
        + [_chance(each.views.get(view, math.nan)) for view in suggestions.views]
        for each in suggestions
    )
    note = "Not reviewed yet. Each view’s column holds its chance that the tag is there."
    heads = ["Image", "Tag", "Change", "Probability", *suggestions.views]
    return table("Likeliest errors", note if suggestions else "No suggestion is open.", heads, rows, 3)


def _flip_table(flips: Sequence[Flip], number: int, shown: ShownNames) -> str:
    rows = (
        [flip.image, shown[flip.tag], "verdict" if flip.reviewed else "learning"]
        + [f"{weight:+.2f}".replace("-", "−") for weight in (flip.before, flip.after)]
        for flip in flips[:LISTED]
    )
    note = f"Weights that changed sign: {len(flips):,}." + (
        " The largest changes are listed." if len(flips) > LISTED else ""
    )
    return table(f"Flipped in iteration {number}", note, ["Image", "Tag", "By", "Before", "After"], rows, 3)


def _tag_table(tags: Sequence[Tag], views: Sequence[str]) -> str:
    rows = (
        [tag.name, tag.status, f"{tag.count:,}", f"{tag.additions:,}", f"{tag.removals:,}"]
        + [percent(rate) for rate in (tag.missing_rate, tag.wrong_rate)]
        + [f"{tag.view_quality[view]:.2f}" if view in tag.view_quality else "–" for view in views]
        for tag in sorted(tags, key=lambda tag: -tag.additions - tag.removals)
    )
    note = (
        "Most open suggestions first. Missing and Wrong are estimated rates. "
        "Each view’s column holds how well it predicts the tag: the held-out ROC AUC, where 0.5 is chance."
    )
    heads = ["Tag", "State", "Images", "To add", "To remove", "Missing", "Wrong", *views]
    return table("Tags", note, heads, rows, 2)


def _chance(chance: float) -> str:
    """Never 100%, since no suggestion is certain."""
    return percent(min(chance, 0.99))
