"""Reading a collection in any format, within the limits."""

from dataclasses import replace

from tagfix.collection import Collection, Problem, Source
from tagfix.formats.checks import HALF_CHARACTER, check_limits, tags_in
from tagfix.formats.data_set import read_data_set
from tagfix.formats.detect.splits import Splits, grouped, is_data_set, split_opened_alone, splits_by_folder
from tagfix.formats.detect.unread import unread_sources
from tagfix.formats.garbage import without_garbage_collection
from tagfix.formats.registry import format_named
from tagfix.formats.spelling import with_plain_tags
from tagfix.progress import Progress


def read_collection(source: Source, progress: Progress) -> Collection:
    """Read the images' paths, tags and text. No pixels are decoded, and nothing is written."""
    read = read_data_set if is_data_set(source) else format_named(source.format).read
    with without_garbage_collection():
        collection = read(source, progress)
        tags = tags_in(collection.items)
        check_limits(source.path, collection.items, tags, "check --tags-column and --separator")
        collection = replace(
            collection,
            problems=collection.problems + unread_sources(collection),
            splits=collection.splits or _splits_by_name(collection),
        )
        return _in_valid_unicode(with_plain_tags(collection, tags))


def _splits_by_name(collection: Collection) -> Splits:
    paths, split = [item.path for item in collection.items], split_opened_alone(collection.source)
    return splits_by_folder(paths) or grouped((path, split) for path in paths if split)


def _in_valid_unicode(collection: Collection) -> Collection:
    """Half a character, from a caption cut short or a file name in an old code page, cannot be stored."""
    items, problems, splits = [], list(collection.problems), collection.splits
    for item in collection.items:
        if (item.path + item.text + item.album).isascii():
            items.append(item)
        elif HALF_CHARACTER.search(item.path):
            problems.append(Problem(item.path, "is left out, since its name is not valid Unicode; rename it"))
        else:
            items.append(item._replace(text=_mended(item.text), album=_mended(item.album)))
    if len(items) < len(collection.items):
        splits = grouped(
            (path, name)
            for name, paths in splits.items()
            for path in paths
            if not HALF_CHARACTER.search(path)
        )
    problems = [Problem(*map(_mended, problem)) for problem in problems]
    return replace(collection, items=items, problems=problems, splits=splits)


def _mended(text: str) -> str:
    return HALF_CHARACTER.sub("\ufffd", text)
