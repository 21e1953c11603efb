"""Fits s, k and f to a sample of the pairs, and decides whether the tagger was selective."""

from collections.abc import Mapping
from typing import Protocol

import numpy as np

from tagfix.model.mitl.assumptions import SELECTIVE_ALONE, SELECTIVE_VERDICTS, of_tagger
from tagfix.model.mitl.noise.chances import Noise, PooledPrior
from tagfix.model.mitl.noise.likelihood import Prior
from tagfix.model.mitl.noise.sampling import PairSample
from tagfix.model.mitl.scores.kinds import Evidence
from tagfix.model.numerics import sigmoid


class Fitting(Protocol):
    sample: PairSample
    evidence: Evidence

    def fit(self, selective: bool, prior: Prior | None = None) -> Noise: ...


def fit_noise(
    fitting: Fitting, pooled: PooledPrior | None, overrides: Mapping[str, bool]
) -> tuple[Noise, PooledPrior]:
    """Fit the pooled prior as well, unless it is passed."""
    if pooled is not None:
        return fitting.fit(pooled.selective.holds, pooled.prior), pooled
    fits: dict[bool, Noise] = {}

    def fit(selective: bool) -> Noise:
        return fits.get(selective) or fits.setdefault(selective, fitting.fit(selective))

    sample = fitting.sample
    given, verdicts = sample.labels.given, int(np.count_nonzero(sample.labels.answers))
    alone = float(np.sum(sample.weights * (given & (sample.labels.others == 0))))
    alone /= max(float(np.sum(sample.weights * given)), 1)
    unevenness = support = 0.0
    if alone > SELECTIVE_ALONE and "selective" not in overrides:
        unevenness = _unevenness(fitting, fit(False))
        if verdicts >= SELECTIVE_VERDICTS and unevenness:
            support = _verdict_likelihood(fitting, fit(True)) - _verdict_likelihood(fitting, fit(False))
    selective = of_tagger(alone, unevenness, verdicts, support, overrides)
    noise = fit(selective.holds)
    return noise, PooledPrior(noise.prior, selective)


def _unevenness(fitting: Fitting, noise: Noise) -> float:
    """How much the keep rate varies among a tag's examples, as a share of itself."""
    sample, given = fitting.sample, fitting.sample.labels.given
    keep_rate = sigmoid(noise.keep_rate(fitting.evidence, sample.slots))
    mean = sample.mean(keep_rate, given)
    spread = np.sqrt(sample.mean((keep_rate - mean[sample.slots]) ** 2, given))
    several = sample.total(given) > 2
    return float(np.mean((spread / (mean + 1e-6))[several])) if several.any() else 0.0


def _verdict_likelihood(fitting: Fitting, noise: Noise) -> float:
    sample, evidence = fitting.sample, fitting.evidence
    chances = noise.presence(noise.truth(evidence, sample.slots), evidence, sample.labels, sample.slots)
    answers = sample.labels.answers
    return float(np.log(np.where(answers > 0, chances, 1 - chances)[answers != 0].clip(0.01)).sum())
