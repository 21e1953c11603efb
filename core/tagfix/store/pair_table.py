"""Rows sorted by pair, in which a few pairs can be replaced without copying all the others."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tagfix.keys import NO_KEYS, holds, union

MOST_PATCHED = 256
"""With more replaced pairs than this, they are merged into the others."""


@dataclass(frozen=True, eq=False)
class PairTable:
    """A value. The rows are a structured array with a `key` field; a pair may have several."""

    base: np.ndarray
    base_keys: np.ndarray
    patch: np.ndarray
    patched: np.ndarray
    """The sorted pairs whose rows are those of `patch`."""

    @classmethod
    def of(cls, rows: np.ndarray) -> "PairTable":
        return cls(rows, np.ascontiguousarray(rows["key"]), rows[:0], NO_KEYS)

    @cached_property
    def rows(self) -> np.ndarray:
        if not len(self.patched):
            return self.base
        return _merged(self.base[~holds(self.patched, self.base_keys)], self.patch)

    def on(self, keys: np.ndarray) -> np.ndarray:
        """The rows of these pairs, sorted by pair."""
        keys = union(keys)
        unpatched = keys[~holds(self.patched, keys)]
        starts, stops = (self.base_keys.searchsorted(unpatched, side) for side in ("left", "right"))
        sizes = stops - starts
        places = np.arange(sizes.sum()) + np.repeat(stops - sizes.cumsum(), sizes)
        return _merged(self.base[places], self.patch[holds(keys, self.patch["key"])])

    def replaced(self, keys: np.ndarray, rows: np.ndarray) -> "PairTable":
        """With `rows` in the place of all that these pairs had. Both are sorted by pair."""
        table = PairTable.of(self.rows) if len(self.patched) > MOST_PATCHED else self
        patch = _merged(table.patch[~holds(keys, table.patch["key"])], rows)
        return PairTable(table.base, table.base_keys, patch, union(table.patched, keys))


def _merged(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    if not (len(first) and len(second)):
        return first if len(first) else second
    both = np.concatenate([first, second])
    return both.take(np.argsort(both["key"], kind="stable"))
