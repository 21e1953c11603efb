"""The pairs that an audit of a project is drawn from."""

import numpy as np

from tagfix.audit.draw import Population
from tagfix.keys import holds, images_of, pair_keys, tag_span, tags_of, union
from tagfix.learning.error_chances import error_chances, readable
from tagfix.store.iterations import StoredIteration
from tagfix.store.state import State

UNKNOWN_CHANCE = 0.1
"""For an unseen verdict that the model has no chance for."""


def audited_images(state: State) -> np.ndarray:
    """The sorted ids of those that an export writes."""
    written = state.catalog.images.listed & ~state.excluded
    written[state.catalog.unread] = False
    return np.flatnonzero(written)


def audited_tags(state: State, tag: int | None) -> np.ndarray:
    """A tag that is left out of the learning, such as a trigger word, need not be visible in the picture."""
    tags = [tag] if tag is not None else [each for each in state.vocabulary if not state.is_left_out(each)]
    return np.sort(np.array(tags, np.int64))


def within(keys: np.ndarray, images: np.ndarray, tags: np.ndarray) -> np.ndarray:
    return holds(images, images_of(keys)) & holds(tags, tags_of(keys))


def population(
    state: State, iteration: StoredIteration | None, tag: int | None, images: np.ndarray
) -> Population:
    tags, model = audited_tags(state, tag), error_chances(state, readable(iteration))
    tagged, inside = _with_ancestors(state), within(model.keys, images, tags)
    tagged = tagged[within(tagged, images, tags)]
    keys = union(tagged, model.keys[inside])
    is_tagged, modelled = holds(tagged, keys), np.searchsorted(keys, model.keys[inside])
    unmodelled = is_tagged.copy()
    unmodelled[modelled] = False

    def per_tag(chosen: np.ndarray) -> np.ndarray:
        return np.bincount(tags_of(chosen), minlength=len(model.remainder))

    # What the model expects of a tag beyond its kept pairs is spread evenly over the others.
    others = np.stack([len(images) - per_tag(keys), per_tag(keys[unmodelled])], axis=1)
    spread = model.remainder / others.clip(min=1)
    chances = spread[tags_of(keys), 1]
    chances[modelled] = np.nan_to_num(model.chances[inside], nan=UNKNOWN_CHANCE)
    return Population(images, tags, keys, is_tagged, chances, spread[tags, 0])


def _with_ancestors(state: State) -> np.ndarray:
    """A keyword such as Animals|Dog gives an image both tags."""
    keys = state.wanted
    implied = [
        pair_keys(images_of(keys[tag_span(keys, child)]), ancestor)
        for child, ancestors in state.keywords.ancestors.items()
        for ancestor in ancestors
    ]
    return union(keys, *implied) if implied else keys
