"""One person's accuracy and habits, from the chance that each of their answers is wrong."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tagfix.keys import images_of, tags_of
from tagfix.model.contract import KEPT_ERROR

CONFIDENCE = 0.95
RATES = np.sin(np.linspace(0, np.pi / 2, 402)[1:-1]) ** 2
"""Error rates, spaced so that equal weights are Jeffreys' prior."""
CHANCE_STEPS = 1000
LEAST_TIMES = 2
MOST_HABITS = 5


class Judged(NamedTuple):
    """One person's answers on pairs."""

    images: np.ndarray
    """The images, numbered from 0 up."""
    tags: np.ndarray
    present: np.ndarray
    """What the person said."""
    wrong: np.ndarray

    @classmethod
    def of(cls, keys: np.ndarray, said: np.ndarray, presence: np.ndarray) -> "Judged":
        images = np.unique(images_of(keys), return_inverse=True)[1]
        return cls(images, tags_of(keys), said, np.abs(said - presence).clip(max=1))


class Mistake(NamedTuple):
    said: int
    """A tag that is not there, or -1."""
    missed: int
    """A tag that is there, or -1."""
    times: float


def annotator_accuracy(answers: Judged) -> tuple[float, float, float]:
    """Among the tags that were given or left out. One tag in the place of another is one mistake."""
    false, missed = _mistakes_by_image(answers)
    return _with_interval(answers.wrong[answers.present], float(np.maximum(missed - false, 0).sum()))


def commonest_mistakes(answers: Judged) -> list[Mistake]:
    false, missed = _mistakes_by_image(answers)
    swapped, images, said = np.minimum(false, missed), answers.images, answers.present
    own_kind = np.where(said, false[images], missed[images])
    shares = answers.wrong / np.maximum(own_kind, 1e-9)
    tags, columns = np.unique(answers.tags, return_inverse=True)
    shape = len(false), len(tags)
    instead = sparse.csr_array((shares * swapped[images] * said, (images, columns)), shape)
    swaps = sparse.coo_array(instead.T @ sparse.csr_array((shares * ~said, (images, columns)), shape))
    counts = Counter(dict(zip(zip(tags[swaps.row], tags[swaps.col], strict=True), swaps.data, strict=True)))
    alone = answers.wrong - shares * swapped[images]
    added, left_out = (np.bincount(columns, alone * kind, len(tags)) for kind in (said, ~said))
    for tag, times_added, times_left_out in zip(tags, added, left_out, strict=True):
        counts[tag, -1], counts[-1, tag] = times_added, times_left_out
    return [
        Mistake(int(one), int(other), float(times))
        for (one, other), times in counts.most_common(MOST_HABITS)
        if times >= LEAST_TIMES
    ]


def _mistakes_by_image(answers: Judged) -> tuple[np.ndarray, np.ndarray]:
    """The expected numbers of false and of missed tags."""
    false = np.bincount(answers.images, answers.wrong * answers.present)
    return false, np.bincount(answers.images, answers.wrong * ~answers.present)


def _with_interval(wrong: np.ndarray, further_mistakes: float) -> tuple[float, float, float]:
    """The accuracy, and the bounds of its interval.

    With the mean error rate r, an answer whose chance of being wrong is w has the likelihood
    s·w/r + (1 − s)(1 − w)/(1 − r) at the rate s. Answers that are plainly right or wrong make that a
    binomial. One that nothing could check has w = r, and leaves the interval as wide as it was.
    """
    rate = (wrong.sum() + further_mistakes) / max(len(wrong) + further_mistakes, 1e-9)
    r = np.clip(rate, RATES[0], RATES[-1])
    # The chances that were too sure to be stored are all alike, which must not pass for w = r.
    steps, counts = np.unique(
        np.round(np.sqrt(wrong * (wrong >= KEPT_ERROR)) * CHANCE_STEPS), return_counts=True
    )
    w = (steps[:, None] / CHANCE_STEPS) ** 2
    log_likelihood = counts @ np.log(RATES * w / r + (1 - RATES) * (1 - w) / (1 - r))
    log_likelihood += further_mistakes * np.log(RATES)
    below = np.exp(log_likelihood - log_likelihood.max()).cumsum()
    least, most = RATES[below.searchsorted(below[-1] * (1 + np.array([-1, 1]) * CONFIDENCE) / 2)]
    return float(1 - rate), float(1 - max(most, rate)), float(1 - min(least, rate))
