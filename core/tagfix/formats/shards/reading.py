"""A folder of shards, or one alone, read as a collection."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from tagfix.collection import Collection, Item, Problem, Source
from tagfix.errors import TagfixError
from tagfix.formats.common import columns
from tagfix.formats.common.disk import Listing, digest_of, is_file, list_folder, read_bytes
from tagfix.formats.common.format import Format
from tagfix.formats.common.image_paths import locate
from tagfix.formats.common.split_names import grouped, pattern_of, split_of
from tagfix.formats.common.suffixes import suffix_of
from tagfix.formats.image_files import SHARD_TYPES
from tagfix.formats.shards.card import CARD, Card
from tagfix.formats.shards.shard import Classes, Rows, Shard
from tagfix.formats.shards.tag_columns import (
    TagColumn,
    bare,
    choose_columns,
    is_named_for_tags,
    named_column,
    tag_column,
)
from tagfix.formats.syntax.text import decode
from tagfix.limits import MAX_SIDECAR_BYTES
from tagfix.progress import Progress
from tagfix.wording import counted, some_of

CLASS_LIST = "classnames.txt"
"""A name on each line, as CLIP's benchmarks keep it beside their tars."""
MOST_LOOSE_IMAGES = 10
"""A data set may have a few figures for its card. Among more images, an archive is no source of tags."""
_COMPRESSED = (".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".tar.zst")


class Part(NamedTuple):
    shard: Shard
    name: str
    """The shard's path within the collection's folder."""
    rows: range
    """Its place among all the shards' rows."""
    classes: Classes
    """Those that the shard itself names."""


@dataclass(frozen=True)
class Shards(Collection):
    """With what a copy needs to know."""

    parts: Sequence[Part] = ()
    images: Sequence[str] = ()
    """The path of each row's image, or nothing."""
    tag_columns: Sequence[Sequence[TagColumn]] = ()
    text_column: str = ""
    texts: Sequence[Any] = ()
    other_columns: Sequence[str] = ()
    card: Card | None = None
    classes: Classes = field(default_factory=dict)


def format_of_file(path: Path) -> str | None:
    """The format of a file that the user named, if it is a shard."""
    if path.name.lower().endswith(_COMPRESSED):
        raise TagfixError(f"{path}: images cannot be looked up in a compressed tar; gunzip it to a .tar")
    kind = SHARD_TYPES.get(path.suffix.lower())
    return kind.format if kind and (path.suffix.lower() == ".tar" or kind.at(path).holds_images()) else None


def formats_in(listing: Listing) -> list[str]:
    """The kinds of shard that make up a folder."""
    if len(listing.image_files) > MOST_LOOSE_IMAGES:
        return []
    found = []
    for suffix, kind in SHARD_TYPES.items():
        paths = [listing.folder / name for name in _nearest(listing, suffix)[:5]]
        # Reading them names the extra that is missing.
        cannot_tell = suffix == ".parquet" and not listing.image_files and not find_spec("pyarrow")
        if any(is_file(path) and (cannot_tell or kind.at(path).holds_images()) for path in paths):
            found.append(kind.format)
    return found


def refuse_unreadable(listing: Listing) -> None:
    """For a folder in which no source was found: say what is wrong with its archives."""
    for name in listing.other_files:
        if name.lower().endswith(_COMPRESSED):
            format_of_file(listing.folder / name)
        if kind := SHARD_TYPES.get(suffix_of(name)):
            kind.at(listing.folder / name).rows(None, None)
            raise TagfixError(f"{listing.folder / name}: shows no tags; try --input-format {kind.format}")


def _nearest(listing: Listing, suffix: str) -> list[str]:
    """The shards nearest the top. Those further down are taken for an earlier export."""
    names = [name for name in listing.other_files if suffix_of(name) == suffix]
    names = [name for name in names if posixpath.basename(name).lower() != "metadata.parquet"]
    depth = min((name.count("/") for name in names), default=0)
    return [name for name in names if name.count("/") == depth]


def _shards_of(source: Source, progress: Progress) -> tuple[Path, dict[str, Shard]]:
    suffix, kind = next(each for each in SHARD_TYPES.items() if each[1].format == source.format)
    if not source.path.is_dir():
        if source.path.suffix.lower() != suffix:
            raise TagfixError(
                f"{source.path}: the name of a {source.format} shard ends in {suffix}; rename it"
            )
        return source.path.parent, {source.path.name: kind.at(source.path)}
    names = _nearest(list_folder(source.path, progress, source.options.ignore), suffix)
    if not names:
        raise TagfixError(f"{source.path}: holds no {suffix} file; check the path, or --input-format")
    folders = {re.sub(r"\b\d+\b", "", pattern_of(folder)): folder for folder in map(posixpath.dirname, names)}
    if len(folders) > 1:
        listed = some_of(sorted(folders.values()))
        raise TagfixError(f"{source.path}: holds several sets of shards; open one of its folders: {listed}")
    return source.path, {name: kind.at(source.path / name) for name in names}


def read(source: Source, progress: Progress) -> Shards:
    options, (home, shards) = source.options, _shards_of(source, progress)
    parts: list[Part] = []
    tables: list[Rows] = []
    images: list[str] = []
    for name, shard in progress.track("Reading the shards", shards.items(), len(shards)):
        rows = shard.rows(options.image_column, options.encoding)
        parts.append(Part(shard, name, range(len(images), len(images) + len(rows.images)), rows.classes))
        tables.append(rows)
        images += [image and (image if rows.are_outside else f"{name}/{image}") for image in rows.images]
    if not any(images):
        raise TagfixError(f"{source.path}: holds no images; check the path, and --image-column")
    root, problems = home, _rows_without_images(source, parts, images)
    if any(rows.are_outside for rows in tables):
        root, images, problems, _ = locate(source, images, progress)
        if len(set(images)) < len(images):  # They may be different people's answers.
            remedy = "load it with `datasets`, and give that to `tagfix.open` in Python"
            raise TagfixError(f"{source.path}: has several rows for one image; {remedy}")

    @cache
    def values_of(column: str) -> list[Any]:
        return [value for rows in tables for value in rows.values(column)]

    names = list(dict.fromkeys(column for rows in tables for column in rows.columns))
    own_card = _card_of(home, parts)
    classes = _classes(source, home, parts, own_card, names)
    text, album = _text_column(source, names), ""
    if options.album_column:
        album = named_column(source.path, names, options.album_column, "album_column")
    groups = choose_columns(
        source.path,
        [name for name in names if options.tags_column or name not in (text, album)],
        list(classes),
        options,
        cache(
            lambda name: tag_column(source.path, name, values_of(name), classes.get(name), options.separator)
        ),
    )
    used = {column.name for group in groups for column in group}
    text = "" if text in used else text
    if not groups and not options.tags_column:
        problems.append(Problem(source.path.name, "has no column of tags; see --tags-column"))
    items, unknown = _items(parts, images, groups, values_of(text), values_of(album))
    if unknown:
        message = f"the tags of {counted(len(unknown), 'image')} are withheld, so they count as unknown"
        problems.append(Problem(source.path.name, message))
    return Shards(
        source,
        root,
        items,
        problems,
        unread=frozenset(unknown),
        digests={part.shard.path: digest_of(repr(part.shard.version).encode()) for part in parts},
        splits=grouped(
            (images[row], split_of(part.name)) for part in parts for row in part.rows if images[row]
        ),
        parts=parts,
        images=images,
        tag_columns=groups,
        text_column=text,
        texts=values_of(text),
        other_columns=[name for name in names if name not in (*used, text, album)],
        card=own_card,
        classes=classes,
    )


def _rows_without_images(source: Source, parts: Sequence[Part], images: Sequence[str]) -> list[Problem]:
    """Files that `tar` packed in the folder's order lie apart from their images, which would lose tags."""
    bare_rows = [part for part in parts for row in part.rows if not images[row]]
    if 3 * len(bare_rows) > len(images) and not source.options.image_column:
        raise TagfixError(
            f"{bare_rows[0].shard.path}: the files of each sample must follow each other; "
            "pack them again with `tar --sort=name`"
        )
    message = f"{counted(len(bare_rows), 'sample')} without an image: left out, and copied by an export"
    return [Problem(bare_rows[0].name, message)] if bare_rows else []


def _card_of(home: Path, parts: Sequence[Part]) -> Card:
    """The card lies above a folder such as `data`."""
    folder = home if is_file(home / CARD) else home.parent
    return Card(folder / CARD, parts[0].shard.path.relative_to(folder).as_posix())


def _classes(
    source: Source, home: Path, parts: Sequence[Part], own_card: Card, names: Sequence[str]
) -> Classes:
    """As for `datasets`, the card of the opened folder counts before the shards' own classes."""
    classes: dict[str, Sequence[str]] = {}
    for part in parts:
        for column, own in part.classes.items():
            if classes.setdefault(column, own) != own:
                cause = f"{column!r} has other classes than in {parts[0].name}"
                raise TagfixError(f"{part.shard.path}: {cause}; open each shard alone")
    is_own = own_card.path.parent == source.path
    classes = {**classes, **own_card.classes} if is_own else {**own_card.classes, **classes}
    lists = [path for folder in (home, home.parent) if is_file(path := folder / CLASS_LIST)]
    if lists and not classes:
        lines = decode(lists[0], read_bytes(lists[0], MAX_SIDECAR_BYTES), None).content.rstrip().splitlines()
        classes = dict.fromkeys(filter(is_named_for_tags, names), tuple(map(str.strip, lines)))
    if "cls" in classes:  # A sample's JSON often repeats the number.
        classes = dict.fromkeys(filter(is_named_for_tags, names), classes["cls"]) | classes
    return {column: own for column, own in classes.items() if column in names}


def _text_column(source: Source, names: Sequence[str]) -> str:
    if chosen := source.options.text_column:
        return named_column(source.path, names, chosen, "text_column")
    found = columns.matching(list(map(bare, names)), (frozenset({"txt"}), *columns.TEXT))
    return names[found[0]] if found else ""


def _items(
    parts: Sequence[Part],
    images: Sequence[str],
    groups: Sequence[Sequence[TagColumn]],
    texts: Sequence[Any],
    albums: Sequence[Any],
) -> tuple[list[Item], list[str]]:
    """The images, and those whose tags are unknown: withheld, or in a shard that has no tags at all."""
    items, unknown, read = [], [], [group[0] for group in groups]
    for part in parts:
        is_withheld = all(column.values[row] is None for column in read for row in part.rows)
        for row in filter(images.__getitem__, part.rows):
            found = [column.tags(column.values[row]) for column in read]
            if read and (is_withheld or all(tags is None for tags in found)):
                unknown.append(images[row])
            tags = tuple(dict.fromkeys(tag for own in found for tag in own or ()))
            items.append(Item(images[row], tags, _prose(texts[row]), _prose(albums[row])))
    return items, unknown


def _prose(value: object) -> str:
    members = value if isinstance(value, list) else [value]
    return "\n".join(str(member) for member in members if member is not None)


def _other_data(collection: Collection) -> list[str]:
    assert isinstance(collection, Shards)
    return [f"the column {name!r}" for name in collection.other_columns]


FORMATS = [
    Format(
        name=kind.format,
        read=read,
        suffixes=(suffix,),
        holds=("text",),
        other_data=_other_data,
        is_shards=True,
    )
    for suffix, kind in SHARD_TYPES.items()
]
