"""Answers that the files mark as checked, such as Label Studio's ground truth, as one reviewer's verdicts."""

import numpy as np

from tagfix.collection import Collection
from tagfix.formats import GROUND_TRUTH
from tagfix.keys import holds, images_of, pair_keys, union, without
from tagfix.store.decisions import reviewers_set_aside
from tagfix.store.log import NO_VERDICTS, Answer, Authority, new_verdicts
from tagfix.store.state import State
from tagfix.store.tag_edits import edited


def ground_truth_verdicts(state: State, collection: Collection) -> np.ndarray:
    """What the log lacks: a yes on each checked tag, a no on each other choice, and none that is gone."""
    if GROUND_TRUTH in reviewers_set_aside(state):
        return NO_VERDICTS
    logged = state.latest[state.latest["reviewer"] == GROUND_TRUTH]
    if not (collection.ground_truth or len(logged)):
        return NO_VERDICTS
    yes, no = _pairs(state, collection)
    was_yes, was_no = (union(logged["key"][logged["answer"] == answer]) for answer in (Answer.YES, Answer.NO))
    listed = state.catalog.images.listed[images_of(logged["key"])]
    gone = union(logged["key"][listed & ~holds(union(yes, no), logged["key"])])
    changes = (
        (without(yes, was_yes), Answer.YES),
        (without(no, was_no), Answer.NO),
        (gone, Answer.RETRACTED),
    )
    verdicts = np.concatenate([new_verdicts(keys, answer, GROUND_TRUTH) for keys, answer in changes])
    verdicts["authority"] = Authority.VOTE
    return verdicts


def _pairs(state: State, collection: Collection) -> tuple[np.ndarray, np.ndarray]:
    """Those that are present and absent, sorted and in today's vocabulary. An ancestor is neither."""
    ids, checked = state.catalog.images.ids, collection.ground_truth

    def keys(pairs: list[tuple[str, str]]) -> np.ndarray:
        images = np.array([ids[path] for path, _ in pairs], np.int64)
        today = edited(
            pair_keys(images, state.tags.register([tag for _, tag in pairs])), 0, state.given.edits
        )
        return union(today[today >= 0])

    choices = set().union(
        *(tags for own in (checked, *collection.annotations.values()) for tags in own.values())
    )
    yes = keys([(path, tag) for path, tags in checked.items() for tag in tags])
    no = keys(
        [
            (path, tag)
            for path, tags in checked.items()
            for tag in sorted(choices.difference(tags, *(collection.parents.get(tag, ()) for tag in tags)))
        ]
    )
    return yes, without(no, yes)
