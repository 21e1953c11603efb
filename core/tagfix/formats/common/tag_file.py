"""What the formats share that keep a whole collection in one file."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from tagfix.collection import Collection, Item, Problem, Source
from tagfix.errors import TagfixError
from tagfix.formats.common.annotators import GROUND_TRUTH, TAGFIX, Answers
from tagfix.formats.common.disk import digest_of, read_bytes, read_unchanged
from tagfix.formats.common.document import Document, Parse, Revised, revised, with_result
from tagfix.formats.common.edits import WritePlan
from tagfix.formats.common.format import Edits, Format, decided_items, file_write
from tagfix.formats.common.image_paths import Located, locate, unlisted_problem
from tagfix.formats.common.split_names import grouped, withheld_note
from tagfix.limits import MAX_TAG_FILE_BYTES
from tagfix.progress import Progress
from tagfix.wording import counted, some_of


@dataclass(frozen=True)
class TagFileCollection(Collection):
    """With what a data set needs to know of its parts."""

    unlisted: Sequence[str] = ()
    """Images under the root that the file does not name."""
    separator: str | None = None
    other_data: Sequence[str] = ()
    answers: Answers = field(default_factory=lambda: Answers({}))
    is_a_teams: bool = False
    """Whether an export must leave the answers alone, and add its own."""

    def as_a_teams(self) -> "TagFileCollection":
        annotations, checked = self.answers.by_annotator(), self.answers.under(GROUND_TRUTH)
        return replace(self, is_a_teams=True, annotations=annotations, ground_truth=checked)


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
    answers = Answers.of(paths, document.annotators, document.entries) if document.annotators else Answers({})
    if is_a_teams := answers.are_a_teams:
        items |= _given(document, paths, answers, items)
    elif repeats and not document.annotators:
        notes.append(
            f"lists {counted(len(repeats), 'image')} twice, whose tags are joined: {some_of([*repeats])}"
        )
    if unlisted:
        problems.append(unlisted_problem(source.path.name, root, unlisted))
    names = (entry.path for entry in document.entries)
    path_of = dict(zip(names, paths, strict=True)) if document.splits or document.unknown else {}
    if unknown := sorted(map(path_of.__getitem__, document.unknown)):
        notes.append(withheld_note(unknown))
    collection = TagFileCollection(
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
        unread=frozenset(unknown),
        companions=frozenset(document.companions),
        reading=document.reading,
        answers=answers,
    )
    return collection.as_a_teams() if is_a_teams else collection


def _given(
    document: Document, paths: Sequence[str], answers: Answers, items: Mapping[str, Item]
) -> dict[str, Item]:
    """tagfix's result stands, or else the ground truth, or else the vote."""
    tags = answers.voted(document.questions) | answers.under(GROUND_TRUTH)
    results = defaultdict(list)
    for path, name, entry in zip(paths, document.annotators, document.entries, strict=True):
        if name == TAGFIX:
            results[path].append(entry)
    given = {path: items[path]._replace(tags=own) for path, own in tags.items()}
    return given | {path: merged(path, entries) for path, entries in results.items()}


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


def _revised(parse: Parse, collection: Collection, edits: Edits) -> tuple[Revised, Revised, list[str]]:
    """The file before and after the edits, and the image of each of its old entries."""
    assert isinstance(collection, TagFileCollection)
    source, data = collection.source, _data_of(collection)
    old = Revised(data, parse(source, data))
    paths = _located(source, old.document, Progress()).paths
    revise = with_result if collection.is_a_teams and edits else revised
    return old, revise(parse, collection, old, paths, edits), paths


def _rewrite(parse: Parse, collection: Collection, edits: Edits) -> WritePlan:
    (old, new, _), path = _revised(parse, collection, edits), collection.source.path
    files = [file_write(path, new.data, collection.digests[path])] if new.data != old.data else []
    warnings = list(old.document.warnings) if files else []
    return WritePlan(files, [*new.losses.values()], warnings, ignored=frozenset(new.losses))


def _cut(parse: Parse, collection: Collection, edits: Edits, kept: Set[str]) -> WritePlan:
    (old, new, paths), source = _revised(parse, collection, edits), collection.source
    names = {entry.path for entry, path in zip(old.document.entries, paths, strict=True) if path in kept}
    document = parse(replace(source, options=replace(source.options, **old.document.settled)), new.data)
    assert document.only
    data = document.only({index for index, entry in enumerate(document.entries) if entry.path in names})
    return WritePlan([file_write(source.path, data)], [*new.losses.values()], ignored=frozenset(new.losses))


def _undeclare(parse: Parse, source: Source, data: bytes, names: Set[str]) -> bytes:
    document = parse(source, data)
    return document.undeclared(names) if document.undeclared else data


def _create(render: Render, collection: Collection, edits: Edits, target: Path) -> WritePlan:
    return WritePlan([file_write(target, render(target, decided_items(collection, edits)))])
