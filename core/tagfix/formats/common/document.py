"""A parsed tag file, and changing it so that it reads back as decided."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from tagfix.collection import Collection, Item, Source
from tagfix.formats.common.annotators import TAGFIX
from tagfix.formats.common.disk import changed_since_read
from tagfix.formats.common.edits import Edit
from tagfix.formats.common.format import Edits, check_holds
from tagfix.formats.common.spelling import plain_tag
from tagfix.wording import counted, some_of

T = TypeVar("T")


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
    keeps_root: bool = False
    """Whether the paths stay relative to the file's folder if all the images are in a subfolder."""
    only: Callable[[Set[int]], bytes] | None = None
    """The whole file with only some entries, by their index."""
    splits: Sequence[tuple[str, str]] = ()
    """Entries' paths, each with its split."""
    captioned: Callable[[Mapping[int, str]], bytes] | None = None
    """The whole file with a new text for some entries."""
    reordered: Callable[[Mapping[int, Edit]], bytes] | None = None
    """The whole file with some entries' tags in a new order, for a format whose `edited` moves none."""
    parents: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    undeclared: Callable[[Set[str]], bytes] | None = None
    """The whole file without these unused names in its list of classes. The others keep their numbers."""
    questions: Mapping[str, str] = field(default_factory=dict)
    """The question of each tag, in a file that answers several."""
    annotators: Sequence[str] = ()
    """Who gave each entry, in a file that says so. "" for nobody."""
    with_results: Callable[[Sequence[int]], bytes] | None = None
    """The whole file with an empty entry of tagfix's own after each of these, for the same image."""
    unknown: Set[str] = frozenset()
    """The paths of the entries whose tags the file does not know."""
    companions: Sequence[Path] = ()
    """The other files that were read with it."""
    warnings: Sequence[str] = ()
    """What to know before the file is changed in place."""
    reading: str = ""
    """See `Collection.reading`."""


def placeholder(number: int) -> str:
    """What stands for a deleted class."""
    return f"removed_{number}"


Parse = Callable[[Source, bytes], Document]


class Revised(NamedTuple):
    data: bytes
    document: Document
    losses: Mapping[str, str] = {}
    """A sentence for "order" and for "text", where the file cannot hold it."""


def revised(
    parse: Parse, collection: Collection, file: Revised, paths: Sequence[str], edits: Edits
) -> Revised:
    """The file with new tags, then their order, then new text. `paths` has the image of each entry.

    Tags that it cannot hold are refused. An order or a text that it cannot hold is a loss.
    """
    source, entries, questions = collection.source, file.document.entries, file.document.questions
    source = replace(source, options=replace(source.options, **file.document.settled))
    by_entry = _by_entry(collection, paths, edits)
    by_name = {entries[index].path: edit for index, edit in reversed(by_entry.items())}

    def reread(data: bytes) -> Revised:
        return Revised(data, parse(source, data))

    if changed := _changing_tags(entries, by_entry):
        assert file.document.edited
        file = reread(file.document.edited(changed))
    if file.document.reordered and (moves := _moves(file.document, by_name)):
        file = reread(file.document.reordered(moves))
    if file.document.captioned and (texts := _new_texts(file.document, by_name)):
        file = reread(file.document.captioned(texts))

    found = _tags_by_name(file.document.entries)
    decided = (
        by_entry[i].applied_to_item(entry) if i in by_entry else entry for i, entry in enumerate(entries)
    )
    asked = {*questions.values(), *file.document.questions.values()}

    def bare(tag: str) -> str:
        """Whether a tag is named with its question depends on the other images."""
        question, _, value = tag.partition(":")
        return plain_tag(value if question in asked else tag)

    for name, tags in _tags_by_name(decided).items():
        if found[name] != tags:
            check_holds(source.path, [*map(bare, found[name])], [*map(bare, tags)])
    losses = {}
    for kind, what, pending in (("order", "order of tags", _moves), ("text", "text", _new_texts)):
        if names := sorted({file.document.entries[index].path for index in pending(file.document, by_name)}):
            count = counted(len(names), "image")
            losses[kind] = f"{source.path.name} cannot hold the new {what} of {count}: {some_of(names)}."
    return file._replace(losses=losses)


