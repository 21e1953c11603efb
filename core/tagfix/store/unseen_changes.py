"""The changes that a model made unseen, as digests in `.tagfix-id`.

A checkout without the project would otherwise take them for what people said, and learn from its own
guesses. Only tags that the files still hold are named, so a digest can give away nothing that was removed.
"""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tagfix.keys import NO_KEYS, holds, images_of, pair_keys, tag_span, tags_of, union
from tagfix.store.catalog import Catalog
from tagfix.store.log import Answer, Origin, new_verdicts
from tagfix.store.state import State

REVIEWER = "an earlier tagfix"
ACTIONS = {"added": Answer.YES, "removed": Answer.NO}


def own_lines(lines: Sequence[str], source: str) -> list[str]:
    """Those of one source of tags, by its project's name."""
    return [line for line in lines if line.split(maxsplit=2)[1] == _digest(source)]


def guess_lines(state: State, source: str) -> list[str]:
    """A line for each tag's additions and for its removals, as far as the files show them."""
    verdicts, in_files = state.decided, union(state.catalog.in_files)
    suggested = ~np.isnan(verdicts["probability"]) | (verdicts["reviewer"] == REVIEWER)
    guessed = verdicts["key"][(verdicts["origin"] == Origin.BULK) & suggested]
    added, removed = state.added[holds(in_files, state.added)], state.removed[~holds(in_files, state.removed)]
    lines, in_use, paths = [], _tags_in_use(state), state.catalog.images.paths
    for action, keys in zip(ACTIONS, (added, removed), strict=True):
        keys = keys[holds(guessed, keys)]
        for tag in np.intersect1d(tags_of(keys), in_use).tolist():
            images = sorted(_digest(paths[image]) for image in images_of(keys[tag_span(keys, tag)]).tolist())
            lines.append(" ".join([action, _digest(source), _digest(state.tags.names[tag]), *images]))
    return sorted(lines)


def adopted(state: State, lines: Sequence[str]) -> tuple[Catalog, np.ndarray]:
    """The catalog without these guesses among its evidence, and the bulk verdicts that stand for them."""
    catalog, in_files = state.catalog, union(state.catalog.in_files)
    images = {_digest(catalog.images.paths[image]): image for image in catalog.images.in_order.tolist()}
    tags = {_digest(state.tags.names[tag]): tag for tag in _tags_in_use(state).tolist()}
    named = {action: [NO_KEYS] for action in ACTIONS}
    for action, _, tag, *digests in (words for words in map(str.split, lines) if len(words) > 3):
        if tag in tags:
            named[action].append(pair_keys(np.array([images[d] for d in digests if d in images]), tags[tag]))
    evidence, found = union(catalog.evidence), []
    for action, answer in ACTIONS.items():
        keys = union(*named[action])
        # What this project has decided, or the files no longer show, is none of them.
        agrees = [
            holds(held, keys) == (answer == Answer.YES) for held in (in_files, evidence, state.given.keys)
        ]
        found.append(keys[np.all(agrees, 0) & (state.answers(keys) == Answer.RETRACTED)])
    added, removed = found
    kept = ~holds(added, catalog.evidence)
    catalog = replace(
        catalog,
        evidence=np.append(catalog.evidence[kept], removed),
        evidence_since=np.append(catalog.evidence_since[kept], np.full(len(removed), state.log.position)),
    )
    answers = np.repeat(list(ACTIONS.values()), [len(added), len(removed)])
    return catalog, new_verdicts(np.append(added, removed), answers, REVIEWER, Origin.BULK)


def _tags_in_use(state: State) -> np.ndarray:
    in_files = state.catalog.in_files
    return np.unique(tags_of(in_files[state.catalog.images.listed[images_of(in_files)]]))


def _digest(name: str) -> str:
    return base64.urlsafe_b64encode(
        hashlib.sha256(name.encode("utf-8", "surrogatepass")).digest()[:6]
    ).decode()
