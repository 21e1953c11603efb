"""What was taken out of a collection, so that a copy of its images does not bring it along."""

from collections import defaultdict

from tagfix.formats import Removals
from tagfix.keys import images_of, tags_of, union, without
from tagfix.store.scrubbing import lost_words, scrubbed_words
from tagfix.store.state import State


def removals(state: State) -> Removals:
    """Also what an export in place has already written, since other files may still hold it."""
    catalog, names = state.catalog, state.tags.names
    lost = without(union(catalog.evidence, catalog.in_files), state.wanted)
    by_image = defaultdict(set)
    for image, tag in zip(images_of(lost).tolist(), tags_of(lost).tolist(), strict=True):
        by_image[catalog.images.paths[image]].add(names[tag])
    for image, words in lost_words(state).items():
        by_image[catalog.images.paths[image]].update(words)
    hashed = {catalog.images.paths[image]: hashes for image, hashes in scrubbed_words(state).items()}
    edited = {edit.tag for edit in state.given.edits if edit.moves}
    return Removals({names[tag] for tag in edited.difference(state.vocabulary)}, by_image, hashed)
