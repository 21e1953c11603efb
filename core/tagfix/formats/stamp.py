"""Tells from names, sizes and times, without reading a file, that a collection is as it was."""

import os
from pathlib import Path
from typing import NamedTuple

from tagfix.collection import Collection, Source
from tagfix.formats.disk import digest_of, list_folder
from tagfix.formats.reading import read_collection
from tagfix.formats.registry import format_named
from tagfix.progress import Progress

READING_VERSION = "2"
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
