"""The groups of duplicates, and the leaks between splits, as the user sees them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tagfix.formats import HELD_OUT
from tagfix.project.fingerprints import status_of
from tagfix.project.keys import images_of, tags_of
from tagfix.project.state import State
from tagfix.project.store import Store
from tagfix.review.rows import Rows
from tagfix.review.twins import twin_labels


class Size(NamedTuple):
    """All 0 for a file that cannot be read."""

    width: int
    height: int
    bytes: int


@dataclass(frozen=True)
class DuplicateGroup:
    """Copies of one picture. Each tuple has an entry for each image."""

    images: tuple[str, ...]
    kinds: tuple[str, ...]
    """exact if another of the files is identical byte for byte, and else near."""
    splits: tuple[str, ...]
    """Empty names where the collection has no splits."""
    tags: tuple[tuple[str, ...], ...]
    kind: str
    """exact if all the files are identical, and else near."""
    _root: Path = field(repr=False, compare=False)

    @property
    def differing_tags(self) -> list[str]:
        """Those that some of the images have and others lack."""
        return sorted(set().union(*self.tags) - set(self.tags[0]).intersection(*self.tags))

    @cached_property
    def sizes(self) -> tuple[Size, ...]:
        """Read from the files when first asked for."""
        return tuple(_size(self._root / image) for image in self.images)

    @property
    def best(self) -> str:
        """The copy to keep: one in a test or validation split, then the most pixels, then the most bytes."""

        def merit(place: int) -> tuple[int, ...]:
            width, height, size = self.sizes[place]
            return _precedence(self.splits[place]), width * height, size, -len(self.images[place])

        return self.images[max(range(len(self.images)), key=merit)]


@dataclass(frozen=True)
class Leaks:
    """The groups of duplicates that span splits. `str` gives it in words."""

    groups: Sequence[DuplicateGroup]
    shares: Mapping[str, float]
    """For each split, the share of its images that have a copy in another."""
    images: Sequence[str]
    """Exclude these to end the leaks. Test keeps its copies before validation, and that before training."""

    def __str__(self) -> str:
        if len(self.shares) < 2:
            return "The collection has no splits to leak between."
        if not self.groups:
            return "No picture was found in more than one split."
        touched = ", ".join(f"{100 * share:.3g}% of {name}" for name, share in self.shares.items() if share)
        pictures = "1 picture is" if len(self.groups) == 1 else f"{len(self.groups):,} pictures are"
        return f"{pictures} in more than one split: {touched}."


class Groups(Rows[DuplicateGroup]):
    """By their first path, with the tags as they stood when it was made."""

    def __init__(self, store: Store, only_leaks: bool = False) -> None:
        with store.lock:
            state, labels = store.state, twin_labels(store)
        ids = state.catalog.images.in_order
        ids = ids[labels.groups[ids] >= 0]
        _, firsts, places = np.unique(labels.groups[ids], return_index=True, return_inverse=True)
        order = np.argsort(firsts[places], kind="stable")
        members = np.split(ids[order], np.unique(firsts[places][order], return_index=True)[1])[1:]
        self.split_of = split_of = _split_names(state)
        self.members = [each for each in members if not only_leaks or len(set(split_of[each])) > 1]

        keys = state.wanted[labels.groups[images_of(state.wanted)] >= 0]
        tags: defaultdict[int, list[str]] = defaultdict(list)
        for image, tag in zip(images_of(keys).tolist(), tags_of(keys).tolist(), strict=True):
            tags[image].append(state.tags.names[tag])

        def make(place: int) -> DuplicateGroup:
            own = self.members[place].tolist()
            counts = Counter(contents := labels.contents[own].tolist())
            return DuplicateGroup(
                tuple(state.catalog.images.paths[image] for image in own),
                tuple("exact" if counts[content] > 1 else "near" for content in contents),
                tuple(split_of[own]),
                tuple(tuple(sorted(tags[image])) for image in own),
                "exact" if len(counts) == 1 else "near",
                store.root,
            )

        super().__init__(len(self.members), make)


def leaks(store: Store) -> Leaks:
    state, groups = store.state, Groups(store, only_leaks=True)
    touched = Counter(name for members in groups.members for name in groups.split_of[members])
    shares = {
        name: touched[name] / max(int((~state.excluded[ids]).sum()), 1)
        for name, ids in state.catalog.splits.items()
    }
    surplus = []
    for members in groups.members:
        names = groups.split_of[members]
        surplus += members[names != max(names, key=_precedence)].tolist()
    return Leaks(groups, shares, [state.catalog.images.paths[image] for image in surplus])


def _split_names(state: State) -> np.ndarray:
    names = np.full(len(state.catalog.images.paths), "", object)
    for name, ids in state.catalog.splits.items():
        names[ids] = name
    return names


def _precedence(split: str) -> int:
    """Removing an image from a test split would change the benchmark, so the others give way."""
    return (split in HELD_OUT) + (split == "test")


def _size(file: Path) -> Size:
    from tagfix.errors import TagfixError
    from tagfix.images import load_image

    try:
        return Size(*load_image(file).size, status_of(file).size)
    except TagfixError:
        return Size(0, 0, 0)
