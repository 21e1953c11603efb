"""How reliable each annotator and reviewer is."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from tagfix.keys import find, holds, images_of, pair_keys, pick, union
from tagfix.learning.error_chances import readable
from tagfix.learning.people import stored_presence
from tagfix.store.current_pairs import current_suggestions
from tagfix.store.decisions import reviewers_set_aside
from tagfix.store.iterations import StoredIteration
from tagfix.store.log import Authority
from tagfix.store.state import State
from tagfix.store.store import Store
from tagfix.team.accuracy import Judged, Mistake, annotator_accuracy, commonest_mistakes
from tagfix.team.slip_rates import estimate_slips
from tagfix.wording import counted

LEAST_ANSWERS = 15
WIDEST_INTERVAL = 0.5
UNKNOWN = math.nan, math.nan, math.nan


@dataclass(frozen=True)
class Person:
    name: str
    kind: str
    """annotator, for answers in the collection's files, or reviewer."""
    answers: int
    """An annotator's images, or a reviewer's yes and no by eye."""
    accuracy: float
    """NaN, as are the bounds of its 95% interval, where the answers cannot tell."""
    low: float
    high: float
    habits: tuple[str, ...] = ()
    """What they most often confuse, add or leave out."""
    set_aside: bool = False


def list_people(store: Store) -> list[Person]:
    """The annotators and then the reviewers, the most accurate first."""
    state, iteration = store.state, readable(store.iterations.get())
    set_aside = reviewers_set_aside(state)
    everyone = state.supposing_set_aside(dict.fromkeys(set_aside, False))
    reviewers = (replace(each, set_aside=each.name in set_aside) for each in _reviewers(everyone, iteration))
    listed = [*_annotators(state, iteration), *reviewers]
    return sorted(listed, key=lambda each: (each.kind, -np.nan_to_num(each.accuracy, nan=-1), each.name))


def _annotators(state: State, iteration: StoredIteration | None) -> Iterator[Person]:
    listed, pairs = state.catalog.images.listed, current_suggestions(iteration, state.given).pairs
    seen = state.decided[state.decided["seen"]]
    possible = union(state.given.keys, pairs.keys, seen["key"])
    for name, own in state.catalog.annotations.items():
        gave = own.today(state.given.edits)
        keys = union(gave, possible[holds(own.images, images_of(possible))])
        keys = keys[listed[images_of(keys)]]
        said, reviewed = holds(gave, keys), find(np.ascontiguousarray(seen["key"]), keys)
        presence = np.where(
            reviewed < 0, stored_presence(state, pairs, keys), pick(seen["answer"], reviewed, 0)
        )
        answers, count = Judged.of(keys, said, presence), int(listed[own.images].sum())
        # Before anything is learned, the given tags are only the annotators' own majority.
        can_tell = iteration is not None and count >= LEAST_ANSWERS
        yield _person(
            state, name, "annotator", count, answers, annotator_accuracy(answers) if can_tell else UNKNOWN
        )


def _reviewers(state: State, iteration: StoredIteration | None) -> Iterator[Person]:
    """A verdict that settles a pair is taken as the truth, so it says nothing about whoever gave it."""
    rows = state.seen_answers
    names, people = np.unique(rows["reviewer"].astype(str), return_inverse=True)
    keys, pairs = np.unique(pair_keys(rows["image"], rows["tag"]), return_inverse=True)
    if not len(keys):
        return
    votes, said = ~rows["final"], rows["present"]
    yes, no = (
        sparse.csr_array((1.0 * (votes & each), (pairs, people)), (len(keys), len(names)))
        for each in (said, ~said)
    )
    standing = state.standing[find(state.standing_keys, keys)]
    settled = np.where(standing["authority"] == Authority.FINAL, standing["answer"], -1)
    stored = current_suggestions(iteration, state.given).pairs
    chances = stored_presence(state, stored, keys) if iteration else np.full(len(keys), 0.5)
    slips = estimate_slips(yes, no, holds(state.given.keys, keys), chances, settled)
    for person, name in enumerate(names.tolist()):
        own = votes & (people == person)
        answers = Judged.of(keys[pairs[own]], said[own], slips.presence[pairs[own]])
        figures = slips.accuracies[person].tolist() if own.sum() >= LEAST_ANSWERS else UNKNOWN
        yield _person(state, name, "reviewer", int((people == person).sum()), answers, figures)


def _person(
    state: State, name: str, kind: str, count: int, answers: Judged, figures: Sequence[float]
) -> Person:
    accuracy, low, high = figures
    if not high - low <= WIDEST_INTERVAL:
        return Person(name, kind, count, *UNKNOWN)
    habits = tuple(_in_words(state, mistake) for mistake in commonest_mistakes(answers))
    return Person(name, kind, count, accuracy, low, high, habits)


def _in_words(state: State, mistake: Mistake) -> str:
    said, missed = (state.tags.names[tag] if tag >= 0 else "" for tag in mistake[:2])
    habit = (
        f"says {said} for {missed}" if said and missed else f"adds {said}" if said else f"leaves out {missed}"
    )
    return f"{habit} (about {counted(mistake.times, 'time')})"
