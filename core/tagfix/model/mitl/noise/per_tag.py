"""Fits s, k and f for each common tag, under a prior that is fitted to all of them."""

from collections.abc import Collection

import numpy as np

from tagfix.model.mitl.labels import Tagging
from tagfix.model.mitl.noise.batches import in_batches
from tagfix.model.mitl.noise.chances import VERDICT_WEIGHT, Noise, attention_logit
from tagfix.model.mitl.noise.likelihood import Prior, TagSample, fit_prior, fit_tag
from tagfix.model.mitl.noise.priors import priors, traits
from tagfix.model.mitl.noise.sampling import PairSample, fit_scales
from tagfix.model.mitl.scores.kinds import BENT, Evidence, Linear, ScoreId, matrix
from tagfix.progress import Progress
from tagfix.workers import Workers

TRUSTED_EXAMPLES = 1.0
POOLED_TAGS = 40


class PerTagFitting:
    def __init__(
        self,
        sample: PairSample,
        tagging: Tagging,
        without: Collection[str],
        workers: Workers,
        progress: Progress,
    ) -> None:
        self.sample, self.workers, self.progress = sample, workers, progress
        self.scales, self.clarity = fit_scales(sample)
        self.evidence = self.scales.apply(sample.scores, sample.slots)
        self.used = [
            score_id for score_id in self.evidence if score_id.kind.removesuffix(BENT) not in without
        ]
        self.trust = _trust(sample, self.evidence, self.clarity)
        self.careful = "care" not in without
        self.traits = traits(tagging, self.clarity)

    def fit(self, selective: bool, prior: Prior | None = None) -> Noise:
        truth = tuple(score_id for score_id in self.used if score_id.bears_on_truth(selective))
        keep_rate = tuple(each for each in self.used if each.bears_on_keep_rate(selective) and self.careful)
        # The keep rate's constant is that of a typical given tag, whatever its other weights are.
        means = (
            self.sample.mean(self.evidence[score_id], self.sample.labels.given) for score_id in keep_rate
        )
        typical = np.array([np.zeros(self.sample.tags), *means], np.float32).T
        samples, starts = self._samples(truth, keep_rate, typical), {}
        if prior is None:
            pooled = self._pooled()
            prior, reached = fit_prior(
                [samples[slot] for slot in pooled], priors(truth, keep_rate, selective), self.progress
            )
            starts = dict(zip(pooled, reached, strict=True))
        problems = [(sample, starts.get(slot)) for slot, sample in enumerate(samples)]
        fitted = in_batches("Calibrating", _fit_tag, prior, problems, self.workers, self.progress)
        of_truth, of_keep_rate, false_rate = np.split(
            np.array(fitted, np.float32), [1 + len(truth), -1], axis=1
        )
        of_keep_rate[:, 0] -= (of_keep_rate * typical).sum(axis=1)
        rates = Linear(keep_rate, of_keep_rate), Linear((), false_rate)
        return Noise(self.scales, Linear(truth, of_truth), *rates, prior)

    def _samples(
        self, truth: tuple[ScoreId, ...], keep_rate: tuple[ScoreId, ...], typical: np.ndarray
    ) -> list[TagSample]:
        labels = self.sample.labels
        attention, known = attention_logit(labels), labels.answers
        weights = self.sample.weights * self.sample.whole * (1 + (VERDICT_WEIGHT - 1) * np.abs(known))
        return [
            TagSample(
                matrix(self.evidence, truth, span),
                matrix(self.evidence, keep_rate, span) - typical[slot, :, None],
                attention[span],
                labels.given[span].astype(np.float32),
                known[span],
                weights[span],
                self.trust[span],
                self.traits[slot],
            )
            for slot, span in enumerate(self.sample.spans())
        ]

    def _pooled(self) -> list[int]:
        """The tags that the prior is fitted to: the most reviewed, and others from rare to common."""
        sample, by_rate = self.sample, np.argsort(self.traits[:, 1], kind="stable")
        spread = by_rate[np.linspace(0, sample.tags - 1, POOLED_TAGS).round().astype(int)]
        verdicts = sample.total(sample.labels.answers != 0)
        reviewed = np.argsort(-verdicts, kind="stable")[:POOLED_TAGS]
        return np.union1d(spread, reviewed[verdicts[reviewed] > 0]).tolist()


def _trust(sample: PairSample, evidence: Evidence, clarity: np.ndarray) -> np.ndarray:
    """Assume, weakly, that the more obvious half of a clear tag's examples can be told from their content.

    Otherwise a cluster of which a fifth is tagged may as well be one on a fifth of which the tag is true.
    """
    examples = sample.labels.given & sample.whole
    obviousness = sum(
        (evidence[score_id] for score_id in evidence if score_id.kind == "sharp"), np.zeros(len(examples))
    )
    obvious = examples & (obviousness > sample.mean(obviousness, examples)[sample.slots])
    shares = TRUSTED_EXAMPLES * clarity**2 / np.maximum(sample.total(obvious), 3)
    return obvious * shares.astype(np.float32)[sample.slots]


def _fit_tag(prior: Prior, problem: tuple[TagSample, np.ndarray | None]) -> np.ndarray:
    return fit_tag(problem[0], prior, problem[1])
