"""The decisions on duplicates and on excluded images. Each is one step to undo."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np

from tagfix.duplicates.groups import DuplicateGroup
from tagfix.errors import TagfixError
from tagfix.project.decisions import EXCLUSION, Decision
from tagfix.project.keys import NO_KEYS, find, holds, pair_keys
from tagfix.project.log import Answer, Origin, new_verdicts
from tagfix.project.state import State
from tagfix.project.store import Store
from tagfix.review import lookup
from tagfix.review.twins import DIFFERENT, twin_groups, twin_labels
from tagfix.review.verdicts import Review, Verdict, log_verdicts, login_name


def twins_of(store: Store, path: str) -> tuple[str, ...]:
    images, groups = store.state.catalog.images, twin_groups(store)
    (image,) = _ids(store, [path])
    others = np.flatnonzero(groups == groups[image]) if groups[image] >= 0 else NO_KEYS
    return tuple(sorted(images.paths[other] for other in others if other != image))


def with_twins(store: Store, verdicts: Iterable[Verdict]) -> list[Verdict]:
    verdicts, state = list(verdicts), store.state
    named = {(_ids(store, [verdict.image])[0], verdict.tag) for verdict in verdicts}
    covered = {}
    for verdict in verdicts:
        for twin in twins_of(store, verdict.image):
            image = state.catalog.images.ids[twin]
            if (image, verdict.tag) not in named and _may_cover(state, image, verdict):
                covered[twin, verdict.tag] = replace(verdict, image=twin, source="bulk", origin="twin")
    return [*verdicts, *covered.values()]


def _may_cover(state: State, image: int, verdict: Verdict) -> bool:
    """What a person saw on the twin itself stands, and a retraction takes back only a twin's verdict."""
    key = pair_keys(np.array([image]), state.tags.ids.get(verdict.tag, -1))
    standing = state.standing[place] if (place := find(state.standing_keys, key)[0]) >= 0 else None
    if verdict.present == "retract":
        return standing is not None and standing["origin"] == Origin.TWIN
    return standing is None or not standing["seen"] or standing["answer"] == Answer.UNSURE


def agree(store: Store, groups: Sequence[DuplicateGroup], chosen: Collection[str] | None) -> Review:
    with store.lock:
        state, keys, wanted = store.state, [NO_KEYS], [np.zeros(0, bool)]
        for group in groups:
            images = _ids(store, group.images)
            for tag in (lookup.tag_id(state, name) for name in group.differing_tags):
                own = pair_keys(images, tag)
                held = holds(state.wanted, own)
                keep = _is_there(state, own) if chosen is None else state.tags.names[tag] in chosen
                changed = held != keep
                if chosen is None:
                    changed &= ~holds(_seen(state, own)["key"], own)
                keys.append(own[changed])
                wanted.append(np.full(changed.sum(), keep))
        origin = Origin.TWIN if chosen is None else Origin.SEEN
        entries = new_verdicts(np.concatenate(keys), np.concatenate(wanted), login_name(), origin)
        about = f"{len(groups):,} groups" if len(groups) != 1 else f"the copies of {groups[0].images[0]}"
        return log_verdicts(store, f"Made the tags of {about} agree", entries)


def _seen(state: State, keys: np.ndarray) -> np.ndarray:
    places = find(state.standing_keys, keys)
    verdicts = state.standing[np.sort(places[places >= 0])]
    return verdicts[verdicts["seen"] & (verdicts["answer"] <= Answer.YES)]


def _is_there(state: State, keys: np.ndarray) -> bool:
    """The latest verdict by eye decides. Otherwise it is, since tags are more often missing than wrong."""
    seen = _seen(state, keys)
    return not len(seen) or bool(seen["answer"][seen["position"].argmax()] == Answer.YES)


def mark_different(store: Store, images: Sequence[str]) -> None:
    ids, labels = np.unique(_ids(store, images)), twin_labels(store)
    if not len(ids):
        raise TagfixError("name the images that are no duplicates")
    if len(alone := ids[labels.groups[ids] < 0]):
        raise TagfixError(f"{store.state.catalog.images.paths[alone[0]]} is in no group of duplicates")
    decisions = []
    for group in np.unique(labels.groups[ids]):
        members = np.flatnonzero(labels.groups == group)
        contents = np.unique(labels.contents[members], return_inverse=True)[1]
        # Identical files stay together, unless they are all that the group has.
        parts = contents if contents.any() else np.arange(len(members))
        value = np.where(np.isin(parts, parts[np.isin(members, ids)]), parts + 1, 0).tolist()
        decisions.append(Decision(DIFFERENT, images=members, value=value, reviewer=login_name()))
    store.append(f"No duplicate: {_named(store, ids)}", decisions=decisions)


def set_excluded(store: Store, images: Iterable[str], excluded: bool) -> int:
    with store.lock:
        ids = np.unique(_ids(store, images))
        if len(ids := ids[store.state.excluded[ids] != excluded]):
            decision = Decision(EXCLUSION, images=ids, value=excluded, reviewer=login_name())
            verb = "Excluded" if excluded else "Took back"
            store.append(f"{verb} {_named(store, ids)}", decisions=[decision])
    return len(ids)


def _ids(store: Store, paths: Iterable[str]) -> np.ndarray:
    paths = [paths] if isinstance(paths, str) else paths
    return np.array([lookup.image_id(store.state.catalog.images, store.root, p) for p in paths], np.int64)


def _named(store: Store, ids: np.ndarray) -> str:
    return store.state.catalog.images.paths[ids[0]] if len(ids) == 1 else f"{len(ids):,} images"
