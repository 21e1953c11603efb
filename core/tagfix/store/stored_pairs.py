"""The pairs that an iteration keeps: those with a chance of error worth showing."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tagfix.keys import find, images_of, pair_keys, pick, tag_span, tags_of


@dataclass(frozen=True, eq=False)
class StoredPairs:
    keys: np.ndarray
    given: np.ndarray
    error: np.ndarray
    """The chance that the given state is wrong."""
    view_presence: np.ndarray

    def take(self, places: np.ndarray | slice) -> "StoredPairs":
        if isinstance(places, slice) or places.dtype == bool:
            return StoredPairs(*(part[places] for part in vars(self).values()))
        # For rows, `take` is several times quicker than an index.
        return StoredPairs(*(part.take(places, axis=0) for part in vars(self).values()))

    def joined(self, other: "StoredPairs") -> "StoredPairs":
        if not len(other.keys):
            return self
        return self.concatenated([self, other])

    @classmethod
    def concatenated(cls, parts: Sequence["StoredPairs"]) -> "StoredPairs":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def errors_of(self, keys: np.ndarray) -> np.ndarray:
        """NaN for a pair that was not kept."""
        return pick(self.error, find(self.keys, keys), np.nan)

    def as_arrays(self) -> dict[str, np.ndarray]:
        tags, counts = np.unique(self.keys >> 32, return_counts=True)
        arrays = {"tags": tags, "counts": counts, "images": self.keys.astype(np.uint32), "given": self.given}
        arrays |= {"error": self.error.astype(np.float32), "views": self.view_presence.astype(np.float16)}
        return {f"pairs/{name}": array for name, array in arrays.items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "StoredPairs":
        """The reverse of `as_arrays`, given the names without `pairs/`."""
        keys = pair_keys(arrays["images"], np.repeat(arrays["tags"], arrays["counts"]))
        return cls(keys, arrays["given"], arrays["error"], arrays["views"])

    def rows_of(self, tag: int) -> np.ndarray:
        """One tag's pairs as a single array. The keys must be sorted."""
        own = self.take(tag_span(self.keys, tag))
        rows = np.empty(len(own.keys), _row_type(self.view_presence.shape[1]))
        rows["image"], rows["given"] = images_of(own.keys), own.given
        rows["error"], rows["views"] = own.error, own.view_presence
        return rows

    @classmethod
    def from_rows(cls, by_tag: Mapping[int, np.ndarray], views: int) -> "StoredPairs":
        tags = sorted(tag for tag, rows in by_tag.items() if len(rows))
        rows = np.concatenate([np.empty(0, _row_type(views)), *(by_tag[tag] for tag in tags)])
        keys = pair_keys(rows["image"], np.repeat(tags, [len(by_tag[tag]) for tag in tags]))
        return cls(keys, rows["given"].copy(), rows["error"].copy(), rows["views"].copy())

    def unlike(self, other: "StoredPairs") -> Iterator[tuple[int, np.ndarray]]:
        """The rows of each tag whose pairs differ from the other's."""
        for tag in np.union1d(tags_of(self.keys), tags_of(other.keys)).tolist():
            if not identical(rows := self.rows_of(tag), other.rows_of(tag)):
                yield tag, rows


def identical(first: np.ndarray, second: np.ndarray) -> bool:
    """Byte for byte, so that NaN equals NaN."""
    return (first.dtype, first.shape) == (second.dtype, second.shape) and first.tobytes() == second.tobytes()


def _row_type(views: int) -> np.dtype:
    return np.dtype([("image", "<u4"), ("given", "?"), ("error", "<f4"), ("views", "<f2", (views,))])
