"""The query language that picks images: `dog -animals`, `"red scarf"`, `cat or dog`, `hair*`, `tags:<3`."""

import operator
import re
from collections.abc import Callable
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from tagfix import duplicates
from tagfix.duplicates.membership import duplicate_groups
from tagfix.errors import TagfixError
from tagfix.keys import images_of, tags_of
from tagfix.progress import Progress
from tagfix.rules.graph import rule_graph
from tagfix.store import lookup
from tagfix.store.catalog import Catalog
from tagfix.store.state import State
from tagfix.store.store import Store

MAX_QUERY_LENGTH = 10_000
MANY_TAGS = 200
"""For more, one pass over all the pairs is quicker than looking each tag up."""
FIELDS = ("folder", "text", "file", "split", "is", "tags")
COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
_TERM = re.compile(
    rf"""(?P<minus>-(?=\S))?
    (?:(?P<field>{"|".join(FIELDS)}):)?
    (?:"(?P<quoted>(?:[^"]|"")*)" | [“„](?P<curly>[^“”]*)[“”] | (?P<word>[^\s"“„]\S*) | )
    (?:\s+|$)""",
    re.VERBOSE | re.IGNORECASE,
)

_searched: WeakKeyDictionary[Store, Catalog] = WeakKeyDictionary()
"""The reading for which a query last looked for duplicates. Even a needless search takes a while."""


class Term(NamedTuple):
    field: str
    """One of FIELDS, `tag`, or `pattern` for a tag with `*` in it."""
    value: str
    negated: bool = False


def parse(query: str) -> list[list[Term]]:
    """An image fits the query if it fits at least one term of every list."""
    if len(query) > MAX_QUERY_LENGTH:
        raise TagfixError(f"the query is too long (the limit is {MAX_QUERY_LENGTH:,} characters)")
    query, place = query.strip(), 0
    clauses: list[list[Term]] = []
    joining = ""
    while place < len(query):
        if not (found := _TERM.match(query, place)):
            raise TagfixError(
                f"the query has a quote that is not closed, or no space after one: {query[place:]}"
            )
        place, word = found.end(), found[0].strip().lower()
        if word not in ("or", "and"):
            if joining != "or":
                clauses.append([])
            clauses[-1].append(_term(found))
            joining = ""
        elif joining or not clauses or place == len(query):
            raise TagfixError(f'`{word}` needs a term on each side; write "{word}" for the tag of that name')
        else:
            joining = word
    return clauses


def _term(found: re.Match[str]) -> Term:
    value = found["word"] or found["curly"] or (found["quoted"] or "").replace('""', '"')
    if not value:
        raise TagfixError(f"the query has a term with nothing in it: {found[0].strip()}")
    field = found["field"] or ("pattern" if "*" in (found["word"] or "") else "tag")
    return Term(field.lower(), value, bool(found["minus"]))


def as_term(tag: str) -> str:
    """The tag as a query, in quotes if it needs them."""
    plain = _TERM.fullmatch(tag)
    if plain and plain["word"] == tag and "*" not in tag and tag.lower() not in ("or", "and"):
        return tag
    return '"' + tag.replace('"', '""') + '"'


def images_where(store: Store, where: str | None, state: State | None = None) -> np.ndarray:
    """A mask over the image ids. With no query, it holds every listed image."""
    state = state or store.state
    mask = state.catalog.images.listed.copy()
    for clause in parse(where or ""):
        mask &= np.logical_or.reduce([_matching(store, state, term) != term.negated for term in clause])
    return mask


def _matching(store: Store, state: State, term: Term) -> np.ndarray:
    images, value = state.catalog.images, term.value
    match term.field:
        case "tag" | "pattern":
            return _holding(state, _tags_named(state, term))
        case "folder":
            return lookup.images_matching(state, value, None)
        case "text" | "file":
            return lookup.images_containing(state, term.field, value)
        case "split":
            if value not in state.catalog.splits:
                known = ", ".join(state.catalog.splits) or "none"
                raise TagfixError(f"the collection has no split {value!r}; it has {known}")
            return np.isin(np.arange(len(images.paths)), state.catalog.splits[value])
        case "is":
            if value.lower() not in KINDS:
                raise TagfixError(f'`is:` takes {", ".join(KINDS)}; write "is:{value}" in quotes for a tag')
            return KINDS[value.lower()](store, state)
    if not (count := re.fullmatch(r"([<>]?=?)([0-9]{1,9})", value)):
        raise TagfixError(f'`tags:` takes a count, as in tags:<3; write "tags:{value}" in quotes for a tag')
    compared: np.ndarray = COMPARISONS[count[1] or "="](tag_counts(state), int(count[2]))
    return compared


def _tags_named(state: State, term: Term) -> list[int]:
    """Letter case counts only where the collection has that very spelling."""
    if (
        term.field == "tag"
        and (tag := state.tags.ids.get(term.value)) is not None
        and state.in_vocabulary(tag)
    ):
        return [tag]
    pieces = lookup.folded(term.value).split("*") if term.field == "pattern" else [lookup.folded(term.value)]
    tags = [tag for tag, name in enumerate(state.tags.names) if _fits(lookup.folded(name), pieces)]
    if not tags and term.field == "tag":
        # Otherwise a slip in `-tag` would quietly stretch an edit over every image.
        raise lookup.unknown_tag(state, term.value)
    return tags


def _fits(name: str, pieces: list[str]) -> bool:
    """Whether the name is these pieces with anything between them."""
    if len(pieces) == 1 or not (name.startswith(pieces[0]) and name.endswith(pieces[-1])):
        return [name] == pieces
    place = len(pieces[0])
    for piece in pieces[1:-1]:
        if (place := name.find(piece, place)) < 0:
            return False
        place += len(piece)
    return place <= len(name) - len(pieces[-1])


def _holding(state: State, tags: list[int]) -> np.ndarray:
    """A keyword's path in the files holds its ancestors too."""
    asked = set(tags)
    below = [tag for tag, above in rule_graph(state).in_files.items() if not asked.isdisjoint(above)]
    mask = np.zeros(len(state.catalog.images.paths), bool)
    if len(tags) + len(below) > MANY_TAGS:
        chosen = np.zeros(len(state.tags.names), bool)
        chosen[[*tags, *below]] = True
        mask[images_of(state.wanted[chosen[tags_of(state.wanted)]])] = True
        return mask
    for tag in (*tags, *below):
        mask[lookup.holders(state, tag)] = True
    return mask


def tag_counts(state: State) -> np.ndarray:
    """How many tags each image has, by id."""
    given, added, removed = (
        np.bincount(images_of(keys), minlength=len(state.catalog.images.paths))
        for keys in (state.given.keys, state.added, state.removed)
    )
    return given + added - removed


def _duplicates(store: Store, _: State) -> np.ndarray:
    if _searched.get(store) is not (catalog := store.state.catalog):
        duplicates.search_duplicates(store, Progress())
        _searched[store] = catalog
    return duplicate_groups(store) >= 0


KINDS: dict[str, Callable[[Store, State], np.ndarray]] = {
    "untagged": lambda _, state: tag_counts(state) == 0,
    "captioned": lambda _, state: np.array(list(map(bool, state.texts)), bool),
    "duplicate": _duplicates,
    "excluded": lambda _, state: state.excluded,
    "new": lambda store, state: store.arrivals.new_images(len(state.catalog.images.paths)),
}
"""What may follow `is:`."""
