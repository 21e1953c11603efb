"""What the formats share that keep a whole collection in one file."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from tagfix.collection import Collection, Item, Problem, Source
from tagfix.errors import TagfixError
from tagfix.formats.base import Edits, Format, check_holds, decided_items, ready
from tagfix.formats.detect.image_paths import locate
from tagfix.formats.disk import changed_since_read, counted, digest_of, read_bytes, read_unchanged, some_of
from tagfix.formats.edits import Edit, FileWrite, WritePlan
from tagfix.limits import MAX_TAG_FILE_BYTES
from tagfix.progress import Progress


@dataclass
class Document:
    """A parsed tag file."""

    entries: list[Item]
    """With paths as the file spells them, and a tag as often as the file has it."""
    edited: Callable[[Mapping[int, Edit]], bytes] | None = None
    """The whole file with edits made to some entries, by their index."""
    notes: list[str] = field(default_factory=list)
    other_data: Sequence[str] = ()
    settled: Mapping[str, str | None] = field(default_factory=dict)
    """The `ReadOptions` that were found out from the content, and that an edit might obscure."""
    fold: Callable[[str], str] | None = None
    """See `locate`."""


Parse = Callable[[Source, bytes], Document]
Render = Callable[[Path, list[Item]], bytes]


def tag_file_format(
    name: str,
    parse: Parse,
    render: Render | None = None,
    *,
    file_name: str,
    suffixes: tuple[str, ...],
    holds: tuple[str, ...] = (),
) -> Format:
    """A format made of a parser and, unless it is only read, a writer of new files."""
    return Format(
        name=name,
        read=partial(_read, parse),
        rewrite=partial(_rewrite, parse) if render else None,
        create=partial(_create, render) if render else None,
        file_name=file_name,
        suffixes=suffixes,
        holds=holds,
        other_data=lambda collection: parse(collection.source, _data_of(collection)).other_data,
    )


def _read(parse: Parse, source: Source, progress: Progress) -> Collection:
    progress.step(f"Reading {source.path.name}")
    data = read_bytes(source.path, MAX_TAG_FILE_BYTES)
    document = parse(source, data)
    if not document.entries:
        raise TagfixError(f"{source.path}: lists no images; give a file that has an entry for each image")
    root, paths, problems = locate(
        source, [entry.path for entry in document.entries], progress, document.fold
    )
    items: dict[str, Item] = {}
    repeats: dict[str, list[Item]] = defaultdict(list)
    for path, entry in zip(paths, document.entries, strict=True):
        if path in items:
            repeats[path].append(entry)
        elif path == entry.path and len(set(entry.tags)) == len(entry.tags) and not entry.absent:
            items[path] = entry
        else:
            items[path] = merged(path, [entry])
    for path, entries in repeats.items():
        items[path] = merged(path, [items[path], *entries])
    notes = document.notes
    if repeats:
        notes.append(
            f"lists {counted(len(repeats), 'image')} twice, whose tags are joined: {some_of([*repeats])}"
        )
    problems = [Problem(source.path.name, note) for note in notes] + problems
    return Collection(source, root, list(items.values()), problems, digests={source.path: digest_of(data)})


def merged(path: str, entries: Sequence[Item]) -> Item:
    """One image from all that is said about it."""
    tags = dict.fromkeys(tag for entry in entries for tag in entry.tags)
    return Item(
        path,
        tuple(tags),
        "\n".join(dict.fromkeys(entry.text for entry in entries if entry.text)),
        next((entry.album for entry in entries if entry.album), ""),
        tuple(dict.fromkeys(tag for entry in entries for tag in entry.absent if tag not in tags)),
    )


def _data_of(collection: Collection) -> bytes:
    path = collection.source.path
    return read_unchanged(path, collection.digests.get(path), MAX_TAG_FILE_BYTES)


def _rewrite(parse: Parse, collection: Collection, edits: Edits) -> list[FileWrite]:
    source, data = collection.source, _data_of(collection)
    document = parse(source, data)
    assert document.edited
    paths = locate(source, [entry.path for entry in document.entries], Progress(), document.fold).paths
    by_entry: dict[int, Edit] = {}
    reached: set[str] = set()
    for index, (path, entry) in enumerate(zip(paths, document.entries, strict=True)):
        if path in edits:
            edit = replace(edits[path], add=()) if path in reached else edits[path]
            reached.add(path)
            if edit.applied_to(entry.tags) != tuple(dict.fromkeys(entry.tags)):
                by_entry[index] = edit
    if len(reached) < len(edits):  # images were moved or renamed meanwhile
        raise changed_since_read(collection.root)
    new = document.edited(by_entry) if by_entry else data
    if new == data:
        return []
    decided = _tags_by_name(
        entry._replace(tags=by_entry[index].applied_to(entry.tags)) if index in by_entry else entry
        for index, entry in enumerate(document.entries)
    )
    found = _tags_by_name(
        parse(replace(source, options=replace(source.options, **document.settled)), new).entries
    )
    for name, tags in decided.items():
        if found[name] != tags:
            check_holds(source.path, found[name], tags)
    return [ready(source.path, new, collection.digests[source.path])]


def _tags_by_name(entries: Iterable[Item]) -> dict[str, tuple[str, ...]]:
    tags: dict[str, tuple[str, ...]] = defaultdict(tuple)
    for entry in entries:
        tags[entry.path] += entry.tags
    return tags


def _create(render: Render, collection: Collection, edits: Edits, target: Path) -> WritePlan:
    return WritePlan([ready(target, render(target, decided_items(collection, edits)))])
