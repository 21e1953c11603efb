"""The decisions on duplicates and on excluded images. Each is one step to undo."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np

from tagfix.duplicates.groups import DuplicateGroup
from tagfix.duplicates.membership import DIFFERENT, duplicate_groups, group_labels
from tagfix.duplicates.tag_pooling import TagPooling, seen_verdicts
from tagfix.errors import TagfixError
from tagfix.keys import NO_KEYS, find, holds, pair_keys
from tagfix.progress import Progress
from tagfix.review.verdicts import Review, Verdict, log_verdicts, login_name
from tagfix.store import lookup
from tagfix.store.arrangement import caption_decision
from tagfix.store.decisions import EXCLUSION, Decision
from tagfix.store.log import Answer, Origin, new_verdicts
from tagfix.store.state import State
from tagfix.store.store import Store
from tagfix.wording import counted, some_of


def copies_of(store: Store, path: str) -> tuple[str, ...]:
    """The other images of its group, as the last search found it."""
    images, groups = store.state.catalog.images, duplicate_groups(store)
    (image,) = _ids(store, [path])
    others = np.flatnonzero(groups == groups[image]) if groups[image] >= 0 else NO_KEYS
    return tuple(sorted(images.paths[other] for other in others if other != image))


def with_copies(store: Store, verdicts: Iterable[Verdict]) -> list[Verdict]:
    """These verdicts, and an unseen one like each for its image's copies."""
    verdicts, state = list(verdicts), store.state
    named = {(_ids(store, [verdict.image])[0], verdict.tag) for verdict in verdicts}
    covered = {}
    for verdict in verdicts:
        for twin in copies_of(store, verdict.image):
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


def make_tags_agree(store: Store, groups: Sequence[DuplicateGroup], chosen: Collection[str] | None) -> Review:
    """Give each group's images the same tags: of those that differ, the `chosen` or else the pooled ones."""
    with store.lock:
        state, keys, wanted, undecided = store.state, [NO_KEYS], [np.zeros(0, bool)], []
        pooling = TagPooling(store)
        for group in groups:
            images = np.unique(_ids(store, group.images))
            tags = np.array([state.tags.ids[name] for name in group.differing_tags], np.int64)
            if chosen is None:
                keep, disputed = pooling.pooled(images, tags)
                if disputed.any():
                    undecided.append(group.images[0])
                    continue
            else:
                keep = np.array([name in chosen for name in group.differing_tags], bool)
            own, keep = (
                pair_keys(np.tile(images, len(tags)), np.repeat(tags, len(images))),
                np.repeat(keep, len(images)),
            )
            changed = holds(state.wanted, own) != keep
            if chosen is None:
                changed &= ~np.isin(own, seen_verdicts(state, own)["key"])
            keys.append(own[changed])
            wanted.append(keep[changed])
        origin = Origin.TWIN if chosen is None else Origin.SEEN
        entries = new_verdicts(np.concatenate(keys), np.concatenate(wanted), login_name(), origin)
        about = f"{len(groups):,} groups" if len(groups) != 1 else f"the copies of {groups[0].images[0]}"
        review = log_verdicts(store, f"Made the tags of {about} agree", entries)
    if undecided:
        review.notes.append(
            f"The copies of {some_of(undecided)} are left as they are, since their tags exclude each other. "
            "Answer for one of them which is right, and make them agree again."
        )
    return review


def keep_best(store: Store, groups: Sequence[DuplicateGroup], progress: Progress) -> int:
    """The best copy takes over the others' tags, and a caption if it has none."""
    bests = [group.best for group in progress.track("Comparing the copies", groups, len(groups))]
    with store.lock:
        state, keys, others, captions, undecided = store.state, [NO_KEYS], [NO_KEYS], {}, []
        pooling = TagPooling(store)
        for group, path in zip(groups, bests, strict=True):
            images, (best,) = np.unique(_ids(store, group.images)), _ids(store, [path]).tolist()
            tags = np.array([state.tags.ids[name] for name in group.differing_tags], np.int64)
            (keep, disputed), own = pooling.pooled(images, tags), pair_keys(best, tags)
            lacking = keep & ~holds(state.wanted, own) & ~np.isin(own, seen_verdicts(state, own)["key"])
            keys.append(own[lacking & ~disputed])
            undecided += [path] * bool((lacking & disputed).any())
            others.append(images[images != best])
            if not state.texts[best] and (text := max((state.texts[image] for image in images), key=len)):
                captions[best] = text
        ids = np.unique(np.concatenate(others))
        if not len(ids := ids[~state.excluded[ids]]):
            return 0
        decisions = [Decision(EXCLUSION, images=ids, value=True, reviewer=login_name())]
        decisions += [caption_decision(captions, login_name())] if captions else []
        entries = new_verdicts(np.concatenate(keys), Answer.YES, login_name(), Origin.TWIN)
        review = log_verdicts(store, f"Excluded {_named(store, ids)}", entries, decisions)
    if review.recorded:
        progress.note(f"The best copies took over {counted(review.recorded, 'tag')} from the others.")
    if undecided:
        progress.note(
            f"{some_of(undecided)}: did not take over the tags that exclude each other; review them."
        )
    for note in review.notes:
        progress.note(note)
    return len(ids)


def mark_different(store: Store, images: Sequence[str]) -> None:
    """Record that these images are no copies of the others in their groups."""
    ids, labels = np.unique(_ids(store, images)), group_labels(store)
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
    """Exclude these images or take them back in, and say for how many that was a change."""
    with store.lock:
        ids = np.unique(_ids(store, images))
        if len(ids := ids[store.state.excluded[ids] != excluded]):
            decision = Decision(EXCLUSION, images=ids, value=excluded, reviewer=login_name())
            verb = "Excluded" if excluded else "Took back"
            store.append(f"{verb} {_named(store, ids)}", decisions=[decision])
    return len(ids)


def excluded_paths(state: State) -> list[str]:
    """In the collection's order."""
    images = state.catalog.images
    return [images.paths[image] for image in images.in_order[state.excluded[images.in_order]]]


def _ids(store: Store, paths: Iterable[str]) -> np.ndarray:
    paths = [paths] if isinstance(paths, str) else paths
    return np.array([lookup.image_id(store.state.catalog.images, store.root, p) for p in paths], np.int64)


def _named(store: Store, ids: np.ndarray) -> str:
    return store.state.catalog.images.paths[ids[0]] if len(ids) == 1 else f"{len(ids):,} images"
