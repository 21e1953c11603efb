"""Reading a collection in any format, and telling from a stamp that its files have not changed since."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from tagfix.collection import Collection, Item, Problem, Source
from tagfix.errors import TagfixError
from tagfix.formats.common.disk import digest_of, list_folder
from tagfix.formats.common.format import HALF_CHARACTER, check_limits, tags_in
from tagfix.formats.common.garbage import without_garbage_collection
from tagfix.formats.common.ignoring import ignored_under
from tagfix.formats.common.spelling import with_plain_tags
from tagfix.formats.common.split_names import (
    Splits,
    grouped,
    is_data_set,
    split_opened_alone,
    splits_by_folder,
    unlabelled_splits,
    withheld_note,
)
from tagfix.formats.reading.data_set import read_data_set
from tagfix.formats.reading.unread_files import unread_sources
from tagfix.formats.registry import format_named
from tagfix.progress import Progress

T = TypeVar("T")
_DUMMY = "-1"


def read_collection(source: Source, progress: Progress) -> Collection:
    """Read the images' paths, tags and text. No pixels are decoded, and nothing is written."""
    read = read_data_set if is_data_set(source) else format_named(source.format).read
    with without_garbage_collection():
        collection = _without_ignored(read(source, progress))
        tags = tags_in(collection.items)
        answered = (tag for own in collection.annotations.values() for given in own.values() for tag in given)
        remedy = "check --tags-column and --separator"
        check_limits(source.path, collection.items, tags.union(answered), remedy)
        collection = replace(
            collection,
            problems=collection.problems + unread_sources(collection),
            splits=collection.splits or _splits_by_name(collection),
        )
        return _in_valid_unicode(with_plain_tags(_without_dummies(collection, tags), tags))


def _without_ignored(collection: Collection) -> Collection:
    """A tag file keeps its entries for the images that are left out."""
    source = collection.source
    if not source.options.ignore:
        return collection
    is_ignored = ignored_under(source, collection.root)
    if not (items := [item for item in collection.items if not is_ignored(item.path)]):
        raise TagfixError(
            f"{source.path}: lists no images that --ignore leaves in; give another pattern, or '' for none"
        )
    return _with_items(collection, items)


def _without_dummies(collection: Collection, tags: set[str]) -> Collection:
    """Many data sets withhold a test split's labels by giving every image the class -1."""
    if _DUMMY not in tags or not collection.splits:
        return collection
    members = [(path, split) for split, paths in collection.splits.items() for path in paths]
    dummies = {item.path for item in collection.items if _DUMMY in item.tags}
    labelled = {item.path for item in collection.items if item.tags != (_DUMMY,)}
    withheld = unlabelled_splits(members, labelled)
    if not withheld or not dummies.issubset(withheld):
        return collection
    return replace(
        collection,
        items=[item._replace(tags=()) if item.path in dummies else item for item in collection.items],
        unread=collection.unread | dummies,
        problems=[*collection.problems, Problem(collection.source.path.name, withheld_note(withheld))],
    )


def _splits_by_name(collection: Collection) -> Splits:
    paths, split = [item.path for item in collection.items], split_opened_alone(collection.source)
    return splits_by_folder(paths) or grouped((path, split) for path in paths if split)


def _in_valid_unicode(collection: Collection) -> Collection:
    """Half a character, from a caption cut short or a file name in an old code page, cannot be stored."""
    items, problems = [], list(collection.problems)
    for item in collection.items:
        if (item.path + item.text + item.album).isascii():
            items.append(item)
        elif HALF_CHARACTER.search(item.path):
            problems.append(Problem(item.path, "is left out, since its name is not valid Unicode; rename it"))
        else:
            items.append(item._replace(text=_mended(item.text), album=_mended(item.album)))
    problems = [Problem(*map(_mended, problem)) for problem in problems]
    return _with_items(replace(collection, problems=problems), items)


def _with_items(collection: Collection, items: list[Item]) -> Collection:
    """With nothing left of the other images."""
    if len(items) == len(collection.items):
        return replace(collection, items=items)
    kept = {item.path for item in items}

    def of_kept(by_image: Mapping[str, T]) -> dict[str, T]:
        return {path: value for path, value in by_image.items() if path in kept}

    return replace(
        collection,
        items=items,
        splits=grouped(
            (path, name) for name, paths in collection.splits.items() for path in paths if path in kept
        ),
        unread=collection.unread & kept,
        lines=of_kept(collection.lines),
        annotations={name: of_kept(own) for name, own in collection.annotations.items()},
        ground_truth=of_kept(collection.ground_truth),
    )


def _mended(text: str) -> str:
    return HALF_CHARACTER.sub("\ufffd", text)


READING_VERSION = "4"
"""Raise it when the same files come to be read in another way, so that projects read them again."""


class Stamp(NamedTuple):
    digest: str
    folder: Path
    watched: frozenset[str]
    """The files whose changes show. Of an image, only the name does."""

    def covers(self, collection: Collection) -> bool:
        """Whether reading again could give nothing else while the stamp stays the same."""
        return (
            collection.root.is_relative_to(self.folder)
            and not collection.unread
            and self.watched.issuperset(map(str, collection.digests))
        )


class Stamped(NamedTuple):
    collection: Collection
    stamp: str | None
    """The digest of a `Stamp` that was taken before the reading, if it covers all that was read."""


def read_stamped(source: Source, progress: Progress) -> Stamped:
    stamp = stamp_of(source, progress)
    collection = read_collection(source, progress)
    return Stamped(collection, stamp.digest if stamp and stamp.covers(collection) else None)


def stamp_of(source: Source, progress: Progress) -> Stamp | None:
    """None where the images are elsewhere or hold tags, or the folder cannot be looked through."""
    if source.options.images or format_named(source.format).reads_images:
        return None
    listing = list_folder(source.path if source.path.is_dir() else source.path.parent, progress)
    start = f"{listing.folder}{os.sep}"
    files = [start + name.replace("/", os.sep) for name in listing.other_files]
    try:
        marks = [f"{each.st_size} {each.st_mtime_ns} {each.st_ctime_ns}" for each in map(os.stat, files)]
    except OSError:
        return None
    described = "\0".join([READING_VERSION, repr(source), *listing.image_files, *listing.other_files, *marks])
    stamp = Stamp(digest_of(os.fsencode(described)), listing.folder, frozenset(files))
    return None if listing.unlistable else stamp
