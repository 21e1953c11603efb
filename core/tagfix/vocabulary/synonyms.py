"""The project's tags that may mean the same."""

from dataclasses import dataclass
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np

from tagfix.encoders import BuiltViews, plain_words
from tagfix.encoders.cache import cache_errors
from tagfix.encoders.encoding import encode_all
from tagfix.keys import images_of
from tagfix.progress import Progress
from tagfix.rules.graph import rule_graph
from tagfix.settings import Settings
from tagfix.store.pair_matrix import tag_matrix
from tagfix.store.state import Given, State
from tagfix.store.store import Store
from tagfix.vocabulary.synonym_evidence import Candidate, propose_synonyms, whitened
from tagfix.vocabulary.tag_list import different_tags, listed_synonyms, listed_tags
from tagfix.workers import Workers

_spellings: WeakKeyDictionary[Given, tuple[object, list[Candidate]]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Synonym:
    """Two tags that may mean the same, offered for merging."""

    tag: str
    into: str
    """The one to keep: a keyword of the list, or else the commoner."""
    reason: str
    """same spelling, other spelling, plural, similar spelling, abbreviation, similar meaning, or in the
    keyword list."""
    shared: int
    """How many images have both."""


def find_synonyms(store: Store, built: BuiltViews | None, meaning: bool, progress: Progress) -> list[Synonym]:
    """`built` has the images' features, if there are any yet. `meaning` also compares the names by MiniLM."""
    state = store.state
    meanings = name_meanings(state, store.settings, store.cache, progress) if meaning else None
    progress.step("Comparing the tags")
    counts, listed, names = state.counts(), listed_tags(state), state.tags.names
    found = []
    for each in _candidates(state, built, meanings):
        tag, into = sorted(
            (each.one, each.other), key=lambda tag: (tag in listed, counts[tag], -len(names[tag]))
        )
        found.append(Synonym(names[tag], names[into], each.relation, each.shared))
    return found


def other_spellings(state: State, built: BuiltViews) -> list[tuple[int, int]]:
    """The proposals that need no text model, as pairs of ids. Verdicts do not renew them."""
    basis = state.decisions, built.signature
    if state.given not in _spellings or _spellings[state.given][0] != basis:
        _spellings[state.given] = basis, _candidates(state, built, None)
    return [(each.one, each.other) for each in _spellings[state.given][1]]


def name_meanings(state: State, settings: Settings, cache: Path, progress: Progress) -> np.ndarray:
    """MiniLM's features of each name in the vocabulary."""
    from tagfix.encoders.pretrained import MiniLm

    texts = [plain_words(state.tags.names[tag]) for tag in state.vocabulary]
    with cache_errors(cache):
        encoder = MiniLm(settings.model_dir)
        view, _ = encode_all(
            encoder, texts, texts.__getitem__, "Reading the names", cache, Workers(1), progress
        )
    return np.array(view.features, np.float32)


def _candidates(state: State, built: BuiltViews | None, meanings: np.ndarray | None) -> list[Candidate]:
    tags, names = state.vocabulary, [state.tags.names[tag] for tag in state.vocabulary]
    held = tag_matrix(state, state.wanted[~state.excluded[images_of(state.wanted)]])
    held, place_of = (
        held[state.catalog.images.in_order][:, tags],
        {name: place for place, name in enumerate(names)},
    )
    named = (
        (state.tags.names[tag], name) for tag, others in listed_synonyms(state).items() for name in others
    )
    places = (sorted(place_of[name] for name in set(pair) if name in place_of) for pair in named)
    listed = [(pair[0], pair[1]) for pair in places if len(pair) == 2]

    def looks() -> np.ndarray | None:
        view = built and built.views.get("image")
        return whitened(view) if view and isinstance(view.features, np.ndarray) else None

    graph, different, found = rule_graph(state), different_tags(state), []
    for each in propose_synonyms(names, held, looks, meanings, listed):
        one, other = tags[each.one], tags[each.other]
        related = other in (*graph.chains(one), *graph.opposed.get(one, ())) or one in graph.chains(other)
        if not (related or {one, other} in different or {one, other} <= listed_tags(state)):
            found.append(each._replace(one=one, other=other))
    return found
