"""Files that look like a source of tags, and were not read."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from tagfix.collection import Collection, Problem
from tagfix.formats.common.disk import Listing, folded, head_of
from tagfix.formats.common.suffixes import suffix_of
from tagfix.formats.keywords import embedded, xmp
from tagfix.formats.reading.find_sources import list_first_files
from tagfix.formats.reading.sniffing import IMAGE_NAME, lists_images, sniff
from tagfix.formats.registry import format_named
from tagfix.formats.tables import table
from tagfix.wording import counted, some_of

_PLAIN = (".txt", ".caption", ".tags")
_STRUCTURED = (".json", ".jsonl", ".ndjson", ".xml", ".yaml", ".yml", ".toml")
_UNSUPPORTED = (".xls", ".ods", ".numbers", ".arrow", ".feather", ".mat", ".lrcat", ".db", ".sqlite")
_TAG_FIELD = re.compile(
    r"""(?:^|["'<\s])\w*(?:tag|keyword|label|subject|categor|class|people|object)\w*["']?\s*[:>=]""", re.I
)
_MAX_SAMPLED = 50
"""Files of one kind that are looked into."""


def unread_sources(collection: Collection) -> list[Problem]:
    source = collection.source
    folder = source.path if source.path.is_dir() else source.path.parent
    if source.format == "yolo" and folder != source.path:  # The YAML file may lie among other data sets.
        folder = collection.root
    listing, complete = list_first_files(folder, source.options.ignore)
    untagged = not any(item.tags for item in collection.items)
    problems = list(_unread_files(collection, listing, complete, untagged))
    # The keywords in a few downloaded photos rival no other source.
    if not format_named(source.format).reads_images and embedded.share_with_keywords(
        listing.folder, listing.images, 10
    ) > (0 if untagged else 0.5):
        message = "images hold keywords of their own, which were not read; see --input-format embedded"
        problems.append(Problem(listing.folder.name, message))
    if untagged and not collection.problems and not problems:
        message = f"no tags were found, read as {source.format}; if there are any, name their --input-format"
        problems.append(Problem(source.path.name, message))
    return problems


def _unread_files(
    collection: Collection, listing: Listing, complete: bool, untagged: bool
) -> Iterator[Problem]:
    start, folder = len(listing.folder.as_posix().rstrip("/")) + 1, listing.folder
    read = {path.as_posix()[start:] for path in (*collection.digests, *collection.companions)}
    known = read | {problem.path for problem in collection.problems}
    others = [name for name in listing.other_files if name not in known]
    stems = set(map(_stem, listing.image_files)) if others else set()
    kinds: dict[tuple[bool, str], list[str]] = defaultdict(list)
    for name in others:
        kinds[_stem(name) in stems, suffix_of(name)].append(name)
    for (per_image, suffix), names in kinds.items():
        doubtful = []
        if not per_image or suffix not in (*_PLAIN, ".json", ".xml", ".xmp") or len(names) == 1:
            for name in names[:_MAX_SAMPLED]:
                if format := sniff(folder / name, collection.source.options, named=False):
                    yield Problem(
                        name, f"holds tags ({format}) that were not read; open this file to use them"
                    )
                elif _hints_at_tags(folder / name, per_image, untagged):
                    doubtful.append(name)
            if doubtful and len(names) > _MAX_SAMPLED:
                doubtful += names[_MAX_SAMPLED:]
        elif any(_hints_at_tags(folder / name, True, untagged) for name in names[:: len(names) // 50 + 1]):
            doubtful = names
        if doubtful:
            count = ("" if complete else "at least ") + counted(len(doubtful), f"{suffix} file")
            message = f"did not read {count} that may hold tags (see --input-format): {some_of(doubtful)}"
            yield Problem(doubtful[0], message)


def _stem(name: str) -> str:
    return folded(name.rpartition("/")[2].partition(".")[0])


def _hints_at_tags(path: Path, per_image: bool, untagged: bool) -> bool:
    """Where no tags were found at all, a weaker hint is enough."""
    suffix = path.suffix.lower()
    if suffix in _UNSUPPORTED or suffix == ".parquet":
        return untagged or suffix == ".parquet"
    if suffix in table.WORKBOOKS:
        return untagged
    if suffix == xmp.EXTENSION:
        return xmp.has_keywords(path.parent, [[path.name]])
    if suffix not in (*_PLAIN, *_STRUCTURED, *table.DELIMITED):
        return False
    head = head_of(path)[:20_000]
    if suffix in _STRUCTURED:
        about_images = per_image or IMAGE_NAME.search(head) is not None
        has_field = _TAG_FIELD.search(head) is not None
        return (about_images or has_field) if untagged else (about_images and has_field)
    if per_image and suffix in _PLAIN:
        return bool(head.strip())
    if suffix in table.DELIMITED and not lists_images(path):
        return False
    # A bare list of images holds no tags, and a table of their sizes holds no words.
    lines = [line for line in map(str.strip, head.splitlines()) if line]
    rests = [IMAGE_NAME.split(line)[-1] for line in lines if IMAGE_NAME.search(line)]
    # Prose names an image only now and then, and ends in a full stop.
    is_list = 2 * len(rests) >= len(lines) and not (len(rests) == 1 and rests[0].endswith("."))
    return is_list and any(re.search(r"\w" if untagged else r"[^\W\d]", rest) for rest in rests)
