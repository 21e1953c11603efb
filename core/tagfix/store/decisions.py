"""Decisions other than verdicts and vocabulary edits: rules, captions, exclusions and so on.

The store keeps them, undoes them, and follows their tags through renames and their images through moves.
What one kind means is up to the module that owns it, which reads its decisions with `reads`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import Any, Protocol, TypeVar

import numpy as np

from tagfix.keys import NO_KEYS, last_of_each, pair_keys, tags_of
from tagfix.store.tag_edits import TagEdit, edited

T = TypeVar("T")
NO_IMAGE = 2**32 - 1

NEW_TAG = "new tag"
"""Its tags are in the vocabulary even if no image has them. The value is a description, which may be
empty, if the user chose to teach them."""
EXCLUSION = "exclusion"
"""The value is true to exclude its images, and false to take them back in."""
ORDER = "order"
"""Pairs: the tags that lead each image's list, in their order. They follow renames on some images too."""
SAME_PICTURE = "same picture"
"""The value holds, for each of its images, the earlier one whose entries in the log now count for it."""
ANOTHER_PICTURE = "another picture"
"""The value holds, for each of its images, the earlier one that it is not."""
SET_ASIDE = "set aside"
"""The value says, by reviewer's name, whether none of their verdicts count."""


@dataclass(frozen=True, eq=False)
class Decision:
    kind: str
    """Stored, so a kind keeps its name and the shape of its value for good."""
    tags: np.ndarray = field(default_factory=lambda: NO_KEYS)
    """Ids, which follow later renames of the whole collection. A deleted tag becomes -1."""
    images: np.ndarray = field(default_factory=lambda: NO_KEYS)
    value: Any = None
    """Anything that JSON can hold."""
    reviewer: str = ""
    position: int = 0
    batch: int = 0

    def __post_init__(self) -> None:
        for name in ("tags", "images"):
            object.__setattr__(self, name, np.asarray(getattr(self, name), np.int64))

    @property
    def keys(self) -> np.ndarray:
        """For a decision on pairs, with one image for each tag. Negative where the tag was deleted."""
        return pair_keys(self.images, self.tags)


class Decisions:
    """The decisions in force. Verdicts leave this object alone, so what is read from it is kept."""

    def __init__(self, logged: tuple[Decision, ...], edits: tuple[TagEdit, ...]) -> None:
        self.logged, self.edits = logged, edits
        self._read: dict[object, tuple[Any, int]] = {}
        """Each reader's result, and how many of the decisions it covers."""

    def of(self, *kinds: str) -> list[Decision]:
        """The oldest first, in today's vocabulary."""
        return self._today([decision for decision in self.logged if decision.kind in kinds])

    def _today(self, chosen: list[Decision]) -> list[Decision]:
        if not chosen or not self.edits:
            return chosen
        sizes = [len(decision.tags) for decision in chosen]
        since = np.repeat([decision.position for decision in chosen], sizes)
        keys = [each.keys if each.kind == ORDER else pair_keys(NO_IMAGE, each.tags) for each in chosen]
        parts = np.split(tags_of(edited(np.concatenate(keys), since, self.edits)), np.cumsum(sizes)[:-1])
        return [replace(decision, tags=part) for decision, part in zip(chosen, parts, strict=True)]

    def read(self, reader: Callable[..., T], kinds: Sequence[str], goes_on: bool) -> T:
        result: T
        result, covered = self._read.get(reader, (None, 0))
        later = [decision for decision in self.logged[covered:] if decision.kind in kinds]
        if later and covered and goes_on:
            result = reader(self._today(later), result)
        elif later or reader not in self._read:
            result = reader(self.of(*kinds))
        self._read[reader] = result, len(self.logged)
        return result

    def extended(self, later: tuple[Decision, ...]) -> "Decisions":
        """With more decisions and the same edits, so that what was read is not read again."""
        if not later:
            return self
        longer = Decisions(self.logged + later, self.edits)
        longer._read = self._read.copy()
        return longer

    def followed_by(self, edits: Sequence[TagEdit], more: Sequence[Decision], position: int) -> "Decisions":
        """As they would be with one more batch after that position of the log."""
        logged = (replace(decision, position=position + 2) for decision in more)
        coming = (replace(edit, position=position + 1) for edit in edits)
        return Decisions((*self.logged, *logged), (*self.edits, *coming))

    def changed_to(self, logged: tuple[Decision, ...], edits: tuple[TagEdit, ...]) -> "Decisions":
        return self if (logged, edits) == (self.logged, self.edits) else Decisions(logged, edits)


class HasDecisions(Protocol):
    @property
    def decisions(self) -> Decisions: ...


def reads(*kinds: str, goes_on: bool = False) -> Callable[[Callable[..., T]], Callable[[HasDecisions], T]]:
    """Turn a function of these kinds' decisions into a cached function of a `State`.

    One that `goes_on` may get only the later decisions, with its earlier result, which it must not change.
    """

    def decorate(reader: Callable[..., T]) -> Callable[[HasDecisions], T]:
        @wraps(reader)
        def read(state: HasDecisions) -> T:
            return state.decisions.read(reader, kinds, goes_on)

        return read

    return decorate


@reads(NEW_TAG)
def new_tags(decisions: Sequence[Decision]) -> dict[int, str]:
    """The description of each tag that was added by name."""
    return {tag: each.value or "" for each in decisions for tag in each.tags.tolist() if tag >= 0}


@reads(NEW_TAG)
def asked_tags(decisions: Sequence[Decision]) -> list[int]:
    """The tags that the user chose to teach."""
    return [tag for each in decisions if each.value is not None for tag in each.tags.tolist() if tag >= 0]


@reads(SET_ASIDE)
def reviewers_set_aside(decisions: Sequence[Decision]) -> frozenset[str]:
    last = {name: aside for each in decisions for name, aside in each.value.items()}
    return frozenset(name for name, aside in last.items() if aside)


@reads(EXCLUSION, goes_on=True)
def excluded_images(decisions: Sequence[Decision], earlier: np.ndarray = NO_KEYS) -> np.ndarray:
    """Sorted ids."""
    images = np.concatenate([earlier, *(each.images for each in decisions)])
    excludes = np.repeat(
        [True, *(each.value for each in decisions)], [len(earlier), *(len(d.images) for d in decisions)]
    )
    last = last_of_each(images)
    return images[last[excludes[last]]]
