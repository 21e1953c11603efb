"""One set of parameters for all the rare tags, which have too few examples for their own."""

from collections.abc import Collection

import numpy as np

from tagfix.model.mitl.noise.chances import VERDICT_WEIGHT, Noise, attention_logit
from tagfix.model.mitl.noise.likelihood import Prior, TagSample, fit_tag
from tagfix.model.mitl.noise.priors import INVISIBLE_FALSE, INVISIBLE_KEEP
from tagfix.model.mitl.noise.sampling import PairSample
from tagfix.model.mitl.scores.kinds import (
    BENT,
    KNOWN,
    KNOWN_RATE,
    NAME,
    RATE,
    TAGS,
    TAUGHT,
    Linear,
    ScoreId,
    matrix,
)
from tagfix.model.mitl.scores.lifts import lift_scales
from tagfix.model.numerics import roc_auc

FITTED_PAIRS = 60_000
FIRM = 0.01
# Each prior is a mean, a standard deviation, and whether the parameter is at least zero.
Normal = tuple[float, float, bool]
TRUTH: dict[ScoreId, Normal] = {
    RATE: (1, FIRM, False),
    KNOWN: (-0.7, 2, False),
    KNOWN_RATE: (0, 0.3, False),
    NAME: (0.7, 0.5, True),
}
FIRST_LIFT: Normal = (5, 1, True)
OTHER_LIFT: Normal = (1.5, 1, True)
WEIGHTS: dict[str, Normal] = {
    "positive": (0.3, 0.5, True),
    "signed": (0, 0.5, False),
    "fixed": (0.15, 0.05, True),
}
KEEP_RATE: Normal = (1.0, 1.5, False)
SEED_KEEP_RATE: Normal = (2.5, 1.5, False)
"""Where most images were never looked at. A low k would raise the chances of all those images on a guess."""
SELECTIVE_KEEP_RATE: Normal = (-2, 0.3, False)
KNOWN_KEEP_SPREAD = 0.5
KEEP_WEIGHT: Normal = (0, 1, True)
TAUGHT_KEEP_WEIGHT: Normal = (-8, FIRM, False)
FALSE_RATE: Normal = (-2.8, 1.5, False)
"""Over the tag's rate."""
TELLING_EXAMPLES = 45
"""With fewer examples, a tag that is hard to see looks wrong or missing, so the priors of f and k narrow."""


