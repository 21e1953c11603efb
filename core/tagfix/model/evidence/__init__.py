"""What the content says of each tag. A kind is one file with a `base.Evidence`, and is listed here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeVar

import numpy as np

from tagfix.model.contract import NewImages
from tagfix.model.evidence.base import Evidence, Score, Task
from tagfix.model.evidence.diligence import Diligence
from tagfix.model.evidence.mss2k import Mss2k
from tagfix.model.evidence.names import NameMatch
from tagfix.model.evidence.neighbours import NeighbourVote
from tagfix.model.evidence.other_tags import OtherTags
from tagfix.model.evidence.regions import RegionRidge
from tagfix.model.evidence.ridge import Ridge
from tagfix.model.evidence.user_scores import OwnModel
from tagfix.model.features.regions import Rows

KINDS: list[type[Evidence]] = [
    Ridge,
    Mss2k,
    OtherTags,
    NeighbourVote,
    NameMatch,
    RegionRidge,
    OwnModel,
    Diligence,
]

Kind = TypeVar("Kind", bound=Evidence)


@dataclass(frozen=True)
class AllEvidence:
    """Every kind, fitted to some tags. The scores of all of them stand in one row."""

    parts: Sequence[Evidence]
    tags: int

    @classmethod
    def fit(cls, task: Task) -> Self:
        return cls([part for kind in KINDS for part in kind.fit(task)], len(task.columns))

    @cached_property
    def scores(self) -> list[Score]:
        return [score for part in self.parts for score in part.scores]

    @cached_property
    def views(self) -> np.ndarray:
        """(scores,): the view of each."""
        return np.array([part.view for part in self.parts for _ in part.scores], str)

    def of_kind(self, kind: type[Kind]) -> list[Kind]:
        return [part for part in self.parts if isinstance(part, kind)]

    def spans(self) -> Iterator[tuple[Evidence, slice]]:
        start = 0
        for part in self.parts:
            yield part, slice(start, start := start + len(part.scores))

    def held_out(self, rows: Rows, count: int) -> np.ndarray:
        """(scores, count, tags) for `count` images of the collection."""
        return self._stacked([part.held_out(rows) for part in self.parts], count)

    def predict(self, images: NewImages, view: str | None = None) -> np.ndarray:
        """(scores, images, tags), by one view or by all."""
        found = [part.predict(images) if view in (None, part.view) else None for part in self.parts]
        return self._stacked(found, images.count)

    def _stacked(self, found: list[np.ndarray | None], count: int) -> np.ndarray:
        scores = np.empty((len(self.scores), count, self.tags), np.float32)
        for (_, span), values in zip(self.spans(), found, strict=True):
            scores[span] = np.nan if values is None else values
        return scores
