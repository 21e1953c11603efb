"""From the answers on a stratified sample to the number of errors, the precision and the recall."""

import math
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import scipy  # Its parts load on first use, so opening a project does not wait for them.

from tagfix.audit.slips import Slips

TAIL = 0.025
LEVELS = (np.arange(220) + 0.5) / 220
"""A law is handled as these quantiles of it, among which are the interval's two ends."""
PRIOR = 1 / 3
"""Of an answer, shared out among the strata. It leaves a beta law's median at the observed rate."""
MOST_GROWTH = 64


@dataclass(frozen=True)
class Interval:
    """An estimate, which is NaN without answers, and its 95% interval."""

    estimate: float
    low: float
    high: float

    @property
    def half_width(self) -> float:
        return (self.high - self.low) / 2

    @property
    def in_percent(self) -> str:
        """A share in words, such as 91.2% (87.5% to 94.0%). The ends are rounded outwards."""
        if math.isnan(self.estimate):
            return "unknown"
        low, high = math.floor(1000 * self.low) / 10, math.ceil(1000 * self.high) / 10
        return f"{self.estimate:.1%} ({low}% to {high}%)"


class Finding(IntEnum):
    """What the answers to one question say of the tags."""

    AGREES = 0
    WAITING = 1
    """It contradicts them, and has had no second look yet."""
    CONFIRMED = 2
    WITHDRAWN = 3
    UNSURE = 4


@dataclass(frozen=True)
class Tally:
    """Counts for each stratum."""

    sizes: np.ndarray
    errors: np.ndarray
    """The answers that contradict the tags, and that no second look has withdrawn."""
    right: np.ndarray
    unsure: np.ndarray
    slips: Slips = field(default_factory=Slips)

    @classmethod
    def of(cls, sizes: np.ndarray, strata: np.ndarray, findings: np.ndarray) -> "Tally":
        """From each question's stratum and `Finding`."""
        counts = np.zeros((len(Finding), len(sizes)))
        np.add.at(counts, (findings, strata), 1)
        agrees, waiting, confirmed, withdrawn, unsure = counts
        totals = (int(each.sum()) for each in (confirmed, withdrawn, waiting))
        slips = Slips.measured(int(len(findings) - unsure.sum()), *totals)
        return cls(sizes, confirmed + waiting, agrees + withdrawn, unsure, slips)

    @property
    def asked(self) -> np.ndarray:
        return np.sum([self.errors, self.right, self.unsure], axis=0)

    def real_errors(self, slip_rate: float) -> np.ndarray:
        return self.slips.real_errors(self.errors, self.errors + self.right, slip_rate)

    def take(self, strata: np.ndarray) -> "Tally":
        return Tally(
            self.sizes[strata], self.errors[strata], self.right[strata], self.unsure[strata], self.slips
        )


class Figures(NamedTuple):
    precision: Interval
    recall: Interval
    missing: Interval
    wrong: Interval


def error_count(tally: Tally) -> Interval:
    """The errors in all the strata together."""
    return _count(_estimate(tally), *_laws(tally))


def figures(tally: Tally, tagged: np.ndarray) -> Figures:
    """`tagged` marks the strata whose pairs have their tag, so that their errors are wrong tags."""
    with_tag, without = tally.take(tagged), tally.take(~tagged)
    wrongs, missings, count = _laws(with_tag), _laws(without), with_tag.sizes.sum()
    wrong, missing = _count(_estimate(with_tag), *wrongs), _count(_estimate(without), *missings)
    found, founds = np.float64(count - wrong.estimate), count - wrongs[:, :, None]
    with np.errstate(invalid="ignore"):
        precision = _share(found / count, (count - wrong.high) / count, (count - wrong.low) / count)
        best, worst = founds / (founds + missings[:, None, :])
        low, high = np.quantile(np.nan_to_num(worst), TAIL), np.quantile(np.nan_to_num(best, nan=1), 1 - TAIL)
        return Figures(precision, _share(found / (found + missing.estimate), low, high), missing, wrong)


def answers_to_halve(tally: Tally, tagged: np.ndarray) -> int | None:
    """How many more answers like these would halve the wider interval; None if no number would."""

    def grown(factor: float) -> Tally:
        factors = np.minimum(factor, tally.sizes / tally.asked.clip(min=1))
        right = np.where(tally.asked > 0, tally.right, 1 - 1 / factor)
        return Tally(
            tally.sizes, tally.errors * factors, right * factors, tally.unsure * factors, tally.slips
        )

    def width(counts: Tally) -> float:
        measured = figures(counts, tagged)[:2]
        return max((each.half_width for each in measured if not math.isnan(each.estimate)), default=0)

    wanted, low, high = width(tally) / 2, 1.0, float(MOST_GROWTH)
    if not wanted or width(grown(high)) > wanted:
        return None
    while high > 1.03 * low:
        middle = math.sqrt(low * high)
        low, high = (middle, high) if width(grown(middle)) > wanted else (low, middle)
    more = grown(high).asked.sum() - tally.asked.sum()
    return int(min(float(f"{math.ceil(more):.2g}"), (tally.sizes - tally.asked).sum()))