def with_result(
    parse: Parse, collection: Collection, file: Revised, paths: Sequence[str], edits: Edits
) -> Revised:
    """As `revised`, for a team's file: only tagfix's own entries change, and each answered image gets one."""
    document = file.document
    source = replace(collection.source, options=replace(collection.source.options, **document.settled))
    path_of = {entry.path: path for entry, path in zip(document.entries, paths, strict=True)}
    named = list(enumerate(zip(paths, document.annotators, strict=True)))
    done = {path for _, (path, name) in named if name == TAGFIX}
    pending = {item.path for item in collection.items} - done
    last = {path: index for index, (path, name) in named if (name or path in edits) and path in pending}

    def parse_results(_: Source, data: bytes) -> Document:
        return _only_results(parse(source, data))

    def changed(file: Revised, edits: Edits) -> Revised:
        return revised(
            parse_results, collection, file, [path_of[e.path] for e in file.document.entries], edits
        )

    if last:
        assert document.with_results
        data = document.with_results(sorted(last.values()))
        given = {
            item.path: Edit(item.tags, text=item.text or None)
            for item in collection.items
            if item.path in last
        }
        file = changed(Revised(data, parse_results(source, data)), given)
    else:
        file = file._replace(document=_only_results(document))
    return changed(file, edits)


def _only_results(document: Document) -> Document:
    own = [index for index, name in enumerate(document.annotators) if name == TAGFIX]

    def by_own_index(
        change: Callable[[Mapping[int, T]], bytes] | None,
    ) -> Callable[[Mapping[int, T]], bytes] | None:
        return change and (lambda values: change({own[index]: value for index, value in values.items()}))

    return replace(
        document,
        entries=[document.entries[index] for index in own],
        edited=by_own_index(document.edited),
        reordered=by_own_index(document.reordered),
        captioned=by_own_index(document.captioned),
    )


def _by_entry(collection: Collection, paths: Sequence[str], edits: Edits) -> dict[int, Edit]:
    """An image that is listed twice gains tags and text in its first entry only."""
    by_entry: dict[int, Edit] = {}
    reached: set[str] = set()
    for index, path in enumerate(paths):
        if edit := edits.get(path):
            by_entry[index] = replace(edit, add=(), text=edit.text and "") if path in reached else edit
            reached.add(path)
    if len(reached) < len(edits):  # images were moved or renamed meanwhile
        raise changed_since_read(collection.root)
    return by_entry


def _changing_tags(entries: Sequence[Item], edits: Mapping[int, Edit]) -> dict[int, Edit]:
    return {
        index: edit
        for index, edit in edits.items()
        if edit.paths or edit.applied_to(entries[index].tags) != tuple(dict.fromkeys(entries[index].tags))
    }


def _moves(document: Document, edits: Edits) -> dict[int, Edit]:
    """The entries whose tags are not in the decided order."""
    orders = {
        index: Edit(order=edit.order, pinned=edit.pinned)
        for index, entry in enumerate(document.entries)
        if (edit := edits.get(entry.path)) and (edit.order or edit.pinned)
    }
    return _changing_tags(document.entries, orders)


def _new_texts(document: Document, edits: Edits) -> dict[int, str]:
    """The entries that lack their decided text."""
    pending = {name: edit.text for name, edit in edits.items() if edit.text is not None}
    texts = {}
    for index, entry in enumerate(document.entries):
        if (text := pending.get(entry.path)) is not None:
            pending[entry.path] = ""
            if text.strip() != entry.text.strip():
                texts[index] = text
    return texts


def _tags_by_name(entries: Iterable[Item]) -> dict[str, tuple[str, ...]]:
    tags: dict[str, tuple[str, ...]] = defaultdict(tuple)
    for entry in entries:
        tags[entry.path] += entry.tags
    return tags
