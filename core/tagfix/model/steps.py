"""Records what each step of the posterior adds to a pair's log-odds, so that it can be taken off again."""

from dataclasses import replace

import numpy as np

from tagfix.keys import find, holds, images_of, tags_of
from tagfix.model.contract import Pairs
from tagfix.model.numerics import logit, sigmoid
from tagfix.model.outcomes import join, take


def moved(pairs: Pairs, keys: np.ndarray, before: np.ndarray, after: np.ndarray, step: str) -> Pairs:
    """The pairs, with new chances for these sorted keys. `before` serves those that they lack."""
    lacking = ~holds(pairs.keys, keys)
    unknown = np.full((lacking.sum(), pairs.view_presence.shape[1]), np.nan, np.float32)
    added = Pairs(
        images_of(keys[lacking]), tags_of(keys[lacking]), before[lacking].astype(np.float32), unknown
    )
    pairs = in_key_order(join([pairs, added]))
    at = find(pairs.keys, keys)
    pairs.term(step)[at] = shifts = logit(after) - logit(pairs.presence[at])
    pairs.presence[at] = after
    if step == "verdicts":
        pairs.view_presence[at] = _shifted(pairs.view_presence[at], shifts)
    return pairs


def before_verdicts(pairs: Pairs) -> Pairs:
    """The first chances, with both steps taken off again."""
    verdicts, changed, terms = pairs.term("verdicts"), pairs.terms[:, -2:].any(axis=1), pairs.terms.copy()
    presence, view_presence = pairs.presence.copy(), pairs.view_presence.copy()
    presence[changed] = sigmoid(logit(presence[changed]) - terms[changed, -2:].sum(axis=1))
    view_presence[changed] = _shifted(view_presence[changed], -verdicts[changed])
    terms[:, -2:] = 0
    return Pairs(pairs.rows, pairs.columns, presence, view_presence, terms)


def before_rules(pairs: Pairs) -> Pairs:
    """With only the second step taken off."""
    shifts, without = pairs.term("rules"), replace(pairs, terms=pairs.terms.copy())
    without.term("rules")[:] = 0
    return replace(
        without, presence=np.where(shifts != 0, sigmoid(logit(pairs.presence) - shifts), pairs.presence)
    )


def in_key_order(pairs: Pairs) -> Pairs:
    return pairs if (np.diff(pairs.keys) > 0).all() else take(pairs, np.argsort(pairs.keys, kind="stable"))


def _shifted(view_presence: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """A view's chance is that of the view and the verdicts, so that a card never contradicts its views."""
    return sigmoid(logit(view_presence) + shifts[:, None])
