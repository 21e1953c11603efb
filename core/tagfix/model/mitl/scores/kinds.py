"""The kinds of score, each declared once, and the scale that all the tags share."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

KNEE = 0.15
"""A bent score grows linearly up to about here, and like a logarithm beyond."""
BENT = " bent"


@dataclass(frozen=True, kw_only=True)
class Kind:
    """How the model of the noise uses a kind of score."""

    scale: Literal["chance", "standard"] | float = 1.0
    """It estimates the chance that the tag is given, or it is standardised, or it has this fixed factor."""
    sets_clarity: bool = False
    bent: bool = False
    """It has a second, bent form, which always bears on s."""
    truth: Literal["always", "unless selective", "never"] = "always"
    """When it bears on s, the chance that the tag is true."""
    keep_rate: Literal["always", "if selective", "never"] = "never"
    """When it bears on k, the chance that a true tag is given."""
    weight: Literal["positive", "signed", "fixed"] = "positive"
    speaks_for_view: bool = False
    """It is part of its view's own probability."""


# The names are stored in projects.
KINDS = {
    # Ridge regressions on a view. A selective tagger gives the obvious tags.
    "sharp": Kind(
        scale="chance", sets_clarity=True, bent=True, keep_rate="if selective", speaks_for_view=True
    ),
    "smooth": Kind(scale="chance", bent=True, truth="never", speaks_for_view=True),
    # The share of the nearest images that have the tag.
    "vote": Kind(scale="chance", bent=True, speaks_for_view=True),
    # The cosine between the image and the tag's name.
    "likeness": Kind(scale="standard", speaks_for_view=True),
    # MSS-2K learns from weights that echo an image's own tag, so the fit must not be free to chase it.
    "margin": Kind(scale=0.5, weight="fixed", speaks_for_view=True),
    # Regressions on the other tags' chances, and on what the content did not foresee of them.
    "company": Kind(scale="chance", sets_clarity=True, bent=True, speaks_for_view=True),
    "surprise": Kind(scale=3.0, bent=True, keep_rate="if selective"),
    # How many other tags the content expects, and how many fewer were given.
    "expected": Kind(scale=0.5, weight="signed"),
    "room": Kind(scale=0.5),
    # More tags or longer text mean a more careful tagger, so they raise the keep rate.
    "count": Kind(scale=0.5, truth="never", keep_rate="always"),
    "some": Kind(truth="never", keep_rate="always"),
    "length": Kind(truth="never", keep_rate="always"),
    # The image lacks the view.
    "lacks": Kind(truth="unless selective", keep_rate="always", weight="signed"),
    # For rare tags: the logit of the rate, whether there is an example besides the image, and their product.
    "rate": Kind(),
    "known": Kind(),
    "known rate": Kind(),
    # How far the tag's examples come from verdicts, so that its absence says nothing.
    "taught": Kind(truth="never", keep_rate="always"),
}


class ScoreId(NamedTuple):
    view: str
    kind: str

    @property
    def use(self) -> Kind:
        kind = KINDS[self.kind.removesuffix(BENT)]
        return Kind(speaks_for_view=kind.speaks_for_view) if self.kind.endswith(BENT) else kind

    @property
    def bent(self) -> "ScoreId":
        return ScoreId(self.view, self.kind + BENT)

    def bears_on_truth(self, selective: bool) -> bool:
        """Under selective tagging, an image's other tags tell of its tagger more than of the image."""
        return self.use.truth == "always" and self.view != TAGS if selective else self.use.truth != "never"

    def bears_on_keep_rate(self, selective: bool) -> bool:
        return self.use.keep_rate != "never" if selective else self.use.keep_rate == "always"


TAGS = "tags"
VOTE = ScoreId("neighbours", "vote")
NAME = ScoreId("name", "likeness")
OTHER_TAGS = ScoreId(TAGS, "company")
SOME_TAGS = ScoreId(TAGS, "some")
RATE, KNOWN, KNOWN_RATE, TAUGHT = (ScoreId("", kind) for kind in ("rate", "known", "known rate", "taught"))

Evidence = dict[ScoreId, np.ndarray]
"""Each array is images × tags, or has one value for each sampled pair."""


@dataclass(frozen=True)
class Scales:
    """Each array is tags × scores."""

    score_ids: tuple[ScoreId, ...]
    centres: np.ndarray
    factors: np.ndarray
    echoes: np.ndarray
    """How much of the first score stands in for a score that an image lacks."""

    def apply(self, scores: Mapping[ScoreId, np.ndarray], slots: np.ndarray | slice = np.s_[:]) -> Evidence:
        """An average image gets 0, and an average example of a clearly visible tag nearly 1."""
        evidence: Evidence = {}
        for place, score_id in enumerate(self.score_ids):
            centre, factor = self.centres[slots, place], self.factors[slots, place]
            value = (scores[score_id] - centre) * factor
            if (lacking := np.isnan(value)).any():
                value = np.where(
                    lacking, self.echoes[slots, place] * evidence.get(self.score_ids[0], 0), value
                )
            evidence[score_id] = value
            if score_id.use.bent:
                level = centre * factor
                evidence[score_id.bent] = bend(value + level) - bend(level)
        return evidence


@dataclass(frozen=True)
class Linear:
    """A logit for each tag. The weights are tags × (1 + scores), with the constant first."""

    score_ids: tuple[ScoreId, ...]
    weights: np.ndarray

    def __call__(self, evidence: Evidence, slots: np.ndarray | slice = np.s_[:]) -> np.ndarray:
        logit = self.weights[slots, 0]
        for place, score_id in enumerate(self.score_ids, 1):
            logit = logit + self.weights[slots, place] * evidence[score_id]
        return logit


def bend(scores: np.ndarray) -> np.ndarray:
    """Regression spreads the likely tags and crowds the unlikely ones, where a logit needs the detail."""
    # This is arcsinh, which NumPy computes several times slower.
    size = np.abs(scores) / KNEE
    return np.copysign(np.log(size + np.sqrt(size * size + 1)), scores) / float(np.arcsinh(1 / KNEE))


def matrix(evidence: Evidence, score_ids: tuple[ScoreId, ...], span: slice | np.ndarray) -> np.ndarray:
    """A row of ones, then a row for each score."""
    count = span.stop - span.start if isinstance(span, slice) else len(span)
    return np.array([np.ones(count), *(evidence[score_id][span] for score_id in score_ids)], np.float32)


def of_view(score_ids: Iterable[ScoreId], view: str) -> tuple[ScoreId, ...]:
    return tuple(score_id for score_id in score_ids if score_id.view == view)
