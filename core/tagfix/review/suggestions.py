"""The queues: which suggestions there are, and in which order."""

import csv
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, TextIO, TypedDict

import numpy as np

from tagfix import notebook
from tagfix.duplicates.membership import duplicate_groups
from tagfix.editing.browsing import ImageSet, image_ids, largest_first
from tagfix.errors import TagfixError, require_choice
from tagfix.keys import NO_KEYS, find, holds, images_of, pair_keys, pick, tag_span, tags_of
from tagfix.lazy_list import LazyList
from tagfix.review.random_questions import open_random_questions, with_random_questions
from tagfix.review.replacements import replacements
from tagfix.review.second_looks import doubted_verdicts, with_second_looks
from tagfix.review.taught_tags import taught_tags
from tagfix.review.verdicts import Verdict
from tagfix.review.view_quality import disagreement, invisible_tags
from tagfix.search.query import images_where
from tagfix.spreadsheet import guarded
from tagfix.store import lookup
from tagfix.store.current_pairs import LIKELY, current_suggestions
from tagfix.store.iterations import StoredIteration
from tagfix.store.log import Answer
from tagfix.store.state import State
from tagfix.store.store import Store
from tagfix.store.stored_pairs import StoredPairs

STATES = ("open", "accepted", "rejected", "unsure", "flagged")
OPEN, ACCEPTED, REJECTED, UNSURE, FLAGGED = range(len(STATES))
ROWS_AT_ONCE = 10_000


@dataclass(frozen=True)
class Suggestion:
    image: str
    tag: str
    action: Literal["add", "remove"]
    probability: float
    """The chance that this change is right. NaN for a reviewed pair that was never suggested."""
    views: Mapping[str, float]
    """Each view's chance that the tag is present, for the views that the image has."""
    state: str = "open"
    """open, accepted, rejected, unsure, or flagged once another program has overruled its verdict."""
    views_disagree: bool = False
    partner: str = ""
    """Where the tags are classes: the one that this addition replaces, or that replaces this removal."""
    look: int = 1
    """2 for an informative question that is asked again, since much else contradicts its answer."""

    def accepted(self, source: str = "seen") -> Verdict:
        return self._verdict(self.action == "add", source)

    def rejected(self) -> Verdict:
        return self._verdict(self.action != "add", "seen")

    def _verdict(self, present: bool, source: str) -> Verdict:
        look = self.look if self.look > 1 and source == "seen" else 0
        return Verdict(self.image, self.tag, "yes" if present else "no", source, look=look)


class SuggestionFilter(TypedDict, total=False):
    """The arguments of `Project.suggestions`, which explains them."""

    min_probability: float | None
    order: str
    limit: int | None
    tag: str | None
    action: str | None
    image: str | None
    folder: str | None
    text: str | None
    where: str | None
    among: ImageSet | None
    state: str
    disagreement: bool
    copies: str | None
    live: bool


