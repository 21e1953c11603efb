"""The chances where each image has one tag at most, as in class folders."""

import numpy as np

from tagfix.learn.mitl.labels import Block, Tagging
from tagfix.learn.mitl.noise.likelihood import posterior
from tagfix.learn.numerics import logit, sigmoid


def one_class(
    truth: np.ndarray,
    keep_rate: np.ndarray,
    false_rate: np.ndarray,
    clarity: float,
    labels: Block,
    tagging: Tagging,
) -> np.ndarray:
    """P for a block of the classes, from the logits of s, k and f.

    Where one class is often misfiled as another, the fit takes that for a small chance of the other.
    So the chances of clear classes are sharpened, and what one class loses must be wrong in the others.
    """
    chances, rates = sigmoid(truth), tagging.rates[tagging.classes]
    sharpened = chances ** (1 + clarity**6)
    chances = np.minimum(_total(chances), 1) * sharpened / np.maximum(_total(sharpened), 1e-12)
    kept = sigmoid(keep_rate) @ rates / rates.sum()
    misfiled = np.clip(1 - kept / np.mean(tagging.counts > 0), 0, 0.5)[:, None]
    false_rate = np.maximum(false_rate, logit(misfiled * rates / (1 - rates)))
    presence = posterior(logit(chances), keep_rate, false_rate, labels.given)

    undecided = labels.answers == 0
    rivals = undecided & ~labels.given
    presence = np.where(undecided & (_total(labels.answers > 0) == 0), presence, labels.answers > 0)
    # The other classes share the chance that the given one is wrong.
    left = np.maximum(1 - _total(presence * ~rivals), 0)
    room = np.maximum(_total(chances * rivals), 1 - _total(chances * labels.given))
    shares = left * chances / np.maximum(room, 1e-6)
    unclassed = presence / np.maximum(_total(presence), 1)
    return np.where(rivals, np.where(_total(labels.given) > 0, shares, unclassed), presence)


def _total(values: np.ndarray) -> np.ndarray:
    return values.sum(axis=1, keepdims=True)
