"""An image and a tag as one integer. Sorted keys run tag by tag, so one tag's pairs are a slice."""

from collections.abc import Iterable, Mapping

import numpy as np

NO_KEYS = np.zeros(0, np.int64)


def pair_keys(images: np.ndarray | int, tags: np.ndarray | int) -> np.ndarray:
    return np.asarray(tags, np.int64) << 32 | np.asarray(images, np.int64)


def images_of(keys: np.ndarray) -> np.ndarray:
    return keys & 0xFFFFFFFF


def tags_of(keys: np.ndarray) -> np.ndarray:
    return keys >> 32


def tag_span(sorted_keys: np.ndarray, tag: int) -> slice:
    start, stop = np.searchsorted(sorted_keys, [tag << 32, (tag + 1) << 32])
    return slice(int(start), int(stop))


def find(sorted_keys: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """The place of each key, or -1."""
    if not len(sorted_keys):
        return np.full(len(keys), -1)
    places = np.minimum(sorted_keys.searchsorted(keys), len(sorted_keys) - 1)
    return np.where(sorted_keys[places] == keys, places, -1)


def holds(sorted_keys: np.ndarray, keys: np.ndarray) -> np.ndarray:
    return find(sorted_keys, keys) >= 0


def without(keys: np.ndarray, sorted_keys: np.ndarray) -> np.ndarray:
    return keys[~holds(sorted_keys, keys)]


def last_of_each(keys: np.ndarray) -> np.ndarray:
    """The places of each key's last occurrence, in the order of the keys."""
    order = np.argsort(keys, kind="stable")
    in_order, last = keys[order], np.ones(len(keys), bool)
    last[:-1] = in_order[1:] != in_order[:-1]
    return order[last]


def union(*parts: np.ndarray) -> np.ndarray:
    """Sorted, and each key once. The stable sort is quick on parts that are sorted already."""
    keys = np.sort(np.concatenate(parts), kind="stable")
    first = np.ones(len(keys), bool)
    first[1:] = keys[1:] != keys[:-1]
    return keys[first]


def take_rows(arrays: Iterable[np.ndarray], places: np.ndarray | slice) -> list[np.ndarray]:
    """`array[places]` of each. For the rows of a narrow matrix, `take` is several times as fast."""
    if isinstance(places, slice):
        return [each[places] for each in arrays]
    places = np.flatnonzero(places) if places.dtype == bool else places
    return [each.take(places, axis=0) for each in arrays]


def pick(values: np.ndarray, places: np.ndarray, default: float) -> np.ndarray:
    """`values[places]`, with the default where a place is -1."""
    picked = np.full((len(places), *values.shape[1:]), default, values.dtype)
    picked[places >= 0] = values[places[places >= 0]]
    return picked


def places_of(ids: np.ndarray, count: int) -> np.ndarray:
    """For each id below `count`, its place in `ids`, or -1."""
    places = np.full(count, -1)
    places[ids[ids >= 0]] = np.flatnonzero(ids >= 0)
    return places


class Links:
    """For each tag, some other tags."""

    def __init__(self, others: Mapping[int, Iterable[int]] | None = None) -> None:
        others = others or {}
        links = np.array(sorted((tag, other) for tag in others for other in others[tag]), np.int64)
        self.tags, self.others = np.ascontiguousarray(links.reshape(-1, 2).T)

    def follow(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The place in `keys` that each link starts from, and the same image's pair that it leads to."""
        starts, stops = (np.searchsorted(self.tags, tags_of(keys), side) for side in ("left", "right"))
        places = np.repeat(np.arange(len(keys)), stops - starts)
        links = np.arange(len(places)) + (stops - np.cumsum(stops - starts))[places]
        return places, pair_keys(images_of(keys[places]), self.others[links])

    def reach(self, keys: np.ndarray) -> np.ndarray:
        """The sorted pairs that the links lead to."""
        return union(self.follow(keys)[1])