class SharedFitting:
    def __init__(self, sample: PairSample, keep_rate: float | None, without: Collection[str]) -> None:
        """`keep_rate` is the logit of k among the common tags, if there are any."""
        self.tags, self.keep_rate, self.careful = sample.tags, keep_rate, "care" not in without
        self.unlooked = np.average(sample.labels.attention, weights=sample.weights) < 0.5
        self.scales = lift_scales(tuple(sample.scores), sample.tags)
        # A tag is known only because somebody gave it, so its only example is no chance event.
        lone = sample.labels.given & (sample.scores[KNOWN] == 0) & (sample.labels.answers == 0)
        self.sample = sample.take(sample.whole & ~lone & sample.some_tags(FITTED_PAIRS))
        self.evidence = self.scales.apply(self.sample.scores, self.sample.slots)
        # Only the bent form of a lift is used: a rare tag's few examples cannot make anything certain.
        self.used = [
            score_id
            for score_id in self.evidence
            if score_id.kind.removesuffix(BENT) not in without and score_id != ScoreId(TAGS, "margin")
        ]

    def fit(self, selective: bool, prior: Prior | None = None) -> Noise:
        """A `prior` holds the parameters of an earlier fit, which are kept."""
        truth = tuple(each for each in self.used if each.bears_on_truth(selective) and not each.use.bent)
        keep_rate = tuple(
            each
            for each in self.used
            if each.bears_on_keep_rate(selective) and (self.careful or each == TAUGHT)
        )
        if prior is None:
            prior = self._prior(truth, keep_rate, selective)
            prior = prior._replace(trend=self._most_probable(truth, keep_rate, prior)[None])
        fitted = np.broadcast_to(prior.trend.astype(np.float32), (self.tags, prior.trend.size))
        of_truth, of_keep_rate, false_rate = np.split(fitted, [1 + len(truth), -1], axis=1)
        return Noise(
            self.scales,
            Linear(truth, of_truth),
            Linear(keep_rate, of_keep_rate),
            Linear((RATE,), np.hstack([false_rate, np.ones_like(false_rate)])),
            prior,
        )

    def _most_probable(
        self, truth: tuple[ScoreId, ...], keep_rate: tuple[ScoreId, ...], prior: Prior
    ) -> np.ndarray:
        labels, weights, everything = (
            self.sample.labels,
            self.sample.weights,
            slice(0, len(self.sample.slots)),
        )
        circumstances, given = matrix(self.evidence, keep_rate, everything), weights * labels.given
        # The keep rate's prior is that of a typical given tag, whatever its other weights are.
        typical = (
            circumstances @ given / max(given.sum(), 1) * [False, *(each != TAUGHT for each in keep_rate)]
        )
        pairs = TagSample(
            matrix(self.evidence, truth, everything),
            circumstances - typical[:, None].astype(np.float32),
            attention_logit(labels),
            labels.given.astype(np.float32),
            labels.answers,
            weights * (1 + (VERDICT_WEIGHT - 1) * np.abs(labels.answers)),
            np.zeros_like(weights),
            np.ones(1),
            self.evidence[RATE],
        )
        fitted = fit_tag(pairs, prior)
        fitted[1 + len(truth)] -= fitted[1 + len(truth) : -1] @ typical
        return fitted

    def _prior(self, truth: tuple[ScoreId, ...], keep_rate: tuple[ScoreId, ...], selective: bool) -> Prior:
        examples = float(self.sample.weights @ self.sample.labels.targets) / max(
            len(np.unique(self.sample.slots)), 1
        )
        narrowing = np.sqrt(np.clip(examples, 1, TELLING_EXAMPLES) / TELLING_EXAMPLES)
        mean, spread, _ = SEED_KEEP_RATE if self.unlooked else KEEP_RATE
        constant = SELECTIVE_KEEP_RATE if selective else (mean, spread * narrowing, False)
        if self.keep_rate is not None:
            constant = self.keep_rate, KNOWN_KEEP_SPREAD, False
        blindness = {each: self._invisibility(each) for each in self.used if each.use.speaks_for_view}
        invisibility = min((blindness[each] for each in blindness if each.use.weight != "fixed"), default=1)
        constant = constant[0] + INVISIBLE_KEEP * invisibility, constant[1], False
        lifts = [each for each in truth if each.kind.endswith(BENT)]
        known = dict(TRUTH)
        for each in lifts:
            mean, spread, _ = FIRST_LIFT if each == lifts[0] else OTHER_LIFT
            known[each] = mean * (1 - blindness.get(each, invisibility)), spread, True
        priors = [
            (0, FIRM, False),
            *(known.get(each) or WEIGHTS[each.use.weight] for each in truth),
            constant,
            *(TAUGHT_KEEP_WEIGHT if each == TAUGHT else KEEP_WEIGHT for each in keep_rate),
            (FALSE_RATE[0] + INVISIBLE_FALSE * invisibility, FALSE_RATE[1] * narrowing, False),
        ]
        means, spreads, bounded = np.array(priors, float).T
        return Prior(means[None], np.diag(spreads**-2), bounded > 0)

    def _invisibility(self, score_id: ScoreId) -> float:
        """From 1 where the score tells the examples apart no better than luck would, towards 0."""
        examples, weights = self.sample.labels.targets, self.sample.weights
        auc = np.nanmax([0.5, roc_auc(self.evidence[score_id], examples, weights)])
        fewer = min(examples.sum(), len(examples) - examples.sum())
        # An AUC's standard error is about 0.3 / √examples.
        clarity = max(2 * (auc - 0.3 / np.sqrt(fewer + 1)) - 1, 0)
        return float((1 - clarity) ** 4)
