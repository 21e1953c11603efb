"""What the formats share that keep a whole collection in one file."""

from collections import defaultdict
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tagfix.collection import Collection, Item, Problem, Source
from tagfix.errors import TagfixError
from tagfix.formats.common.disk import digest_of, read_bytes, read_unchanged, some_of
from tagfix.formats.common.document import Document, Parse, Revised, revised
from tagfix.formats.common.edits import WritePlan
from tagfix.formats.common.format import Edits, Format, decided_items, file_write
from tagfix.formats.common.image_paths import Located, locate, unlisted_problem
from tagfix.formats.common.split_names import grouped
from tagfix.limits import MAX_TAG_FILE_BYTES
from tagfix.progress import Progress
from tagfix.wording import counted


@dataclass(frozen=True)
class TagFileCollection(Collection):
    """With what a data set needs to know of its parts."""

    unlisted: Sequence[str] = ()
    """Images under the root that the file does not name."""
    separator: str | None = None
    other_data: Sequence[str] = ()


Render = Callable[[Path, list[Item]], bytes]


def tag_file_format(
    name: str,
    parse: Parse,
    render: Render | None = None,
    *,
    file_name: str,
    suffixes: tuple[str, ...],
    holds: tuple[str, ...] = (),
    edits: bool = False,
) -> Format:
    """A format made of a parser and a writer of new files.

    With `edits`, one that has no such writer still changes files.
    """
    return Format(
        name=name,
        read=partial(_read, parse),
        rewrite=partial(_rewrite, parse) if render or edits else None,
        create=partial(_create, render) if render else None,
        cut=partial(_cut, parse) if render or edits else None,
        undeclare=partial(_undeclare, parse),
        file_name=file_name,
        suffixes=suffixes,
        holds=holds,
        other_data=lambda collection: (
            collection.other_data if isinstance(collection, TagFileCollection) else ()
        ),
    )


def _located(source: Source, document: Document, progress: Progress) -> Located:
    names = [entry.path for entry in document.entries]
    return locate(source, names, progress, document.fold, document.keeps_root)


def _read(parse: Parse, source: Source, progress: Progress) -> Collection:
    progress.step(f"Reading {source.path.name}")
    data = read_bytes(source.path, MAX_TAG_FILE_BYTES)
    document = parse(source, data)
    if not document.entries:
        raise TagfixError(f"{source.path}: lists no images; give a file that has an entry for each image")
    root, paths, problems, unlisted = _located(source, document, progress)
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
    if unlisted:
        problems.append(unlisted_problem(source.path.name, root, unlisted))
    names = (entry.path for entry in document.entries)
    path_of = dict(zip(names, paths, strict=True)) if document.splits else {}
    return TagFileCollection(
        source,
        root,
        list(items.values()),
        [Problem(source.path.name, note) for note in notes] + problems,
        parents=document.parents,
        digests={source.path: digest_of(data)},
        splits=grouped((path_of[name], split) for name, split in document.splits),
        unlisted=unlisted,
        other_data=document.other_data,
        separator=document.settled.get("separator"),
    )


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


def _rewrite(parse: Parse, collection: Collection, edits: Edits) -> WritePlan:
    source, data = collection.source, _data_of(collection)
    document = parse(source, data)
    paths = _located(source, document, Progress()).paths
    new = revised(parse, collection, Revised(data, document), paths, edits)
    files = [file_write(source.path, new.data, collection.digests[source.path])] if new.data != data else []
    return WritePlan(files, [*new.losses.values()], ignored=frozenset(new.losses))


def _cut(parse: Parse, collection: Collection, edits: Edits, kept: Set[str]) -> WritePlan:
    source, data = collection.source, _data_of(collection)
    document = parse(source, data)
    paths = _located(source, document, Progress()).paths
    names = {entry.path for entry, path in zip(document.entries, paths, strict=True) if path in kept}
    _, document, losses = revised(parse, collection, Revised(data, document), paths, edits)
    assert document.only
    data = document.only({index for index, entry in enumerate(document.entries) if entry.path in names})
    return WritePlan([file_write(source.path, data)], [*losses.values()], ignored=frozenset(losses))


def _undeclare(parse: Parse, source: Source, data: bytes, names: Set[str]) -> bytes:
    document = parse(source, data)
    return document.undeclared(names) if document.undeclared else data


def _create(render: Render, collection: Collection, edits: Edits, target: Path) -> WritePlan:
    return WritePlan([file_write(target, render(target, decided_items(collection, edits)))])
