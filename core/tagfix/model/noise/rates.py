"""The chances s, k and f of each tag: what is assumed of them, and their fit to a sample."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from tagfix.model.batch import Batch, Block
from tagfix.model.evidence.base import TAGS, Score, Task
from tagfix.model.noise.sampling import Sample
from tagfix.model.noise.solver import Likelihood, Pool, Prior, solve
from tagfix.model.numerics import logit

TYPICAL_CLARITY = 0.75
USUAL_EXAMPLES = 20
"""The typical tag's clarity counts as much as this many of a tag's own examples."""
INVISIBLE_KEEP, INVISIBLE_FALSE, INVISIBLE_POWER = 4.0, -3.0, 20
"""For a tag that no view can see, any rates fit the data. These shifts of logit k and f leave it as given."""
CLEAR_ENOUGH = 0.35
"""Only images that surely show a tag, or surely lack it, tell how often the tagger errs. Below this clarity
the content has none, and the fit takes the other tags' doubt for the tagger's."""


class Normal(NamedTuple):
    """What is assumed of one parameter."""

    mean: float
    doubt: float
    """The standard deviation of the pool's mean."""
    trait_doubt: float
    """That of its change with how common and how clear the tag is."""
    spread: float
    """That between tags."""
    at_least_zero: bool = False


BASELINE = Normal(-1, 3, 1, 1)
"""Over the logit of the tag's rate."""
WEIGHT_TRAIT_DOUBT, WEIGHT_SPREAD = 0.5, 0.2
KEEP = Normal(1, 1.5, 0.03, 0.5)
DILIGENCE_WEIGHT = Normal(0, 1, 0.01, 0.2, at_least_zero=True)
SELECTIVE_KEEP = Normal(-2, 0.3, 0.03, 0.5)
FALSE = Normal(-2.5, 2, 0.03, 0.7)
"""Over the logit of the share of the images that were given the tag."""
LEAST_SLIPS = 0.005
"""Every tagger leaves out this share of the true tags, and adds as many. A lone glaring error then shows."""
TELLING_EXAMPLES, LEAST_FREEDOM = 80, 0.33
"""With fewer examples a tag, a weak view looks like a careless tagger. So k and f stay nearer the usual."""


class Pooled(NamedTuple):
    """What the tags have in common. With it, one tag can be learned alone."""

    pool: Pool
    typical: np.ndarray
    """The typical tag's logit of the rate, its clarity, and its clarity without the other tags."""