def _estimate(tally: Tally) -> float:
    """Unsure answers, and a stratum that has no answer yet, go by the answers that there are."""
    decided, found = tally.errors + tally.right, tally.real_errors(tally.slips.rate)
    if not (known := decided > 0).any():
        return math.nan if len(decided) else 0.0
    errors = (tally.sizes[known] * found[known] / decided[known]).sum()
    return float(errors * (tally.sizes.sum() / tally.sizes[known].sum()))


def _laws(tally: Tally) -> np.ndarray:
    """Two laws of the number of errors, for the two ends.

    Each end takes the unsure answers, and each stratum's slips, in the way that moves it outwards.
    """
    sizes, asked, errors = tally.sizes, tally.asked, [tally.errors, tally.real_errors(tally.slips.high)]
    # A prior error would lift the low end past the truth where errors are rare, so only the high end has it.
    # Taking the expected slips off a count leaves its noise, so what remains is known less well.
    real = np.minimum(*errors)
    fewest = _law(sizes, asked, real, 0, np.where(real > 0, real / tally.errors.clip(1e-9), 1))
    most = _law(sizes, asked, np.maximum(*errors) + tally.unsure, PRIOR)
    return np.array([np.floor(fewest), np.maximum(most, _unnoticed(sizes, asked))])


def _unnoticed(sizes: np.ndarray, asked: np.ndarray) -> np.ndarray:
    """How many errors one stratum could hide from every question. The high end is the rule of three."""
    escapes = (2 * (1 - LEVELS[:, None])).clip(max=1)
    return ((sizes - asked) * (1 - escapes ** (1 / asked.clip(min=1)))).max(axis=1, initial=0)


def _law(
    sizes: np.ndarray,
    asked: np.ndarray,
    errors: np.ndarray,
    prior_errors: float,
    worth: np.ndarray | float = 1,
) -> np.ndarray:
    """The errors found, plus those among the unasked pairs, which are beta-binomial in each stratum.

    Each answer counts as its stratum's `worth`.
    """
    unasked, shares = sizes - asked, (asked + 1) / (asked + 1).sum()
    # A beta law's variance divides by n + 1, and the unbiased estimate by n − 1: count two answers fewer.
    counted = worth * np.maximum(asked - 2, asked / 2)
    strength = counted + shares * (prior_errors + PRIOR)
    rate = (counted * errors / asked.clip(min=1) + shares * prior_errors) / strength
    variances = unasked * rate * (1 - rate) * (strength + unasked) / (strength + 1)
    third_moments = variances * (1 - 2 * rate) * (strength + 2 * unasked) / (strength + 2)
    moments = np.array([unasked * rate, variances, third_moments])
    # In one law for all, a vast stratum's skew would hide how low the others may be.
    widest = variances == variances.max(initial=0)
    parts = (_shifted_gamma(*moments[:, strata].sum(axis=1)) for strata in (widest, ~widest))
    unseen = np.sort(np.add.outer(*parts), axis=None)[len(LEVELS) // 2 :: len(LEVELS)]
    return errors.sum() + unseen.clip(0, unasked.sum())


def _shifted_gamma(mean: float, variance: float, third_moment: float) -> np.ndarray:
    """The quantiles of the gamma law that has these moments (Pearson's type III)."""
    if variance <= 0:
        return np.full(len(LEVELS), mean)
    shape = 4 / max(third_moment**2 / variance**3, 1e-3)
    standard = (scipy.special.gammaincinv(shape, LEVELS) - shape) / math.sqrt(shape)
    return mean + math.sqrt(variance) * (standard if third_moment >= 0 else -standard[::-1])


def _count(estimate: float, fewest: np.ndarray, most: np.ndarray) -> Interval:
    low, high = np.floor(np.interp(TAIL, LEVELS, fewest)), np.ceil(np.interp(1 - TAIL, LEVELS, most))
    return Interval(estimate, float(np.fmin(low, estimate)), float(np.fmax(high, estimate)))


def _share(estimate: float, low: float, high: float) -> Interval:
    if math.isnan(estimate):
        return Interval(math.nan, 0.0, 1.0)
    return Interval(float(estimate), float(min(low, estimate)), float(max(high, estimate)))
