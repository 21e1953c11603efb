"""The three kinds of ambiguous labels. Each says where to start, and which labelings are allowed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from tagfix.methods.colabeling.grouping import cleanest_cut
from tagfix.methods.colabeling.problem import Matrix

OPEN = -1
"""In `known`, a row that is neither fixed as positive (1) nor as negative (0)."""
BAG_TRUST, CUT_TRUST = 0.3, 0.1
"""The weight of a label guessed from a bag or a cut, against that of a known one."""
STAND_INS = 12
"""Beside picked examples, the open rows together weigh as this many negatives for each."""
LOW_LEVEL = 0.2
"""A score is low within this part of the way from the usual negative to the best open rows."""
FREE_SHARES = (0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5)


class FeasibleSet(Protocol):
    @property
    def known(self) -> np.ndarray: ...

    def guess(self, views: Sequence[Matrix], random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The labels that the first classifiers learn, and the trust in each, from 0 to 1."""
        ...

    def open_share(self, guess: np.ndarray, scores: np.ndarray) -> float:
        """The share of positives among the open rows, given the first classifiers' held-out scores."""
        ...

    def project(self, scores: np.ndarray, share: float) -> np.ndarray:
        """The allowed labeling with that share which agrees best with the scores."""
        ...


@dataclass(frozen=True)
class SemiSupervised:
    """Known labels stay, and a share of the rest is positive."""

    known: np.ndarray
    share: float | None = None
    """By default that among the known rows."""
    picked: bool = False
    """The known rows were picked as examples, so the share is only a limit, and the scores tell it."""

    def guess(self, views: Sequence[Matrix], random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        trust, is_open = (self.known != OPEN).astype(float), self.known == OPEN
        if self.picked:
            # Much of the rest is unlike any example, so it stands in for more negatives.
            trust[is_open] = min(STAND_INS * trust.sum() / max(is_open.sum(), 1), BAG_TRUST)
        return self.known == 1, trust

    def open_share(self, guess: np.ndarray, scores: np.ndarray) -> float:
        share = self.share or float(self.known[self.known != OPEN].mean())
        if self.picked:
            share = min(share, share_like(scores[self.known == 1], scores[self.known == OPEN]), 0.95)
        return share

    def project(self, scores: np.ndarray, share: float) -> np.ndarray:
        return _best_share(self.known, scores, share)


@dataclass(frozen=True)
class MultiInstance:
    """A positive bag holds at least one positive. The rows of negative bags are known negatives."""

    known: np.ndarray
    bags: np.ndarray
    share: float | None = None

    def guess(self, views: Sequence[Matrix], random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        return self.known != 0, np.where(self.known == OPEN, BAG_TRUST, 3 * BAG_TRUST)

    def open_share(self, guess: np.ndarray, scores: np.ndarray) -> float:
        """Few positives score low, so the open rows that do tell how many negatives hide among them."""
        if self.share is not None:
            return self.share
        negatives, others = scores[self.known == 0], scores[self.known == OPEN]
        if not len(others):
            return 0.5
        # The further the classes stand apart, the more negatives the level can take in. That finds
        # strays too, which resemble only a few of the known negatives.
        middle = np.median(negatives)
        level = middle + LOW_LEVEL * max(np.quantile(others, 0.9) - middle, 0)
        return float(np.clip(1 - (others <= level).mean() / (negatives <= level).mean(), 0.1, 1))

    def project(self, scores: np.ndarray, share: float) -> np.ndarray:
        rows = np.flatnonzero(self.known != 0)
        rows = rows[np.argsort(-np.where(self.known[rows] == 1, np.inf, scores[rows]))]
        witnesses = rows[np.unique(self.bags[rows], return_index=True)[1]]
        favoured = scores.copy()
        favoured[witnesses] = np.inf
        labels = _best_share(self.known, favoured, share)
        labels[witnesses] = True
        return labels


@dataclass(frozen=True)
class Clustering:
    """No label is known, and a share of the rows is positive."""

    known: np.ndarray
    share: float | None = None

    def guess(self, views: Sequence[Matrix], random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        labels = cleanest_cut(views, FREE_SHARES if self.share is None else [self.share], random)
        return labels, np.full(len(labels), CUT_TRUST)

    def open_share(self, guess: np.ndarray, scores: np.ndarray) -> float:
        return float(guess.mean())

    def project(self, scores: np.ndarray, share: float) -> np.ndarray:
        return _best_share(self.known, scores, min(share, 1 - 1 / len(scores)))


def share_like(positives: np.ndarray, others: np.ndarray) -> float:
    """The share of positives among the others, or more if the scores part the classes badly.

    If a part q of all positives scores above some level, and a part p of the others does, it is p / q.
    """
    rank = len(positives) - len(positives) // 2
    level = np.sort(positives)[-rank]
    return float(((others >= level).sum() + 1) / (len(others) + 1) * (len(positives) + 1) / rank)


def _best_share(known: np.ndarray, scores: np.ndarray, share: float) -> np.ndarray:
    """The known labels, and as positives the best-scoring share of the open rows: at least one."""
    labels = known == 1
    rows = np.flatnonzero(known == OPEN)
    if len(rows):
        count = max(round(share * len(rows)), 1)
        labels[rows[np.argpartition(-scores[rows], count - 1)[:count]]] = True
    return labels
