"""Within an iteration, the tags that rest on their names and verdicts: see `model.teaching`."""

from dataclasses import dataclass

import numpy as np

from tagfix.model.contract import NameEvidence
from tagfix.model.mitl.labels import Tagging
from tagfix.model.teaching import Lesson, Name


@dataclass(frozen=True)
class Lessons:
    points: np.ndarray
    images: np.ndarray | None
    """In the space of the names."""
    tags: dict[int, tuple[Lesson, Name | None]]
    """By the place of the tag in its batch."""

    @classmethod
    def of(
        cls, tagging: Tagging, columns: np.ndarray, points: np.ndarray, names: NameEvidence | None
    ) -> "Lessons":
        """`tagging` has the batch's `columns`, and `names` has all the tags."""
        slots = np.flatnonzero(tagging.from_scratch)
        named = Name.all_of(names, columns[slots]) if names else [None] * len(slots)
        # A given example counts as a yes, unless a verdict says otherwise.
        votes, tags = (tagging.given + 2 * tagging.answers)[:, slots].tocsc(), {}
        for place, (slot, name) in enumerate(zip(slots.tolist(), named, strict=True)):
            span = slice(*votes.indptr[place : place + 2])
            rows = votes.indices[span]
            scores = name.scores(names.images[rows]) if name and names else None
            tags[slot] = Lesson.of(points[rows], scores, votes.data[span] > 0), name
        return cls(points, names.images if names else None, tags)

    def apply(self, presence: np.ndarray, given: np.ndarray, rows: slice) -> None:
        """Replace the chances of the additions in a block."""
        images = None if self.images is None else np.asarray(self.images[rows], np.float32)
        for slot, (lesson, name) in self.tags.items():
            scores = name.scores(images) if name and images is not None else None
            chances = lesson.chances(self.points[rows], scores)
            presence[:, slot] = np.where(given[:, slot], presence[:, slot], chances)