class Suggestions(LazyList[Suggestion]):
    """A sequence of `Suggestion`, as they stood when it was made."""

    def __init__(
        self,
        state: State,
        pairs: StoredPairs,
        iteration: StoredIteration | None,
        root: Path | None = None,
        questions: bool = False,
    ) -> None:
        """Among `questions`, a pair that has a verdict is asked again."""

        def make(place: int) -> Suggestion:
            key = pairs.keys[place : place + 1]
            partner = classes[images_of(key)[0], int(pairs.given[place])] if len(classes) else -1
            chances = zip(views, pairs.view_presence[place].tolist(), strict=True)
            return Suggestion(
                state.catalog.images.paths[images_of(key)[0]],
                state.tags.names[tags_of(key)[0]],
                "remove" if pairs.given[place] else "add",
                float(pairs.error[place]),
                {view: chance for view, chance in chances if not math.isnan(chance)},
                STATES[states[place]],
                bool(disagree(tags_of(key), pairs.view_presence[place : place + 1])[0]),
                state.tags.names[partner] if partner >= 0 else "",
                int(looks[place]),
            )

        views = iteration.summary.views if iteration else ()
        states, disagree = _states(state, pairs.keys, pairs.given), disagreement(state, iteration)
        again = questions & np.isin(states, (ACCEPTED, REJECTED))
        states, looks = np.where(again, OPEN, states), 1 + again
        classes = replacements(iteration, state.given)
        self._looks = looks if questions else None
        super().__init__(len(pairs.keys), make)
        self._state, self._pairs, self._iteration, self.root = state, pairs, iteration, root
        self.views = views
        """The names of all the iteration's views."""

    def _repr_html_(self) -> str | None:
        return notebook.suggestions_html(self, self.root) if self.root else None

    @property
    def expected_mistakes(self) -> float:
        """How many would be wrong if all were accepted."""
        return float(np.nansum(1 - self._pairs.error))

    def images(self) -> Sequence[str]:
        """Each image's path once, in the order of its first suggestion."""
        images, paths = images_of(self._pairs.keys), self._state.catalog.images.paths
        firsts = images[np.sort(np.unique(images, return_index=True)[1])]
        return LazyList(len(firsts), lambda place: paths[firsts[place]])

    def without(self, pairs: Iterable[Suggestion]) -> "Suggestions":
        """The same list, less those on the same image and tag as one of these."""
        return self._where(~self._are_among(pairs))

    def among(self, pairs: Iterable[Suggestion]) -> "Suggestions":
        """Only those on the same image and tag as one of these."""
        return self._where(self._are_among(pairs))

    def _are_among(self, pairs: Iterable[Suggestion]) -> np.ndarray:
        images, tags = self._state.catalog.images.ids, self._state.tags.ids
        ids = np.array([(images.get(pair.image, -1), tags[pair.tag]) for pair in pairs], np.int64)
        return np.isin(self._pairs.keys, pair_keys(*ids.reshape(-1, 2).T))

    def _where(self, kept: np.ndarray) -> "Suggestions":
        return Suggestions(
            self._state,
            self._pairs.take(np.flatnonzero(kept)),
            self._iteration,
            self.root,
            self._looks is not None,
        )

    def tag_counts(self) -> dict[str, int]:
        """How many of them each tag has, the most first."""
        return largest_first(self._state, np.bincount(tags_of(self._pairs.keys)))

    def write_csv(self, file: TextIO, *, spreadsheet: bool = False) -> None:
        """For a spreadsheet, a name that would be taken for a formula starts with an apostrophe."""
        writer, shown = csv.writer(file, lineterminator="\n"), guarded if spreadsheet else str
        header = ["image", "tag", "action", "probability", *(f"p_{view}" for view in self.views)]
        writer.writerow(header if self._looks is None else [*header, "look"])
        paths, names = self._state.catalog.images.paths, self._state.tags.names
        for start in range(0, len(self), ROWS_AT_ONCE):
            pairs = self._pairs.take(slice(start, start + ROWS_AT_ONCE))
            columns = [
                images_of(pairs.keys),
                tags_of(pairs.keys),
                pairs.given,
                pairs.error,
                *pairs.view_presence.T,
                *([] if self._looks is None else [self._looks[start : start + ROWS_AT_ONCE]]),
            ]
            writer.writerows(
                [
                    shown(paths[image]),
                    shown(names[tag]),
                    "remove" if given else "add",
                    *map(_printed, chances),
                ]
                for image, tag, given, *chances in zip(*(column.tolist() for column in columns), strict=True)
            )


def _printed(number: float) -> str:
    return str(number) if isinstance(number, int) else "" if math.isnan(number) else f"{number:.5f}"


def asks_questions(query: SuggestionFilter) -> bool:
    return query.get("order") == "informative" and query.get("state", "open") == "open"


