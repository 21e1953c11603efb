"""What the `Inspector` answers. A weight runs from −1 (surely absent) to 1 (surely present)."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

from tagfix import notebook
from tagfix.wording import counted

SUREST = 0.9998
"""A view's chance is stored with about this precision."""


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """Why an iteration thinks as it does of one tag on one image."""

    image: str
    tag: str
    iteration: int | None
    """None before the first."""
    given: bool
    verdict: str | None
    """yes, no or unsure, if a reviewer has answered."""
    presence: float
    """The chance that the tag is there, before any verdict on this pair. NaN if it is not known."""
    views: Mapping[str, float]
    """Each view's own chance, for the views that the image has."""
    views_disagree: bool
    weights: tuple[float, ...]
    """As given, then after each iteration. NaN where an iteration lacked the image or the tag."""
    similar_with: Mapping[str, float] = field(default_factory=dict)
    """The nearest images that have the tag, nearest first, each with its cosine similarity."""
    similar_without: Mapping[str, float] = field(default_factory=dict)
    words: Mapping[str, float] = field(default_factory=dict)
    """What each word adds to the log-odds of the view `text`, the largest effect first."""
    other_tags: Mapping[str, float] = field(default_factory=dict)
    """The same for the image's other tags and the view `tags`."""
    note: str = ""
    """Why a part is lacking, if one is."""
    tags: tuple[str, ...] = ()
    """The image's tags as they stand."""
    rules: tuple[str, ...] = ()
    """A sentence for each rule that ties this tag to another on the image."""
    terms: Mapping[str, float] = field(default_factory=dict)
    """The log-odds of `presence`, in parts that add up to it: the tag's `baseline`, each view, and then what
    the `tagger`, the `twins`, the `classes`, the `verdicts` on similar images and the `rules` added."""
    verdicts: Mapping[str, str] = field(default_factory=dict)
    """The images whose verdicts are behind that term, the most similar first, each with its yes or no."""
    root: Path = field(default=Path(), compare=False, repr=False)
    """The folder that the images' paths are relative to."""

    def _repr_html_(self) -> str:
        return notebook.explanation_html(self)

    @property
    def steps(self) -> dict[str, float]:
        """The chance after each of the `terms` in turn. The last is `presence`."""
        sums = accumulate(self.terms.values())
        return {name: 0.5 + 0.5 * math.tanh(total / 2) for name, total in zip(self.terms, sums, strict=True)}

    def shifts(self, view: str) -> dict[str, float]:
        """`words` for the view `text`, or `other_tags` for `tags`, as changes in the view's chance.

        A large effect on the log-odds is a small one here if the view is sure either way.
        """
        effects = {"text": self.words, "tags": self.other_tags}.get(view, {}) if view in self.views else {}
        chance = min(max(self.views.get(view, 0), 1 - SUREST), SUREST)
        odds_against = (1 - chance) / chance
        return {name: chance - 1 / (1 + odds_against * math.exp(e)) for name, e in effects.items()}


@dataclass(frozen=True, kw_only=True)
class Effect:
    """What changed from one iteration to another. `str` gives it in a sentence."""

    first: int
    """0 for the tags as given."""
    second: int
    answers: int
    """The yes and no verdicts that people gave in between."""
    added: int
    """Suggestions that the second makes, and the first did not."""
    withdrawn: int
    decided: int
    """Pairs that a verdict itself turned."""

    def __str__(self) -> str:
        cause = f"Your {counted(self.answers, 'answer')}" if self.answers else "Learning again"
        if not self.first:
            return f"Learning from the given tags made {counted(self.added, 'suggestion')}."
        if not self.added + self.withdrawn:
            return f"{cause} added and withdrew no suggestion."
        return f"{cause} added {counted(self.added, 'suggestion')} and withdrew {self.withdrawn:,}."


@dataclass(frozen=True, kw_only=True)
class IterationFigures:
    """One iteration's figures, for the collection or for one tag."""

    iteration: int
    flips: int
    """How many pairs `Inspector.flipped` lists since the iteration before."""
    weight_histogram: tuple[int, ...]
    """How many pairs lie in each of the equal bins from −1 to 1."""
    missing_rate: float
    """The estimated share of the true tags that were not given. NaN if nothing was learned."""
    wrong_rate: float
    """The estimated share of the given tags that are wrong."""
    errors_left: float = math.nan
    """What the model then expected: the errors without a verdict, and the mistakes among unseen decisions."""
    effect: Effect | None = None
    """Since the iteration before. None if this iteration's files are gone."""

    @property
    def story(self) -> str:
        """What the iteration did, in words."""
        if self.effect is None:
            return "Its files are gone."
        turned = (
            self.effect.decided and f" Verdicts themselves turned {counted(self.effect.decided, 'pair')}."
        )
        return f"{self.effect}{turned or ''}"


@dataclass(frozen=True, kw_only=True)
class Agreement:
    """The verdicts on suggestions whose probability lay from `low` to `high`."""

    low: float
    high: float
    verdicts: int
    agreed: int
    expected: float
    """How many would have agreed if the probabilities were exact."""


@dataclass(frozen=True)
class Flip:
    """A pair whose weight has another sign in one iteration than in another."""

    image: str
    tag: str
    before: float
    after: float
    reviewed: bool
    """A verdict fixed one of the two weights."""
    given: bool = field(default=False, compare=False)
