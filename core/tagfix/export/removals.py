"""What was taken out of a collection, so that a copy of its images does not bring it along."""

from collections import defaultdict

from tagfix.formats.private.removed import Removals, words_of
from tagfix.project import arrangement
from tagfix.project.keys import images_of, tags_of, union, without
from tagfix.project.state import State


def removals(state: State) -> Removals:
    """Also what an export in place has already written, since other files may still hold it."""
    catalog, names = state.catalog, state.tags.names
    lost = without(union(catalog.evidence, catalog.in_files), state.wanted)
    by_image = defaultdict(set)
    for image, tag in zip(images_of(lost).tolist(), tags_of(lost).tolist(), strict=True):
        by_image[catalog.images.paths[image]].add(names[tag])
    former = [(image, catalog.images.texts[image]) for image in arrangement.decided_captions(state)]
    for decision in state.decisions.of(arrangement.FORMER_CAPTION):
        former += zip(decision.images.tolist(), decision.value, strict=True)
    for image, text in former:
        by_image[catalog.images.paths[image]].update(set(words_of(text)) - set(words_of(state.texts[image])))
    edited = {edit.tag for edit in state.given.edits if edit.moves}
    return Removals({names[tag] for tag in edited.difference(state.vocabulary)}, by_image)