def select(
    store: Store,
    state: State,
    iteration: StoredIteration | None,
    query: SuggestionFilter,
    live_pairs: StoredPairs | None = None,
) -> StoredPairs:
    if unknown := query.keys() - SuggestionFilter.__annotations__.keys():
        raise TypeError(f"suggestions() has no argument {unknown.pop()!r}")
    order, wanted, limit = query.get("order", "likely"), query.get("state", "open"), query.get("limit")
    require_choice("order", order, ("likely", "informative"))
    require_choice("state", wanted, (*STATES, "disputed", "any"))
    require_choice("action", query.get("action") or "add", ("add", "remove"))
    require_choice("copies", (copies := query.get("copies")) or "fold", ("fold", "gather"))
    if (floor := query.get("min_probability")) is None:
        floor = LIKELY if (order, wanted) == ("likely", "open") else 0
    if not 0 <= floor <= 1:
        raise TagfixError(f"{floor} is no probability: give a number from 0 to 1")

    pairs = kept = live_pairs or current_suggestions(iteration, state.given).pairs
    reviewed = state.standing
    if (tag := query.get("tag")) is not None:
        tag_id = lookup.tag_id(state, tag)
        pairs = pairs.take(tag_span(pairs.keys, tag_id))
        reviewed = reviewed[tag_span(state.standing_keys, tag_id)]
    if (image := query.get("image")) is not None:
        image_id = lookup.image_id(state.catalog.images, store.root, image)
        pairs = pairs.take(np.flatnonzero(images_of(pairs.keys) == image_id))
        reviewed = reviewed[images_of(reviewed["key"]) == image_id]
    again = doubted_verdicts(state, iteration, pairs) if asks_questions(query) else NO_KEYS
    pairs = _in_state(state, pairs, reviewed, wanted, floor).joined(_of_keys(state, pairs, again))

    images = lookup.images_matching(state, query.get("folder"), query.get("text"))
    images = images & images_where(store, query.get("where"), state) & ~state.excluded
    if (among := query.get("among")) is not None:
        images &= np.isin(np.arange(len(images)), image_ids(store, among))
    # A new tag whose only verdicts are tied is not in the vocabulary yet.
    listed = np.full(len(state.tags.names), wanted == "disputed")
    listed[state.vocabulary] = True
    if order == "informative" and tag is None:  # Nobody can answer them by looking.
        listed[invisible_tags(state, iteration)] = False
    keep = images[images_of(pairs.keys)] & listed[tags_of(pairs.keys)]
    if action := query.get("action"):
        keep &= pairs.given == (action == "remove")
    if query.get("disagreement"):
        keep &= disagreement(state, iteration)(tags_of(pairs.keys), pairs.view_presence)
    pairs = pairs if keep.all() else pairs.take(np.flatnonzero(keep))
    is_second = np.isin(pairs.keys, again)
    pairs, second = (pairs.take(~is_second) if len(again) else pairs), pairs.take(is_second)
    if order == "informative" and tag is not None and tag_id in taught_tags(state):
        from tagfix.model.questions import teaching_order

        ranked = pairs.take(teaching_order(pairs.error, (reviewed["answer"] == Answer.YES).any()))
        return with_second_looks(_with_copies(store, ranked, copies), second, limit)
    if order == "likely" or iteration is None:
        ranked = pairs.take(np.argsort(-pairs.error, kind="stable")[: None if copies else limit])
        return _with_copies(store, ranked, copies).take(slice(limit))
    from tagfix.model.questions import informative_order

    errors, first_errors = np.nan_to_num([pairs.error, pairs.first_error], nan=0.5)
    seed = iteration.summary.settings.seed + iteration.summary.step
    ranked = pairs.take(informative_order(errors, first_errors, limit, seed))
    ranked = with_second_looks(_with_copies(store, ranked, copies), second, limit)
    if not (sample := store.audits.running_sample) or not asks_questions(query) or _is_filtered(query):
        return ranked
    keys = open_random_questions(state, sample)
    drawn = _of_keys(state, kept, keys[images[images_of(keys)] & listed[tags_of(keys)]])
    drawn = replace(drawn, error=np.nan_to_num(drawn.error))
    return with_random_questions(state, ranked, drawn).take(slice(limit))


def _is_filtered(query: SuggestionFilter) -> bool:
    """A part of a random sample is none."""
    filters = ("min_probability", "tag", "action", "image", "folder", "text", "where", "disagreement")
    return any(query.get(name) for name in filters) or query.get("among") is not None


def _with_copies(store: Store, pairs: StoredPairs, copies: str | None) -> StoredPairs:
    groups = duplicate_groups(store)[images_of(pairs.keys)] if copies else NO_KEYS
    if not len(places := np.flatnonzero(groups >= 0)):
        return pairs
    changes = pair_keys(2 * groups[places] + pairs.given[places], tags_of(pairs.keys[places]))
    _, firsts, change = np.unique(changes, return_index=True, return_inverse=True)
    leaders = np.arange(len(groups))
    leaders[places] = places[firsts[change]]
    return pairs.take(np.unique(leaders) if copies == "fold" else np.argsort(leaders, kind="stable"))


def _in_state(
    state: State, pairs: StoredPairs, reviewed: np.ndarray, wanted: str, floor: float
) -> StoredPairs:
    keys = np.ascontiguousarray(reviewed["key"])
    places, with_verdict = find(pairs.keys, keys), _of_keys(state, pairs, keys)
    error, states = with_verdict.error, _states(state, keys, with_verdict.given)
    if wanted == "open":
        with_verdict = with_verdict.take(np.flatnonzero((states == FLAGGED) & (error >= floor)))
    else:
        fits = (
            states == STATES.index(wanted) if wanted in STATES else reviewed["disputed"] | (wanted == "any")
        )
        with_verdict = with_verdict.take(np.flatnonzero(fits & (np.nan_to_num(error) >= floor)))
    if wanted not in ("open", "any"):
        return with_verdict
    unreviewed = pairs.error >= floor
    unreviewed[places[places >= 0]] = False
    return pairs.take(np.flatnonzero(unreviewed)).joined(with_verdict)


def _of_keys(state: State, pairs: StoredPairs, keys: np.ndarray) -> StoredPairs:
    """With NaN for a pair that was not kept."""
    places = find(pairs.keys, keys)
    chances = (pick(part, places, np.nan) for part in (pairs.error, pairs.view_presence, pairs.terms))
    return StoredPairs(keys, holds(state.given.keys, keys), *chances)


def _states(state: State, keys: np.ndarray, given: np.ndarray) -> np.ndarray:
    answers = state.answers(keys)
    conditions = [answers == answer for answer in (Answer.RETRACTED, Answer.UNSURE, Answer.OVERRULED)]
    return np.select(
        [*conditions, (answers == Answer.YES) == given], [OPEN, UNSURE, FLAGGED, REJECTED], ACCEPTED
    )
