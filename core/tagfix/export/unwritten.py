"""Names the decisions that an export cannot write, so that none is skipped in silence."""

from collections.abc import Mapping

import numpy as np

from tagfix.formats.disk import counted, some_of
from tagfix.project.arrangement import decided_captions
from tagfix.project.keys import holds, images_of, pair_keys, tags_of, union, without
from tagfix.project.log import Answer
from tagfix.project.state import State


def unwritten(state: State, chosen: np.ndarray, refused: Mapping[str, str]) -> list[str]:
    """A sentence for each cause. `chosen` masks the images to export, and `refused` is the format's word."""
    catalog, standing = state.catalog, state.standing
    in_files, listed = union(catalog.in_files), catalog.images.listed
    answered = standing[standing["answer"] <= Answer.YES]
    pending = answered["key"][holds(in_files, answered["key"]) != (answered["answer"] == Answer.YES)]
    away = pending[~listed[images_of(pending)]]
    # Where another picture has taken the name, a verdict on that one settles the matter.
    heirs = np.array([catalog.images.ids[catalog.images.paths[image]] for image in images_of(away)], int)
    heirs = np.where(heirs == images_of(away), len(listed), heirs)
    away = away[state.answers(pair_keys(heirs, tags_of(away))) > Answer.UNSURE]
    changed = np.concatenate([without(state.wanted, in_files), without(in_files, state.wanted)])
    flagged = standing["key"][standing["answer"] == Answer.OVERRULED]
    causes = [
        (away, "verdict", "the collection no longer has the picture"),
        (changed[np.isin(images_of(changed), catalog.unread)], "change", "the tag file cannot be read"),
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
    texts, unread = catalog.images.texts, set(catalog.unread.tolist())
    if waiting := [
        catalog.images.paths[image]
        for image, text in decided_captions(state).items()
        if chosen[image] and text != texts[image] and (image in unread or not listed[image])
    ]:
        count = counted(len(waiting), "caption")
        sentences.append(f"{count} on {some_of(waiting)}: the picture is gone, or its file cannot be read.")
    return sentences + [cause if path in cause else f"{path}: {cause}" for path, cause in refused.items()]


def described(state: State, keys: np.ndarray, noun: str, cause: str) -> str:
    paths = sorted(state.catalog.images.paths[image] for image in np.unique(images_of(keys)).tolist())
    return f"{counted(len(keys), noun)} on {some_of(paths)}: {cause}."
