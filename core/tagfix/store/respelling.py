"""Tags that the files still hold, but that are now read under another name.

A newer tagfix, or another reading option, can read `(red scarf:1.2)` as `red scarf`. A keyword is named by
its leaf or by its whole path, as the other keywords require. Neither is another program's change.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tagfix.collection import Problem
from tagfix.formats import plain_tag
from tagfix.keys import holds, images_of, pair_keys, tag_span, tags_of, union, without
from tagfix.store.log import NO_VERDICTS, Answer, new_verdicts
from tagfix.store.state import State
from tagfix.store.sync import Reading
from tagfix.store.tag_edits import TagEdit, edited

REVIEWER = "a new reading of the files"


class Respelling(NamedTuple):
    renames: list[TagEdit]
    verdicts: np.ndarray
    """To log before the renames."""
    problems: list[Problem]
    """The decisions that could not be carried over."""


def respelling(state: State, reading: Reading, read_otherwise: bool) -> Respelling:
    names = state.tags.names
    successors = _keyword_successors(state, reading)
    if read_otherwise:
        successors |= _successors(state, reading)
    renames = [
        TagEdit("rename", old, new[0], reviewer=REVIEWER) for old, new in successors.items() if len(new) == 1
    ]
    verdicts = [NO_VERDICTS]
    problems: list[Problem] = []
    if not successors:
        return Respelling(renames, NO_VERDICTS, problems)
    paths, decided = state.catalog.images.paths, state.standing[state.standing["answer"] <= Answer.YES]
    decided = decided[np.isin(tags_of(decided["key"]), list(successors))]
    # As in a merge, a no on one spelling must not take the tag from an image that holds another.
    kept = union(edited(state.wanted, -1, renames))
    harmful = (decided["answer"] == Answer.NO) & holds(kept, edited(decided["key"], -1, renames))
    for entry, does_harm in zip(decided, harmful.tolist(), strict=True):
        image, old, answer = int(images_of(entry["key"])), int(tags_of(entry["key"])), Answer(entry["answer"])
        new = successors[old]
        if len(new) == 1 and not does_harm:
            continue
        if does_harm or answer == Answer.YES:
            verdicts.append(new_verdicts(np.array([entry["key"]]), Answer.RETRACTED, REVIEWER))
        if new and answer == Answer.YES:
            verdicts.append(np.repeat(entry, len(new)))
            verdicts[-1]["key"] = pair_keys(image, np.array(new))
        else:
            lost = f"the verdict {answer.name.lower()} on {names[old]!r} is not applied"
            problems.append(
                Problem(paths[image], f"{lost}, since {_now(names, new)}; review the image again")
            )
    for edit in state.given.edits:
        if edit.moves and len(new := successors.get(edit.tag, [edit.tag])) != 1:
            lost = f"the edit of the tag {names[edit.tag]!r} is not applied"
            problems.append(Problem(str(reading.collection.source.path), f"{lost}, since {_now(names, new)}"))
    return Respelling(renames, np.concatenate(verdicts), problems)


def _now(names: list[str], new: list[int]) -> str:
    return "that is now read as " + (
        " and ".join(repr(names[tag]) for tag in new) or "part of a caption or a longer tag"
    )


def _keyword_successors(state: State, reading: Reading) -> dict[int, list[int]]:
    before, now, ids = state.catalog.parents, reading.collection.parents, state.tags.ids
    old_names = {_keyword_path(name, above): name for name, above in before.items()}
    successors = {}
    for name, above in now.items():
        path = _keyword_path(name, above)
        # A path that the reviewer typed, or the name that this keyword had at the last reading.
        for old in {path, old_names.get(path, name)} - {name}:
            if old in ids and old not in now and _is_gone(state, reading, ids[old]):
                successors[ids[old]] = [ids[name]]
    return successors


def _keyword_path(name: str, ancestors: Sequence[str]) -> str:
    return "|".join(part.rpartition("|")[2] for part in (*ancestors, name))


def _is_gone(state: State, reading: Reading, tag: int) -> bool:
    return state.in_vocabulary(tag) and not np.any(tags_of(reading.pairs) == tag)


def _successors(state: State, reading: Reading) -> dict[int, list[int]]:
    """For each tag that is gone from the files only because they are read otherwise, what it is now."""
    names, before = state.tags.names, union(state.catalog.in_files)
    readable = reading.images.listed.copy()
    readable[reading.unread] = False
    before = before[readable[images_of(before)]]
    items = {item.path: item for item in reading.collection.items}
    successors = {}
    for tag in without(np.unique(tags_of(before)), np.unique(tags_of(reading.pairs))).tolist():
        item = items[reading.images.paths[images_of(before[tag_span(before, tag)][0])]]
        rest = _letters(names[tag])
        parts: list[str] = []
        for name in sorted(item.tags, key=len, reverse=True):
            if (letters := _letters(name)) and letters in rest:
                rest, parts = rest.replace(letters, " ", 1), [*parts, name]
        if parts and not any(map(str.isalpha, rest)):
            successors[tag] = [state.tags.ids[name] for name in parts]
        elif any(_letters(names[tag]) in _letters(whole) for whole in (item.text, *item.tags)):
            successors[tag] = []
        elif parts and all(piece in _letters(item.text) for piece in rest.split()):
            successors[tag] = [state.tags.ids[name] for name in parts]
    for tag in sorted({*state.vocabulary, *tags_of(before).tolist()}):
        if (plain := plain_tag(names[tag])) not in (names[tag], ""):
            successors[tag] = state.tags.register([plain]).tolist()
    return successors


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name))
