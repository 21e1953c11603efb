"""Each view's own chance that a tag is there, for the reviewer and for images that lack the other views."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tagfix.model.mitl.labels import LEAST_EXAMPLES, Block
from tagfix.model.mitl.noise.batches import in_batches
from tagfix.model.mitl.noise.chances import Noise
from tagfix.model.mitl.noise.sampling import PairSample
from tagfix.model.mitl.scores.kinds import (
    KNOWN,
    KNOWN_RATE,
    RATE,
    TAGS,
    VOTE,
    Evidence,
    Linear,
    ScoreId,
    matrix,
    of_view,
)
from tagfix.model.numerics import fit_logistic, logit, roc_auc, sigmoid
from tagfix.progress import Progress
from tagfix.workers import Workers

SHARED_PAIRS = 15_000


@dataclass(frozen=True)
class ViewProbabilities:
    alone: dict[str, Linear]
    joint: Linear
    """From all that a new image has: neither other tags nor neighbours."""
    quality: np.ndarray
    """Tags × views: the ROC AUC."""
    rates: np.ndarray
    """The share of the images on which each tag is true."""

    def blend(self, logits: Mapping[str, np.ndarray]) -> np.ndarray:
        """The mean of some views' logits, NaN where lacking, in which a better view counts more."""
        weight = np.full(len(self.rates), 1e-6, np.float32)
        total = weight * logit(self.rates)
        for place, view in enumerate(self.alone):
            if view in logits:
                share = ~np.isnan(logits[view]) * (2 * np.fmax(self.quality[:, place], 0.55) - 1) ** 4
                total, weight = total + share * np.nan_to_num(logits[view]), weight + share
        return total / weight


@dataclass(frozen=True)
class _Problem:
    evidence: np.ndarray
    chances: np.ndarray
    weights: np.ndarray
    """A row for each fit."""
    targets: np.ndarray
    considered: np.ndarray


def has_view(view: str, scores: Evidence, labels: Block) -> np.ndarray:
    return labels.others > 0 if view == TAGS else ~np.isnan(scores[of_view(scores, view)[0]])


def fit_view_probabilities(
    sample: PairSample,
    noise: Noise,
    views: tuple[str, ...],
    shared: bool,
    workers: Workers,
    progress: Progress,
) -> ViewProbabilities:
    """Fit each view to what all of them together conclude, without the given state.

    With `shared`, one fit serves all the tags.
    """
    evidence, labels = noise.scales.apply(sample.scores, sample.slots), sample.labels
    chances = sigmoid(noise.truth(evidence, sample.slots))
    own = [
        score_id
        for score_id in evidence
        if score_id.use.speaks_for_view and score_id != ScoreId(TAGS, "margin")
    ]
    rate = (RATE, KNOWN, KNOWN_RATE) if shared else ()
    fits = [(*of_view(own, view), *rate) for view in views]
    fits.append(
        tuple(score_id for score_id in noise.truth.score_ids if score_id.view not in (TAGS, VOTE.view))
    )
    score_ids = tuple(dict.fromkeys(score_id for fit in fits for score_id in fit))
    usable = (
        np.array([*(has_view(view, sample.scores, labels) for view in views), sample.whole]) & sample.whole
    )
    considered = np.maximum(labels.targets, labels.attention)

    def problem(span: slice | np.ndarray) -> _Problem:
        inputs, weights = matrix(evidence, score_ids, span), usable[:, span] * sample.weights[span]
        return _Problem(inputs, chances[span], weights, labels.targets[span], considered[span])

    places = [[0, *(1 + score_ids.index(score_id) for score_id in fit)] for fit in fits]
    common = _fit_views(places, problem(np.flatnonzero(sample.some_tags(SHARED_PAIRS)))) if shared else None
    problems = list(map(problem, sample.spans()))
    results = in_batches("Weighing the views", _fit_tag, (places, common), problems, workers, progress)
    *alone, joint = (
        Linear(fit, np.array([weights[number] for weights, _ in results], np.float32))
        for number, fit in enumerate(fits)
    )
    quality = np.array([qualities for _, qualities in results], np.float32).reshape(sample.tags, len(views))
    rates = sample.mean(chances, sample.whole).clip(1e-4, 1 - 1e-4).astype(np.float32)
    return ViewProbabilities(dict(zip(views, alone, strict=True)), joint, quality, rates)


def _fit_views(places: list[list[int]], problem: _Problem) -> list[np.ndarray]:
    return [
        fit_logistic(problem.evidence[rows], problem.chances, weights)
        for rows, weights in zip(places, problem.weights, strict=True)
    ]


def _fit_tag(
    shared: tuple[list[list[int]], list[np.ndarray] | None], problem: _Problem
) -> tuple[list[np.ndarray], list[float]]:
    places, common = shared
    fits = common or _fit_views(places, problem)
    if problem.targets.sum() < LEAST_EXAMPLES:
        return fits, [np.nan] * (len(fits) - 1)
    # The last rows of a shared fit are the rate, which is lower without an example and so gives it away.
    used = slice(None, -3 if common else None)
    return fits, [
        roc_auc(fit[used] @ problem.evidence[rows[used]], problem.targets, weights * problem.considered)
        for fit, rows, weights in zip(fits[:-1], places, problem.weights, strict=False)
    ]
