"""Decisions other than verdicts and vocabulary edits: rules, captions, exclusions and so on.

The store keeps them, undoes them, and follows their tags through renames and their images through moves.
What one kind means is up to the module that owns it, which reads its decisions with `reads`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import Any, Protocol, TypeVar

import numpy as np

from tagfix.project.edits import TagEdit, edited_tags
from tagfix.project.keys import NO_KEYS, pair_keys

T = TypeVar("T")

NEW_TAG = "new tag"
"""Its tags are in the vocabulary even if no image has them. The value is a description, which may be
empty, if the user chose to teach them."""
EXCLUSION = "exclusion"
"""The value is true to exclude its images, and false to take them back in."""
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
        self._read: dict[object, Any] = {}

    def of(self, *kinds: str) -> list[Decision]:
        """The oldest first, in today's vocabulary."""
        chosen = [decision for decision in self.logged if decision.kind in kinds]
        if not chosen or not self.edits:
            return chosen
        sizes = [len(decision.tags) for decision in chosen]
        since = np.repeat([decision.position for decision in chosen], sizes)
        tags = edited_tags(np.concatenate([decision.tags for decision in chosen]), since, self.edits)
        parts = np.split(tags, np.cumsum(sizes)[:-1])
        return [replace(decision, tags=part) for decision, part in zip(chosen, parts, strict=True)]

    def read(self, reader: Callable[[Sequence[Decision]], T], kinds: Sequence[str]) -> T:
        if reader not in self._read:
            self._read[reader] = reader(self.of(*kinds))
        result: T = self._read[reader]
        return result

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


def reads(*kinds: str) -> Callable[[Callable[[Sequence[Decision]], T]], Callable[[HasDecisions], T]]:
    """Turn a function of these kinds' decisions into a cached function of a `State`."""

    def decorate(reader: Callable[[Sequence[Decision]], T]) -> Callable[[HasDecisions], T]:
        @wraps(reader)
        def read(state: HasDecisions) -> T:
            return state.decisions.read(reader, kinds)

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


@reads(EXCLUSION)
def excluded_images(decisions: Sequence[Decision]) -> np.ndarray:
    """Sorted ids."""
    excluded = NO_KEYS
    for each in decisions:
        excluded = (np.union1d if each.value else np.setdiff1d)(excluded, each.images)
    return excluded
