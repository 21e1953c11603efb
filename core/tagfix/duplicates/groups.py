"""The groups of duplicates, and the leaks between splits, as the user sees them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tagfix import duplicates
from tagfix.duplicates.membership import group_labels
from tagfix.errors import TagfixError
from tagfix.formats import file_size, precedence
from tagfix.keys import images_of, tags_of
from tagfix.lazy_list import LazyList
from tagfix.progress import Progress
from tagfix.store.state import State
from tagfix.store.store import Store


class Size(NamedTuple):
    """All 0 for a file that cannot be read."""

    width: int
    height: int
    bytes: int


@dataclass(frozen=True)
class DuplicateGroup:
    """Copies of one picture. Each tuple has an entry for each image; among leaks, for each of its splits."""

    images: tuple[str, ...]
    kinds: tuple[str, ...]
    """exact if another of the files is identical byte for byte, and else near."""
    splits: tuple[str, ...]
    """Empty names where the collection has no splits."""
    tags: tuple[tuple[str, ...], ...]
    kind: str
    """exact if all the files are identical, and else near."""
    _root: Path = field(repr=False, compare=False)

    @cached_property
    def differing_tags(self) -> list[str]:
        """Those that some of the images have and others lack."""
        return sorted(set().union(*self.tags) - set(self.tags[0]).intersection(*self.tags))

    @cached_property
    def sizes(self) -> tuple[Size, ...]:
        """Read from the files when first asked for."""
        return tuple(_size(self._root / image) for image in self.images)

    @cached_property
    def best(self) -> str:
        """The copy to keep: one in a test or validation split, and of those the better picture."""
        from tagfix.duplicates.quality import best_of

        first = max(map(precedence, self.splits))
        images = [
            image for image, split in zip(self.images, self.splits, strict=True) if precedence(split) == first
        ]
        images.sort(key=len)  # A copy's name is usually the original's with something added.
        is_settled = self.kind == "exact" or len(images) == 1
        return images[0 if is_settled else best_of([self._root / image for image in images])]


@dataclass(frozen=True)
class Leaks:
    """The groups of duplicates that span splits. `str` gives it in words."""

    groups: Sequence[DuplicateGroup]
    shares: Mapping[str, float]
    """For each split, the share of its images that have a copy in another."""
    images: Sequence[str]
    """Exclude these to end the leaks. Test keeps its copies before validation, and that before training."""
    listed_twice: Sequence[str] = ()
    """Files that several splits list. Excluding one would take it from all, so `images` lacks them."""

    def __str__(self) -> str:
        if len(self.shares) < 2:
            return "The collection has no splits to leak between."
        if not self.groups:
            return "No picture was found in more than one split."
        touched = ", ".join(f"{100 * share:.3g}% of {name}" for name, share in self.shares.items() if share)
        pictures = "1 picture is" if len(self.groups) == 1 else f"{len(self.groups):,} pictures are"
        return f"{pictures} in more than one split: {touched}."


class DuplicateGroups(LazyList[DuplicateGroup]):
    """By their first path, with the tags as they stood when it was made."""

    def __init__(self, store: Store, only_leaks: bool = False) -> None:
        with store.lock:
            state, labels = store.state, group_labels(store)
        listings = _listings(state, labels.groups, only_leaks)
        self.members = [own for own in listings if not only_leaks or len({split for _, split in own}) > 1]

        listed = np.array([image for own in self.members for image, _ in own], np.int64)
        keys = state.wanted[np.isin(images_of(state.wanted), listed)]
        tags: defaultdict[int, list[str]] = defaultdict(list)
        for image, tag in zip(images_of(keys).tolist(), tags_of(keys).tolist(), strict=True):
            tags[image].append(state.tags.names[tag])

        def make(place: int) -> DuplicateGroup:
            own, splits = zip(*self.members[place], strict=True)
            counts = Counter(contents := labels.contents[list(own)].tolist())
            return DuplicateGroup(
                tuple(state.catalog.images.paths[image] for image in own),
                tuple("exact" if counts[content] > 1 else "near" for content in contents),
                splits,
                tuple(tuple(sorted(tags[image])) for image in own),
                "exact" if len(counts) == 1 else "near",
                store.root,
            )

        super().__init__(len(self.members), make)


def find_groups(store: Store, progress: Progress) -> DuplicateGroups:
    """The groups of copies, after a new search if the images have changed."""
    duplicates.search_duplicates(store, progress)
    return DuplicateGroups(store)


def leaked_images(store: Store, progress: Progress) -> np.ndarray:
    """A mask over the image ids, of the copies that an export without leaks leaves out."""
    if len(store.state.catalog.splits) < 2:
        raise TagfixError(f"{store.source.path}: has no splits to leak between; open the whole data set")
    leaked, images = find_leaks(store, progress).images, store.state.catalog.images
    mask = np.zeros(len(images.paths), bool)
    mask[[images.ids[path] for path in leaked]] = True
    return mask


def find_leaks(store: Store, progress: Progress) -> Leaks:
    """The groups of copies that span splits, and the share of each split that they touch."""
    if len(store.state.catalog.splits) > 1:
        duplicates.search_duplicates(store, progress)
    state, groups = store.state, DuplicateGroups(store, only_leaks=True)
    paths = state.catalog.images.paths
    touched = Counter(split for members in groups.members for _, split in members)
    shares = {
        name: touched[name] / max(int((~state.excluded[ids]).sum()), 1)
        for name, ids in state.catalog.splits.items()
    }
    surplus: list[str] = []
    listed_twice: list[str] = []
    for members in groups.members:
        keeper = max((split for _, split in members), key=precedence)
        kept = {image for image, split in members if split == keeper}
        for image in dict.fromkeys(image for image, split in members if split != keeper):
            (listed_twice if image in kept else surplus).append(paths[image])
    return Leaks(groups, shares, surplus, listed_twice)


def _listings(state: State, groups: np.ndarray, every_split: bool) -> Iterable[list[tuple[int, str]]]:
    """Each group's images with their splits. With `every_split`, a file in two is a group by itself."""
    counts = np.zeros(len(groups), int)
    for ids in state.catalog.splits.values():
        counts[ids] += 1
    wanted = (groups >= 0) | (every_split & (counts > 1) & ~state.excluded)
    splits = defaultdict(list)
    for name, ids in state.catalog.splits.items():
        for image in ids[wanted[ids]].tolist():
            splits[image].append(name)
    listings: defaultdict[int, list[tuple[int, str]]] = defaultdict(list)
    in_order = state.catalog.images.in_order
    for image in in_order[wanted[in_order]].tolist():
        names = splits.get(image, [""])
        names = names if every_split else [max(names, key=precedence)]
        listings[groups[image] if groups[image] >= 0 else ~image] += [(image, name) for name in names]
    return listings.values()


def _size(file: Path) -> Size:
    from tagfix.images import image_size

    size = image_size(file)
    return Size(*size, file_size(file)) if size else Size(0, 0, 0)
