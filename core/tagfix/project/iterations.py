"""Stored iterations: a file of arrays each, which counts only once the database names it."""

import io
import json
import zipfile
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from tagfix.errors import TagfixError
from tagfix.files import replace_file, writing
from tagfix.project.database import Database
from tagfix.project.keys import find, pair_keys, pick
from tagfix.settings import Settings

SETTLED_SHARE = 0.01


def is_settled(flips: int, given: int) -> bool:
    return flips < SETTLED_SHARE * given


def damaged_iteration(path: Path, cause: Exception) -> TagfixError:
    return TagfixError(
        f"{path}: this iteration is damaged or missing ({cause}); "
        "`tagfix run --reset` learns again and keeps the verdicts"
    )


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
    path: Path
    position: int
    """The log's position when it began. Later edits of the vocabulary apply to it."""
    signature: str
    in_memory: dict[str, np.ndarray] = field(default_factory=dict)
    """The file's arrays, while this is the iteration last made. The next one starts from them."""

    def arrays(self, prefix: str) -> dict[str, np.ndarray]:
        """The arrays whose names start so, by the rest of their names."""
        if held := self.in_memory.copy():
            return {name[len(prefix) :]: array for name, array in held.items() if name.startswith(prefix)}
        try:
            with np.load(self.path) as file:
                return {name[len(prefix) :]: file[name] for name in file.files if name.startswith(prefix)}
        except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
            raise damaged_iteration(self.path, error) from error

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

    @property
    def pairs(self) -> "StoredPairs":
        return _load_pairs(self)


@dataclass(frozen=True, eq=False)
class StoredPairs:
    keys: np.ndarray
    given: np.ndarray
    error: np.ndarray
    """The chance that the given state is wrong."""
    view_presence: np.ndarray

    def take(self, places: np.ndarray | slice) -> "StoredPairs":
        return StoredPairs(
            self.keys[places], self.given[places], self.error[places], self.view_presence[places]
        )

    def joined(self, other: "StoredPairs") -> "StoredPairs":
        if not len(other.keys):
            return self
        return StoredPairs(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    def errors_of(self, keys: np.ndarray) -> np.ndarray:
        """NaN for a pair that was not kept."""
        return pick(self.error, find(self.keys, keys), np.nan)

    def as_arrays(self) -> dict[str, np.ndarray]:
        tags, counts = np.unique(self.keys >> 32, return_counts=True)
        arrays = {"tags": tags, "counts": counts, "images": self.keys.astype(np.uint32), "given": self.given}
        arrays |= {"error": self.error.astype(np.float32), "views": self.view_presence.astype(np.float16)}
        return {f"pairs/{name}": array for name, array in arrays.items()}


@lru_cache(maxsize=3)
def _load_pairs(iteration: StoredIteration) -> StoredPairs:
    arrays = iteration.arrays("pairs/")
    keys = pair_keys(arrays["images"], np.repeat(arrays["tags"], arrays["counts"]))
    return StoredPairs(keys, arrays["given"], arrays["error"], arrays["views"])


class Iterations:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.all = [
            self._parsed(text) for (text,) in database.rows("SELECT json FROM iterations ORDER BY number")
        ]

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
        content = io.BytesIO()
        # Not compressed, since the inspector maps slices of the file.
        np.savez(content, **arrays)  # type: ignore[arg-type]
        with writing(stored.path):
            stored.path.parent.mkdir(exist_ok=True)
        replace_file(stored.path, content.getvalue())
        self._database.write("INSERT INTO iterations VALUES (?, ?)", [(summary.number, text)])
        stored.in_memory.update(arrays)
        if self.all:
            self.all[-1].in_memory.clear()
        self.all = [*self.all, stored]

    def _parsed(self, text: str) -> StoredIteration:
        fields = json.loads(text)
        position, signature = fields.pop("position"), fields.pop("signature")
        fields |= {"settings": Settings(**fields["settings"]), "views": tuple(fields["views"])}
        path = self._database.folder / "iterations" / f"{fields['number']}.npz"
        return StoredIteration(Iteration(**fields), path, position, signature)
