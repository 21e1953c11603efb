"""Held-out scores for a block of images. A large collection's are computed for each use, and never kept."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from scipy import sparse

from tagfix.model.contract import NameEvidence
from tagfix.model.features.projection import WordSpace
from tagfix.model.mitl.labels import Block, Tagging
from tagfix.model.mitl.scores.kinds import NAME, SOME_TAGS, VOTE, Evidence, ScoreId
from tagfix.model.mitl.scores.ridge import Pooled, along, held_out
from tagfix.model.mitl.scores.vote import vote
from tagfix.model.numerics import blocks
from tagfix.progress import Progress
from tagfix.workers import Workers

BLOCK_PAIRS = 120_000
KEPT_PAIRS = 1_000_000


class Scored(NamedTuple):
    scores: Evidence
    """NaN where an image lacks the view."""
    labels: Block
    whole: np.ndarray
    """Whether the image has the first view, without which the scores cannot be weighed together."""


class Source(Protocol):
    @property
    def tagging(self) -> Tagging: ...

    def score(self, rows: slice) -> Scored:
        """`rows` is one of the `score_blocks`."""
        ...


def score_blocks(tagging: Tagging) -> list[slice]:
    images, tags = tagging.given.shape
    return blocks(images, int(np.clip(BLOCK_PAIRS // tags, 256, 8192)))


def kept_if_small(source: Source, workers: Workers, progress: Progress) -> Source:
    images, tags = source.tagging.given.shape
    if images * tags > KEPT_PAIRS or isinstance(source, _Kept):
        return source
    tasks = score_blocks(source.tagging)
    results = progress.track("Scoring", workers.map(_score, source, tasks), len(tasks))
    return _Kept(source.tagging, {rows.start: scored for rows, scored in zip(tasks, results, strict=True)})


def name_scores(names: NameEvidence, rows: slice) -> np.ndarray:
    images = np.asarray(names.images[rows], np.float32)
    return only_where(np.count_nonzero(images, axis=1) > 0, images @ np.asarray(names.tags, np.float32).T)


def only_where(present: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return scores if present.all() else np.where(present[:, None], scores, np.float32(np.nan))


@dataclass(frozen=True)
class Content:
    """What the images themselves say of some tags."""

    views: Mapping[str, Pooled]
    tagging: Tagging
    targets: dict[str, sparse.csr_array]
    """For each view, the mean targets of each image's group."""
    planes: dict[ScoreId, np.ndarray]
    leverage_gains: dict[ScoreId, sparse.csr_array]
    voters: sparse.csr_array | None
    names: NameEvidence | None

    def score(self, rows: slice) -> Scored:
        labels = self.tagging.block(rows)
        scores = {
            score_id: np.broadcast_to(value, labels.given.shape)
            for score_id, value in self._scores(rows, labels)
        }
        first = next(iter(self.views.values()), None)
        whole = np.ones(len(labels.given), bool) if first is None else first.view.present[rows]
        return Scored(scores, labels, whole)

    def _scores(self, rows: slice, labels: Block) -> Iterator[tuple[ScoreId, np.ndarray]]:
        for place, (name, pooled) in enumerate(self.views.items()):
            view, targets = pooled.view, self.targets[name][rows].toarray()
            lifted, present = view.lifted(rows), view.present[rows]
            for score_id in (score_id for score_id in self.planes if score_id.view == name):
                fitted, leverage = (
                    along(lifted, self.planes[score_id]),
                    pooled.ridges[score_id.kind].leverage[rows, None],
                )
                if score_id in self.leverage_gains:
                    gains = self.leverage_gains[score_id][rows].toarray()
                    leverage, targets = leverage + gains, np.where(gains == 0, targets, labels.targets)
                yield score_id, only_where(present, held_out(fitted, targets, leverage))
            if place and not view.present.all():
                yield ScoreId(name, "lacks"), (~present[:, None]).astype(np.float32)
            if isinstance(view.space, WordSpace):
                words = np.diff(sparse.csr_array(lifted).indptr)
                yield ScoreId(name, "length"), np.log(words, dtype=np.float32)[:, None]
        if self.voters is not None:
            yield VOTE, vote(self.voters[rows], self.tagging.targets, self.tagging.attention)
        if self.names is not None:
            yield NAME, name_scores(self.names, rows)
        if not self.tagging.classes.any():
            yield SOME_TAGS, (labels.others > 0).astype(np.float32)


@dataclass(frozen=True)
class _Kept:
    tagging: Tagging
    scored: dict[int, Scored]

    def score(self, rows: slice) -> Scored:
        return self.scored[rows.start]


def _score(source: Source, rows: slice) -> Scored:
    return source.score(rows)
