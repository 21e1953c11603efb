"""The pairs that an iteration keeps: those with a chance of error worth showing."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from tagfix.keys import find, images_of, pair_keys, pick, tag_span, tags_of, take_rows
from tagfix.settings import STEPS


@dataclass(frozen=True, eq=False)
class StoredPairs:
    keys: np.ndarray
    given: np.ndarray
    error: np.ndarray
    """The chance that the given state is wrong."""
    view_presence: np.ndarray
    """(pairs, views)"""
    terms: np.ndarray = field(default_factory=lambda: np.zeros(0))
    """(pairs, views + STEPS): what each adds to the log-odds that the tag is there. NaN where unknown."""

    def __post_init__(self) -> None:
        if self.terms.ndim < 2:
            shape = len(self.keys), self.view_presence.shape[1] + len(STEPS)
            object.__setattr__(self, "terms", np.full(shape, np.nan, np.float16))

    @property
    def tags(self) -> np.ndarray:
        """Those that have a pair. The keys must be sorted."""
        tags = tags_of(self.keys)
        return tags[np.diff(tags, prepend=-1) > 0]

    @property
    def presence(self) -> np.ndarray:
        """The chance that the tag is there."""
        return np.where(self.given, 1 - self.error, self.error)

    @property
    def first_error(self) -> np.ndarray:
        """The `error` before the verdicts on other pairs, and before the rules."""
        shifts = np.nan_to_num(self.terms[:, -2:]).sum(axis=1, dtype=np.float32)
        return self.error / (self.error + (1 - self.error) * np.exp(np.where(self.given, -shifts, shifts)))

    def take(self, places: np.ndarray | slice) -> "StoredPairs":
        return StoredPairs(*take_rows(vars(self).values(), places))

    def joined(self, other: "StoredPairs") -> "StoredPairs":
        if not len(other.keys):
            return self
        return self.concatenated([self, other])

    @classmethod
    def concatenated(cls, parts: Sequence["StoredPairs"]) -> "StoredPairs":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def with_tags(self, tags: np.ndarray, others: "StoredPairs") -> "StoredPairs":
        """These sorted pairs, with the `others` in place of those of some tags."""
        others, parts, start = others.take(np.argsort(others.keys)), [], 0
        for tag in np.sort(tags).tolist():
            span = tag_span(self.keys, tag)
            parts += [self.take(slice(start, span.start)), others.take(tag_span(others.keys, tag))]
            start = span.stop
        return self.concatenated([*parts, self.take(slice(start, None))])

    def errors_of(self, keys: np.ndarray) -> np.ndarray:
        """NaN for a pair that was not kept."""
        return pick(self.error, find(self.keys, keys), np.nan)

    def as_arrays(self) -> dict[str, np.ndarray]:
        tags, counts = np.unique(self.keys >> 32, return_counts=True)
        arrays = {"tags": tags, "counts": counts, "images": self.keys.astype(np.uint32), "given": self.given}
        arrays |= {"error": self.error.astype(np.float32), "views": self.view_presence.astype(np.float16)}
        arrays |= {"terms": self.terms.astype(np.float16, copy=False)}
        return {f"pairs/{name}": array for name, array in arrays.items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "StoredPairs":
        """The reverse of `as_arrays`, given the names without `pairs/`."""
        keys = pair_keys(arrays["images"], np.repeat(arrays["tags"], arrays["counts"]))
        return cls(keys, arrays["given"], arrays["error"], arrays["views"], arrays.get("terms", np.zeros(0)))

    def rows_of(self, tag: int) -> np.ndarray:
        """One tag's pairs as a single array. The keys must be sorted."""
        own = self.take(tag_span(self.keys, tag))
        rows = np.empty(len(own.keys), _row_type(self.view_presence.shape[1]))
        rows["image"], rows["given"] = images_of(own.keys), own.given
        rows["error"], rows["views"], rows["terms"] = own.error, own.view_presence, own.terms
        return rows

    @classmethod
    def from_rows(cls, by_tag: Mapping[int, np.ndarray], views: int) -> "StoredPairs":
        tags = sorted(tag for tag, rows in by_tag.items() if len(rows))
        rows = np.concatenate(
            [np.empty(0, _row_type(views)), *(_with_terms(by_tag[tag], views) for tag in tags)]
        )
        keys = pair_keys(rows["image"], np.repeat(tags, [len(by_tag[tag]) for tag in tags]))
        return cls(keys, *(rows[name].copy() for name in ("given", "error", "views", "terms")))

    def unlike(self, other: "StoredPairs") -> Iterator[tuple[int, np.ndarray]]:
        """The rows of each tag whose pairs differ from the other's."""
        for tag in np.union1d(self.tags, other.tags).tolist():
            own, others = (vars(each.take(tag_span(each.keys, tag))).values() for each in (self, other))
            if not all(map(identical, own, others)):
                yield tag, self.rows_of(tag)


def identical(first: np.ndarray, second: np.ndarray) -> bool:
    """Byte for byte, so that NaN equals NaN."""
    return (first.dtype, first.shape) == (second.dtype, second.shape) and first.tobytes() == second.tobytes()


def _row_type(views: int) -> np.dtype:
    chances = [("error", "<f4"), ("views", "<f2", (views,)), ("terms", "<f2", (views + len(STEPS),))]
    return np.dtype([("image", "<u4"), ("given", "?"), *chances])


def _with_terms(rows: np.ndarray, views: int) -> np.ndarray:
    """Formats 1 and 2 stored none."""
    if "terms" in (names := list(rows.dtype.names or ())):
        return rows
    widened = np.empty(len(rows), _row_type(views))
    widened[names], widened["terms"] = rows, np.nan
    return widened
