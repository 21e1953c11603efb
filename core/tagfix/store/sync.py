"""Works out the catalog after a new reading of the files: images added, gone, moved or retagged."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tagfix.collection import Collection
from tagfix.formats import format_named
from tagfix.keys import holds, images_of, pair_keys, union, without
from tagfix.store import annotations
from tagfix.store.catalog import Catalog, ImageTable, TagNames
from tagfix.store.keyword_updates import with_hierarchy
from tagfix.store.log import Answer
from tagfix.store.slot_updates import names_in_files, with_slots
from tagfix.store.state import State
from tagfix.store.tag_edits import TagEdit, edited
from tagfix.store.waiting_edits import with_waiting_edits


class Reading(NamedTuple):
    """A collection in the project's ids."""

    collection: Collection
    images: ImageTable
    pairs: np.ndarray
    absent: np.ndarray
    unread: np.ndarray
    line_pairs: np.ndarray
    line_numbers: np.ndarray
    answers: dict[str, tuple[np.ndarray, np.ndarray]]
    """Each annotator's images and pairs."""


def in_ids(collection: Collection, ids: list[int], known: ImageTable, tags: TagNames) -> Reading:
    """`ids` has each item's image, or -1 for a new one, which gets its id here."""
    items = collection.items
    paths, texts, albums = map(list, (known.paths, known.texts, known.albums))
    for place, item in enumerate(items):
        if ids[place] < 0:
            ids[place] = len(paths)
        if (image := ids[place]) == len(paths):
            for column in (paths, texts, albums):
                column.append("")
        paths[image], texts[image], albums[image] = item.path, item.text, item.album
    listed = np.zeros(len(paths), bool)
    listed[ids] = True
    same = (paths, texts, albums) == (known.paths, known.texts, known.albums)
    images = (
        known if same and np.array_equal(listed, known.listed) else ImageTable(paths, listed, texts, albums)
    )

    def pairs(per_image: Sequence[tuple[str, ...]], among: list[int] = ids) -> np.ndarray:
        owners = np.repeat(np.array(among, np.int64), [len(names) for names in per_image])
        return pair_keys(owners, tags.register([name for names in per_image for name in names]))

    held, absent = pairs([item.tags for item in items]), union(pairs([item.absent for item in items]))
    answers = {}
    for annotator, given in collection.annotations.items():
        seen = [images.ids[path] for path in given]
        answers[annotator] = np.array(seen, np.int64), pairs(list(given.values()), seen)
    tags.register([name for child, above in collection.parents.items() for name in (*above, child)])
    lines = [(path, *line) for path, own in collection.lines.items() for line in enumerate(own)]
    line_pairs = pairs([line for _, _, line in lines], [images.ids[path] for path, _, _ in lines])
    line_numbers = np.array([number for _, number, line in lines for _ in line], np.int64)
    unread = np.array(sorted(images.ids[path] for path in collection.unread), np.int64)
    return Reading(collection, images, held, absent, unread, line_pairs, line_numbers, answers)


def reconcile(
    state: State,
    reading: Reading,
    own_work: str,
    own_added: np.ndarray,
    own_removed: np.ndarray,
    respelled: Sequence[TagEdit],
) -> tuple[Catalog, np.ndarray]:
    """The new catalog, and the pairs that another program changed against their verdicts."""
    old, collection = state.catalog, reading.collection
    if respelled:
        held, own_added, own_removed = (
            edited(k, -1, respelled) for k in (old.in_files, own_added, own_removed)
        )
        old, own_added, own_removed = replace(old, in_files=held), union(own_added), union(own_removed)
    unknown = ~reading.images.listed
    unknown[reading.unread] = True
    in_files = np.concatenate([old.in_files[unknown[images_of(old.in_files)]], reading.pairs])
    sorted_now = union(in_files)
    appeared = without(without(in_files, union(old.in_files)), own_added)
    vanished = union(without(without(old.in_files, sorted_now), own_removed))

    today = edited(old.evidence, old.evidence_since, state.given.edits)
    kept = np.ones(len(today), bool)
    if len(vanished):
        kept = ~holds(vanished, edited(names_in_files(state, today), -1, respelled))
    fresh = without(appeared, union(old.evidence[kept & (today == old.evidence)]))
    unknown_lines = unknown[images_of(old.line_pairs)]
    catalog = Catalog(
        reading.images,
        in_files,
        np.append(old.line_pairs[unknown_lines], reading.line_pairs),
        np.append(old.line_numbers[unknown_lines], reading.line_numbers),
        old.slots,
        np.concatenate([old.evidence[kept], fresh]),
        np.concatenate([old.evidence_since[kept], np.full(len(fresh), state.log.position)]),
        reading.absent,
        {tag: list(parents) for tag, parents in collection.parents.items()},
        old.hierarchy,
        old.hierarchy_since,
        "hierarchy" in format_named(collection.source.format).holds,
        list(collection.branches),
        collection.internal_tags,
        reading.unread,
        collection.problems,
        {
            name: np.array(sorted(reading.images.ids[path] for path in paths), np.int64)
            for name, paths in collection.splits.items()
        },
        annotations.reconciled(old.annotations, reading.answers, unknown, state.log.position),
    )
    overruled = [
        appeared[state.answers(appeared) == Answer.NO],
        vanished[state.answers(vanished) == Answer.YES],
    ]
    catalog = with_waiting_edits(state, catalog)
    catalog = with_slots(state, catalog, own_work, respelled)
    catalog = with_hierarchy(state, catalog, own_work, respelled)
    return catalog, union(*overruled)
