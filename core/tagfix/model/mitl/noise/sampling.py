"""For each tag, a weighted sample of its images that is rich in the hard cases."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tagfix.model.mitl.labels import Block
from tagfix.model.mitl.scores.content import Source, score_blocks
from tagfix.model.mitl.scores.kinds import Evidence, Scales, ScoreId
from tagfix.progress import Progress
from tagfix.workers import Workers

MOST_POSITIVES = 1500
LEAST_NEGATIVES = 700
CLEAR_DISTANCE = 1.0
"""The squared distance of a tag's examples from the rest, in standard deviations, at a clarity of ½."""


@dataclass(frozen=True)
class PairSample:
    """Pairs in the order of their tags, whose places among the tags being learned are the `slots`."""

    slots: np.ndarray
    scores: Evidence
    labels: Block
    whole: np.ndarray
    weights: np.ndarray
    tags: int

    @cached_property
    def starts(self) -> np.ndarray:
        return np.searchsorted(self.slots, np.arange(self.tags + 1))

    def spans(self) -> list[slice]:
        return list(map(slice, self.starts[:-1], self.starts[1:]))

    def take(self, kept: np.ndarray) -> "PairSample":
        scores = {score_id: values[kept] for score_id, values in self.scores.items()}
        labels = Block(*(part[kept] for part in self.labels))
        return PairSample(self.slots[kept], scores, labels, self.whole[kept], self.weights[kept], self.tags)

    def some_tags(self, pairs: int) -> np.ndarray:
        """A mask of about so many pairs: those of the most reviewed tags, and of others at random."""
        verdicts = self.total(self.labels.answers != 0)
        order = np.lexsort([np.random.default_rng(0).random(self.tags), -np.minimum(verdicts // 5, 4)])
        sizes = np.diff(self.starts)[order]
        return np.isin(self.slots, order[np.cumsum(sizes) - sizes < pairs])

    def mean(self, values: np.ndarray, among: np.ndarray | bool = True) -> np.ndarray:
        """For each tag; 0 without a value."""
        used = among & ~np.isnan(values)
        weights = self.weights * used
        sums = self.total(np.where(used, weights * values, 0))
        return sums / np.maximum(self.total(weights), 1e-9)

    def total(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(np.append(values, 0), self.starts[:-1], dtype=float) * (
            np.diff(self.starts) > 0
        )


def draw(
    source: Source, priorities: np.ndarray, peaks: np.ndarray, workers: Workers, progress: Progress
) -> PairSample:
    """`priorities` are uniform, one an image. `peaks` are the typical scores of the tags' examples."""
    tagging, tasks = source.tagging, score_blocks(source.tagging)
    positives = np.minimum(tagging.examples, MOST_POSITIVES)
    floors = np.clip(5 * tagging.rates, 0.01, 0.1)
    total = _worth(tagging.attention).sum() * (floors + 0.02 + np.minimum(tagging.rates / peaks, 1))
    odds = _Odds(
        priorities,
        positives / np.maximum(tagging.examples, 1),
        (LEAST_NEGATIVES + 1.5 * positives) / total,
        floors,
        peaks,
    )
    parts = list(progress.track("Scoring", workers.map(_draw_block, (source, odds), tasks), len(tasks)))
    order = np.argsort(np.concatenate([part.slots for part in parts]), kind="stable")

    def join(arrays: list[np.ndarray]) -> np.ndarray:
        return np.concatenate(arrays)[order]

    return PairSample(
        join([part.slots for part in parts]),
        {score_id: join([part.scores[score_id] for part in parts]) for score_id in parts[0].scores},
        Block(*(join(list(arrays)) for arrays in zip(*(part.labels for part in parts), strict=True))),
        join([part.whole for part in parts]),
        join([part.weights for part in parts]),
        len(peaks),
    )


def fit_scales(sample: PairSample) -> tuple[Scales, np.ndarray]:
    """The scales, and each tag's clarity: from 0 where no score tells its examples apart, towards 1."""
    example, score_ids = sample.labels.targets > 0, tuple(sample.scores)
    examples, others = (
        np.maximum(sample.total(side * np.minimum(sample.weights, 1)), 1) for side in (example, ~example)
    )
    centres, gaps, spreads, factors = np.zeros((4, len(score_ids), sample.tags))
    for place, values in enumerate(sample.scores.values()):
        centres[place] = sample.mean(values)
        rest = values - sample.mean(values, ~example)[sample.slots]
        gaps[place] = sample.mean(rest, example)
        # A few images without the tag may lie close together by chance.
        within = sample.mean(rest**2, example) - gaps[place] ** 2
        variance = (others * sample.mean(rest**2, ~example) + 10 * within) / (others + 10)
        spreads[place] = np.sqrt(variance.clip(0))
    gaps = np.maximum(gaps - spreads * np.sqrt(1 / examples + 1 / others), 0)
    gap, spread = np.zeros((2, sample.tags))
    for place, score_id in enumerate(score_ids):
        if score_id.use.sets_clarity:
            spread, gap = np.where(gaps[place] > gap, spreads[place], spread), np.maximum(gap, gaps[place])
    factor = gap / (gap**2 + CLEAR_DISTANCE * spread**2 + 1e-4)
    clarity = gap * factor
    for place, score_id in enumerate(score_ids):
        if score_id.use.scale == "chance":
            factors[place] = factor
        elif score_id.use.scale == "standard":
            factors[place] = 0.25 / (spreads[place] + 1e-6)
            distance = (gaps[place] / (spreads[place] + 1e-6)) ** 2
            clarity = np.maximum(clarity, distance / (distance + CLEAR_DISTANCE))
        else:
            factors[place] = score_id.use.scale
    heights = gaps * factors
    echoes = np.clip(heights / np.maximum(heights[:1], 1e-6), 0, 1)
    return Scales(score_ids, *(array.T.astype(np.float32) for array in (centres, factors, echoes))), clarity


@dataclass(frozen=True)
class _Odds:
    priorities: np.ndarray
    positive: np.ndarray
    negative: np.ndarray
    floors: np.ndarray
    peaks: np.ndarray


def _worth(attention: np.ndarray) -> np.ndarray:
    return np.maximum(attention, 0.05)


def _draw_block(shared: tuple[Source, _Odds], rows: slice) -> PairSample:
    source, odds = shared
    scores, labels, whole = source.score(rows)
    first: ScoreId | None = next((score_id for score_id in scores if score_id.kind == "sharp"), None)
    hardness = 0 if first is None else np.clip(np.nan_to_num(scores[first]) / odds.peaks, 0, 1)
    chances = np.where(
        labels.given | (labels.targets > 0),
        odds.positive,
        odds.negative * _worth(labels.attention) * (odds.floors + hardness),
    )
    chances[labels.answers != 0] = 1
    at = np.nonzero(odds.priorities[rows, None] < chances)
    picked = {score_id: values[at] for score_id, values in scores.items()}
    weights = np.maximum(1 / chances[at], 1).astype(np.float32) * source.tagging.shares[rows][at[0]]
    return PairSample(
        at[1].astype(np.int32),
        picked,
        Block(*(part[at] for part in labels)),
        whole[at[0]],
        weights,
        len(odds.peaks),
    )
