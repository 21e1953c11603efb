"""Stored iterations. One counts only once the database names its file."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache
from itertools import accumulate
from pathlib import Path

import numpy as np

from tagfix.errors import TagfixError
from tagfix.files import size_of
from tagfix.settings import Settings
from tagfix.store.database import Database
from tagfix.store.iteration_files import IterationFiles
from tagfix.store.stored_pairs import StoredPairs

SETTLED_SHARE = 0.01
EARLIER_MODELS = 3
EARLIER_MODEL_BYTES = 2 << 20
"""A few models before the last one are kept for the inspector, as long as they take little space."""


def is_settled(flips: int, given: int) -> bool:
    return flips < max(SETTLED_SHARE * given, 1)


@dataclass(frozen=True, kw_only=True)
class Iteration:
    """The summary of one iteration."""

    number: int
    step: int
    """1 for the first iteration since the learning started over."""
    time: str
    seconds: float
    settings: Settings
    views: tuple[str, ...]
    given: int
    """How many given tags it learned from."""
    verdicts: int
    flips: int
    """How many weights changed sign."""
    sampled: int | None = None
    """If it was learned while images were still encoded: from how many. The next one replaces it."""

    @property
    def settled(self) -> bool:
        return is_settled(self.flips, self.given)


@dataclass(frozen=True, eq=False)
class StoredIteration:
    """Arrays are read when first asked for.

    `image_ids`, `tag_ids`: the rows and columns that it learned on.
    `pairs/*`: the kept pairs in the order of their keys. A reviewed pair keeps its last suggestion.
    `pinned/*`: the yes and no verdicts that it learned from.
    `figures/*`, `model/*`, `fitted/*`: the fields of `TagFigures` and `Model`, and the views' own fit.
    """

    summary: Iteration
    files: IterationFiles
    position: int
    """The log's position when it began. Later edits of the vocabulary apply to it."""
    signature: str

    @property
    def path(self) -> Path:
        return self.files.whole(self.summary.number)

    @property
    def has_model(self) -> bool:
        return self.path.exists()

    def arrays(self, prefix: str) -> dict[str, np.ndarray]:
        """The arrays whose names start so, by the rest of their names."""
        return self.files.arrays(self.summary.number, prefix)

    @cached_property
    def image_ids(self) -> np.ndarray:
        return self.arrays("image_ids")[""]

    @cached_property
    def tag_ids(self) -> np.ndarray:
        return self.arrays("tag_ids")[""]

    @cached_property
    def figures(self) -> dict[str, np.ndarray]:
        return self.arrays("figures/")

    @cached_property
    def pinned(self) -> dict[str, np.ndarray]:
        """`keys`, sorted, and `present`."""
        return self.arrays("pinned/")

    @cached_property
    def assumptions(self) -> list[list[str]]:
        """As `model.assumptions` stores them. They go with the model."""
        stored = self.arrays("model/shared/assumptions") if self.has_model else {}
        return [row for rows in stored.values() for row in rows.tolist()]

    @property
    def pairs(self) -> StoredPairs:
        return _load_pairs(self)

    def pairs_of(self, tags: Iterable[int]) -> StoredPairs:
        """Reads little more than these tags' pairs."""
        return self.files.pairs(self.summary.number, map(int, tags), len(self.summary.views))


@lru_cache(maxsize=3)
def _load_pairs(iteration: StoredIteration) -> StoredPairs:
    # A reviewed pair keeps its suggestion even when its tag is no longer learned.
    tags = np.union1d(iteration.tag_ids, iteration.pinned["keys"] >> 32).tolist()
    return iteration.files.all_pairs(iteration.summary.number, tags, len(iteration.summary.views))


class Iterations:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.files = IterationFiles(database.folder / "iterations")
        self.all = [
            self._parsed(text) for (text,) in database.rows("SELECT json FROM iterations ORDER BY number")
        ]

    @property
    def kept(self) -> list[StoredIteration]:
        """Those whose files are there. Each file of changes needs the iteration that follows it."""
        kept: list[StoredIteration] = []
        follows = False
        for iteration in reversed(self.all):
            changes = self.files.changes(iteration.summary.number)
            if follows := (follows if changes.exists() else iteration.has_model):
                kept.append(iteration)
        return kept[::-1]

    def get(self, number: int | None = None) -> StoredIteration | None:
        """That iteration, or else the last one, if there is any."""
        if number is None:
            return self.all[-1] if self.all else None
        if not 1 <= number <= len(self.all):
            raise TagfixError(f"there is no iteration {number}: the project has {len(self.all)}")
        return self.all[number - 1]

    def add(
        self, summary: Iteration, position: int, signature: str, arrays: Mapping[str, np.ndarray]
    ) -> None:
        text = json.dumps(asdict(summary) | {"position": position, "signature": signature})
        stored = self._parsed(text)
        if summary.number <= len(self.all):
            # Struck out first, so that a kill cannot leave the old summary with the new arrays.
            self._database.write("DELETE FROM iterations WHERE number = ?", [(summary.number,)])
        self.files.write(summary.number, arrays)
        self._database.write("INSERT INTO iterations VALUES (?, ?)", [(summary.number, text)])
        # A lost file or a full disk only leaves an earlier iteration as it is.
        with suppress(TagfixError), self.files.opened(summary.number - 1) as earlier:
            self.files.write_changes(summary.number - 1, earlier, arrays)
        self.files.latest = summary.number, arrays
        self.all = [*self.all[: summary.number - 1], stored]
        recent = self.all[-EARLIER_MODELS - 2 : -1][::-1]
        totals = accumulate(size_of(iteration.path) for iteration in recent)
        kept = min(sum(total <= EARLIER_MODEL_BYTES for total in totals), EARLIER_MODELS)
        self._drop_models(recent[kept:])

    def drop_earlier_models(self) -> None:
        """Also those of release 1.0, which kept every iteration whole."""
        for number in range(1, len(self.all)):
            if not self.files.changes(number).exists():
                with (
                    suppress(TagfixError),
                    self.files.opened(number) as own,
                    self.files.opened(number + 1) as following,
                ):
                    self.files.write_changes(number, own, following)
        self._drop_models(self.all[:-1])

    def _drop_models(self, iterations: Iterable[StoredIteration]) -> None:
        for iteration in iterations:
            if self.files.changes(iteration.summary.number).exists():
                with suppress(OSError):
                    iteration.path.unlink()

    def _parsed(self, text: str) -> StoredIteration:
        fields = json.loads(text)
        position, signature = fields.pop("position"), fields.pop("signature")
        fields |= {"settings": Settings(**fields["settings"]), "views": tuple(fields["views"])}
        return StoredIteration(Iteration(**fields), self.files, position, signature)