@dataclass(frozen=True)
class Rates:
    """Each tag's weights. Those of a score that has no bearing are 0."""

    baseline: np.ndarray
    truth: np.ndarray
    """(tags, scores)"""
    usual_keep: np.ndarray
    keep: np.ndarray
    """(tags, scores)"""
    false: np.ndarray
    caution: np.ndarray
    """(2, tags): the factors on the chances of missing and of wrong tags. They are 1 for a clear tag."""
    pooled: Pooled

    @classmethod
    def fit(
        cls,
        task: Task,
        batch: Batch,
        sample: Sample,
        selective: bool,
        known: Pooled | None,
        verdicts: bool = True,
    ) -> Self:
        scores, values = batch.evidence.scores, np.nan_to_num(sample.scores)
        on_truth = np.array([not (s.diligence or (selective and s.written)) for s in scores], bool)
        on_keep = np.array([s.diligence or s.obviousness for s in scores], bool)
        on_keep &= selective and not batch.annotators
        commonness, given_logits = logit(task.rates), logit(task.training.given_rates[task.columns])
        clarities, examples = _clarities(sample, values, batch), sample.total(sample.weights * sample.targets)
        typical = np.append(commonness.mean(), np.average(clarities, axis=1, weights=examples.clip(1e-9, 30)))
        typical = typical if known is None else known.typical
        clarity, seen = (examples * clarities + USUAL_EXAMPLES * typical[1:, None]) / (
            examples + USUAL_EXAMPLES
        )
        traits = np.array(
            [np.ones(len(clarity)), (commonness - typical[0]) / 2, 3 * (clarity - typical[1])]
        ).T
        invisible = (1 - clarity) ** INVISIBLE_POWER
        constants = np.array(
            [commonness, INVISIBLE_KEEP * invisible, given_logits + INVISIBLE_FALSE * invisible]
        )
        offsets = sample.spread(constants)
        offsets[1:] += sample.inattention

        # The constant of k is that of a typical given tag, whatever its other weights are.
        usual, ones = sample.mean(values[on_keep], sample.given), np.ones((1, len(sample.slots)), np.float32)
        # A tag is known only because somebody gave it, so its only example is no chance event.
        telling = sample.spread(task.training.examples[task.columns] > 1)
        likelihood = Likelihood(
            replace(sample, weights=sample.weights * telling),
            np.vstack([ones, values[on_truth]]),
            np.vstack([ones, values[on_keep] - sample.spread(usual)]),
            offsets,
            float(not batch.annotators),
            sample.reviewers * verdicts,
        )
        normals = [BASELINE, *(_weight(scores[each], typical[1]) for each in np.flatnonzero(on_truth))]
        freedom = np.clip(examples.mean() / TELLING_EXAMPLES, LEAST_FREEDOM, 1)
        usual_keep, usual_false = (each._replace(doubt=freedom * each.doubt) for each in (KEEP, FALSE))
        normals += [
            SELECTIVE_KEEP if selective else usual_keep,
            *[DILIGENCE_WEIGHT] * on_keep.sum(),
            usual_false,
        ]
        parameters, pool = solve(likelihood, traits, prior_of(normals), known and known.pool, task.progress)

        truth, keep = np.zeros((2, sample.tags, len(scores)), np.float32)
        split = 1 + on_truth.sum()
        truth[:, on_truth], keep[:, on_keep] = parameters[:, 1:split], parameters[:, split + 1 : -1]
        constants += parameters[:, [0, split, -1]].T
        constants[1] -= np.einsum("ts,st->t", keep[:, on_keep], usual)
        constants[1] = constants[1].clip(max=-np.log(LEAST_SLIPS))
        constants[2] = constants[2].clip(min=given_logits + np.log(LEAST_SLIPS))
        baseline, usual_keep, false = constants.astype(np.float32)
        # Where the content sees neither this tag nor the typical one, the tagger is no worse than usual.
        blindness = np.clip(1 - np.maximum(seen, typical[2]) / CLEAR_ENOUGH, 0, 1)
        excess = np.array([KEEP.mean - usual_keep, false - given_logits - FALSE.mean]).clip(min=0)
        caution = np.exp(-blindness * excess).astype(np.float32)
        return cls(baseline, truth, usual_keep, keep, false, caution, Pooled(pool, typical))

    def of_sample(self, sample: Sample) -> np.ndarray:
        """(3, pairs): the logits of s, k and f."""
        values = np.nan_to_num(sample.scores)
        logits = sample.spread(np.array([self.baseline, self.usual_keep, self.false]))
        logits[:2] += sample.dot(self.truth, values), sample.dot(self.keep, values)
        logits[1:] += sample.inattention
        return logits

    def tagger_logits(self, block: Block, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Those of k and f, as (rows, tags). `values` are the block's scores, with 0 where lacking."""
        keep = self.usual_keep + weighted_sum(self.keep, values)
        return keep + block.inattention, self.false + block.inattention


def weighted_sum(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    """(rows, tags) from (tags, scores) and (scores, rows, tags)."""
    total = np.zeros(values.shape[1:], np.float32)
    for place in np.flatnonzero(weights.any(axis=0)):
        total += weights[:, place] * values[place]
    return total


def prior_of(normals: list[Normal], traits: int = 3) -> Prior:
    means, doubts, trait_doubts, spreads, bounded = np.array(normals, float).T
    trend = np.column_stack([means, *[0 * means] * (traits - 1)])
    return Prior(Pool(trend, spreads), np.column_stack([doubts, *[trait_doubts] * (traits - 1)]), bounded > 0)


def _weight(score: Score, clarity: float) -> Normal:
    mean = score.weight * min(clarity / TYPICAL_CLARITY, 1)
    return Normal(
        mean,
        score.doubt,
        min(WEIGHT_TRAIT_DOUBT, 2 * score.doubt),
        min(WEIGHT_SPREAD, score.doubt),
        not score.signed,
    )


def separation(sample: Sample, values: np.ndarray) -> np.ndarray:
    """(..., tags), from 0 where the `values` (..., pairs) tell the examples apart no better than luck, to 1.

    It is d² / (d² + 1), where the examples lie d standard deviations above the other images.
    """
    examples, others = sample.targets, 1 - sample.targets
    rest = values - sample.spread(sample.mean(values, others))
    variances = sample.mean(rest * rest, others)
    luck = sum(1 / np.maximum(sample.total(sample.weights * side), 1e-6) for side in (examples, others))
    gaps = np.maximum(sample.mean(rest, examples) - np.sqrt(variances * luck), 0)
    return gaps**2 / (gaps**2 + variances + 1e-9)


def _clarities(sample: Sample, values: np.ndarray, batch: Batch) -> np.ndarray:
    """(2, tags): the best `separation` of any score, and of any but the other tags'."""
    used = np.array([not (s.diligence or s.echoes or s.signed) for s in batch.evidence.scores], bool)
    each = separation(sample, values[used])
    return np.array(
        [part.max(axis=0, initial=0) for part in (each, each[batch.evidence.views[used] != TAGS])]
    )
