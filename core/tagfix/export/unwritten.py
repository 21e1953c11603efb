"""Names the decisions that an export cannot write, so that none is skipped in silence."""

import numpy as np

from tagfix.export.changes import changed_pairs
from tagfix.formats import WritePlan
from tagfix.keys import holds, images_of, pair_keys, tags_of, union
from tagfix.store.arrangement import decided_captions
from tagfix.store.doubts import ASK_ABOUT_DOUBTS, open_doubts
from tagfix.store.log import Answer
from tagfix.store.state import State
from tagfix.wording import counted, some_of


def waiting(state: State, chosen: np.ndarray) -> list[str]:
    """What waits for a picture or a review, a sentence for each cause. `chosen` masks the images."""
    catalog, standing = state.catalog, state.standing
    in_files, listed = union(catalog.in_files), catalog.images.listed
    doubts, chosen = open_doubts(state), chosen.copy()
    doubtful = sorted(catalog.images.paths[image] for image in doubts)
    chosen[list(doubts.values())] = False
    answered = standing[standing["answer"] <= Answer.YES]
    pending = answered["key"][holds(in_files, answered["key"]) != (answered["answer"] == Answer.YES)]
    away = pending[~listed[images_of(pending)]]
    # Where another picture has taken the name, a verdict on that one settles the matter.
    heirs = np.array([catalog.images.ids[catalog.images.paths[image]] for image in images_of(away)], int)
    heirs = np.where(heirs == images_of(away), len(listed), heirs)
    away = away[state.answers(pair_keys(heirs, tags_of(away))) > Answer.UNSURE]
    flagged = standing["key"][standing["answer"] == Answer.OVERRULED]
    causes = [
        (away, "verdict", "the collection no longer has the picture"),
        (
            flagged[listed[images_of(flagged)]],
            "verdict",
            "the file has changed since; review what is flagged",
        ),
    ]
    sentences = [
        described(state, keys, noun, cause)
        for every, noun, cause in causes
        if len(keys := every[chosen[images_of(every)]])
    ]
    sentences += [f"{some_of(doubtful)}: {ASK_ABOUT_DOUBTS}."] * bool(doubtful)
    return sentences + _captions(state, chosen & ~listed, "the collection no longer has the picture")


def failures(state: State, chosen: np.ndarray, plan: WritePlan) -> list[str]:
    """What the files cannot take."""
    unread, cause = np.zeros_like(chosen), "the tag file cannot be read, or withholds the labels"
    unread[state.catalog.unread] = chosen[state.catalog.unread]
    changed = np.concatenate(changed_pairs(state, unread))
    sentences = [described(state, changed, "change", cause)] if len(changed) else []
    refused = {**plan.skipped_captions, **plan.skipped}
    sentences += _captions(state, unread, cause)
    return sentences + [cause if path in cause else f"{path}: {cause}" for path, cause in refused.items()]


def _captions(state: State, among: np.ndarray, cause: str) -> list[str]:
    images, captions = state.catalog.images, decided_captions(state).items()
    paths = [images.paths[image] for image, text in captions if among[image] and text != images.texts[image]]
    return [f"{counted(len(paths), 'caption')} on {some_of(paths)}: {cause}."] if paths else []


def described(state: State, keys: np.ndarray, noun: str, cause: str) -> str:
    paths = sorted(state.catalog.images.paths[image] for image in np.unique(images_of(keys)).tolist())
    return f"{counted(len(keys), noun)} on {some_of(paths)}: {cause}."
