"""An image's tags and its likeliest candidates, ticked as the model believes."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TextIO

import numpy as np

from tagfix.checklist.order import instructive_order
from tagfix.checklist.rows import candidates, checkable_tags, finished_images
from tagfix.checklist.ties import Ties
from tagfix.editing.browsing import ImageSet, image_ids
from tagfix.errors import TagfixError
from tagfix.formats import plain_tag
from tagfix.keys import find, holds, images_of, pair_keys, pick, tags_of
from tagfix.lazy_list import LazyList
from tagfix.learning.runner import Engine
from tagfix.likeness.collection_map import Likeness
from tagfix.review.open_pairs import open_pairs
from tagfix.review.suggestions import Suggestions
from tagfix.review.verdicts import Verdict
from tagfix.rules.graph import rule_graph
from tagfix.search.query import images_where
from tagfix.store import lookup
from tagfix.store.current_pairs import LIKELY, current_suggestions
from tagfix.store.iterations import StoredIteration
from tagfix.store.log import Answer
from tagfix.store.state import State
from tagfix.store.stored_pairs import StoredPairs

IMAGES_AT_ONCE = 256


@dataclass(frozen=True)
class ChecklistRow:
    tag: str
    tagged: bool
    """Whether the image has the tag now."""
    chance: float
    """That the image shows the tag. It is 0 or 1 where there is a verdict."""

    @property
    def ticked(self) -> bool:
        return self.chance >= LIKELY


@dataclass(frozen=True)
class Checklist:
    image: str
    rows: tuple[ChecklistRow, ...]
    """The likeliest first."""
    _ties: Ties = field(repr=False, compare=False)

    @property
    def ticked(self) -> set[str]:
        """The tags that the model believes in."""
        return {row.tag for row in self.rows if row.ticked}

    def following(self, tag: str, present: bool) -> dict[str, bool]:
        """The other rows whose ticks follow from this one, by the rules or because the tags are classes."""
        return self._ties.following(tag, present, (row.tag for row in self.rows))

    def verdicts(self, present: Iterable[str], unsure: Iterable[str] = ()) -> list[Verdict]:
        """A yes for each tag that is `present`, with a row or without, and a no for every other row."""
        answers = dict.fromkeys((row.tag for row in self.rows), "no")
        for tags, answer in ((present, "yes"), (unsure, "unsure")):
            answers |= {plain_tag(tag) or tag: answer for tag in ([tags] if isinstance(tags, str) else tags)}
        return [Verdict(self.image, tag, answer) for tag, answer in answers.items()]


class Checklists(LazyList[Checklist]):
    """A sequence of `Checklist`, as they stood when it was made."""

    def __init__(
        self,
        state: State,
        iteration: StoredIteration | None,
        images: np.ndarray,
        rows: list[tuple[np.ndarray, np.ndarray]],
    ) -> None:
        """`rows` has each image's keys, and their chances."""

        def make(place: int) -> Checklist:
            keys, chances = rows[place]
            names = [state.tags.names[tag] for tag in tags_of(keys)]
            own = map(ChecklistRow, names, state.has(keys).tolist(), chances.tolist())
            return Checklist(state.catalog.images.paths[images[place]], tuple(own), Ties(state, iteration))

        super().__init__(len(images), make)
        self._state, self._iteration, self._rows = state, iteration, rows

    def write_csv(self, file: TextIO, *, spreadsheet: bool = False) -> None:
        """A line for each row, in the columns of `Suggestions.write_csv`."""
        state, kept = self._state, current_suggestions(self._iteration, self._state.given).pairs
        keys = np.concatenate([kept.keys[:0], *(keys for keys, _ in self._rows)])
        chances = np.concatenate([kept.error[:0], *(chances for _, chances in self._rows)])
        tagged, views = state.has(keys), pick(kept.view_presence, find(kept.keys, keys), np.nan)
        pairs = StoredPairs(keys, tagged, np.abs(tagged - chances), views)
        Suggestions(state, pairs, self._iteration).write_csv(file, spreadsheet=spreadsheet)


def most_instructive(
    engine: Engine,
    likeness: Likeness,
    count: int,
    folder: str | None,
    text: str | None,
    where: str | None,
    among: ImageSet | None,
) -> Checklists:
    if count < 0:
        raise TagfixError(f"{count} is no number of images")
    store = engine.store
    state, iteration = store.state, store.iterations.get()
    finished = finished_images(state, checkable_tags(state, iteration))
    allowed = lookup.images_matching(state, folder, text) & images_where(store, where, state)
    allowed &= state.catalog.images.listed & ~state.excluded & ~finished
    if among is not None:
        allowed &= np.isin(np.arange(len(allowed)), image_ids(store, among))
    pairs = open_pairs(state, iteration)
    doubt = np.bincount(images_of(pairs.keys), np.minimum(pairs.error, 1 - pairs.error), len(allowed))
    first = np.zeros(0, np.int64)
    if (space := likeness.space_at_hand(state)) and len(space.points):
        first = instructive_order(space, doubt, finished, allowed, count)
    allowed[first] = False
    rest = np.flatnonzero(allowed)
    rest = rest[np.argsort(-doubt[rest], kind="stable")[: count - len(first)]]
    return _checklists(engine, np.concatenate([first, rest]))


def for_image(engine: Engine, path: str) -> Checklist:
    store = engine.store
    return _checklists(engine, np.array([lookup.image_id(store.state.catalog.images, store.root, path)]))[0]


def _checklists(engine: Engine, images: np.ndarray) -> Checklists:
    state, iteration = engine.store.state, engine.store.iterations.get()
    tags = checkable_tags(state, iteration)
    counts, rows = state.counts()[tags], []
    for start in range(0, len(images), IMAGES_AT_ONCE):
        block = images[start : start + IMAGES_AT_ONCE]
        keys = pair_keys(block[:, None], tags)
        tagged = state.has(keys.ravel()).reshape(keys.shape)
        places = find(state.standing_keys, keys.ravel())
        answers = pick(state.standing["answer"], places, Answer.RETRACTED).reshape(keys.shape)
        # The model has no say against a verdict, against `unsure`, or against a file that overruled one.
        chances = np.where(answers == Answer.RETRACTED, _chances(engine, state, keys), tagged)
        shown = tagged | pick(state.standing["seen"], places, False).reshape(keys.shape)
        # A keyword's path holds its ancestors, so they are neither lacking nor to be denied.
        understood = holds(
            rule_graph(state).unwritten.reach(keys[tagged | (chances >= LIKELY)]), keys.ravel()
        )
        lacking = ~shown & ~understood.reshape(keys.shape)
        for own_keys, own_chances, own_shown, own_lacking in zip(keys, chances, shown, lacking, strict=True):
            others = np.flatnonzero(own_lacking)
            chosen = np.append(
                np.flatnonzero(own_shown), others[candidates(own_chances[others], counts[others])]
            )
            chosen = chosen[np.argsort(-own_chances[chosen], kind="stable")]
            rows.append((own_keys[chosen], own_chances[chosen]))
    return Checklists(state, iteration, images, rows)


def _chances(engine: Engine, state: State, keys: np.ndarray) -> np.ndarray:
    """That each tag is present, as Why gives it. A given state that is over 99% sure counts as certain."""
    pairs = engine.live.pairs(state, engine.store.iterations.get(), None)
    errors = np.nan_to_num(pairs.errors_of(keys.ravel()))
    return np.asarray(np.abs(holds(state.given.keys, keys.ravel()) - errors).reshape(keys.shape))
