"""A data set with a tag file for each split, read as one collection."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from tagfix.collection import Collection, Item, Problem, Source
from tagfix.errors import ChoiceNeeded, TagfixError
from tagfix.formats.common.annotators import GROUND_TRUTH, Answers
from tagfix.formats.common.format import Edits
from tagfix.formats.common.image_paths import is_outside, unlisted_problem
from tagfix.formats.common.split_names import grouped, split_of
from tagfix.formats.common.tag_file import TagFileCollection, merged
from tagfix.formats.reading.find_sources import sources_of_splits
from tagfix.formats.registry import format_named
from tagfix.formats.tables.table import LAYOUTS
from tagfix.progress import Progress
from tagfix.wording import counted, some_of


class Part(NamedTuple):
    """One tag file, as it reads alone."""

    collection: TagFileCollection
    name: str
    """The file's path within the data set."""
    prefix: str
    """What leads from the data set's root to the part's."""

    def whole_path(self, path: str) -> str:
        return path if is_outside(path) else self.prefix + path

    def share_of(self, edits: Edits) -> Edits:
        paths = (item.path for item in self.collection.items)
        return {path: edits[whole] for path in paths if (whole := self.whole_path(path)) in edits}


@dataclass(frozen=True)
class DataSet(Collection):
    parts: tuple[Part, ...] = ()


def read_data_set(source: Source, progress: Progress) -> DataSet:
    sources = sources_of_splits(source)
    if not sources:
        raise TagfixError(
            f"{source.path}: holds no tag file like {source.options.tag_file}; check --tag-file"
        )
    first = _read(sources[0], progress)
    read = [first, *(_read_like(first, other, progress) for other in sources[1:])]
    base = Path(source.options.images).resolve() if source.options.images else source.path
    try:
        root = Path(os.path.commonpath([base, *(part.root for part in read)]))
    except ValueError as error:
        raise TagfixError(f"{source.path}: its images are on several drives; open one split") from error
    parts = tuple(
        Part(
            part,
            part.source.path.relative_to(source.path).as_posix(),
            "".join(f"{name}/" for name in part.root.relative_to(root).parts),
        )
        for part in read
    )
    answers = Answers(
        {
            part.whole_path(path): own
            for part in parts
            for path, own in part.collection.answers.by_image.items()
        }
    )
    if answers.are_a_teams:  # One person's split of a team's work keeps its answers too.
        parts = tuple(
            part._replace(collection=part.collection.as_a_teams())
            if part.collection.answers.by_image
            else part
            for part in parts
        )
    else:
        answers = Answers({})
    entries: dict[str, list[Item]] = defaultdict(list)
    members = []
    for part in parts:
        split = split_of(part.name)
        for item in part.collection.items:
            entries[path := part.whole_path(item.path)].append(item)
            members.append((path, split))
    return DataSet(
        source,
        root,
        [
            merged(path, found) if found[1:] else found[0]._replace(path=path)
            for path, found in entries.items()
        ],
        list(dict.fromkeys(_problems(source, root, parts, entries))),
        parents={tag: parents for part in read for tag, parents in part.parents.items()},
        digests={path: digest for part in read for path, digest in part.digests.items()},
        companions=frozenset().union(*(part.companions for part in read)),
        splits=grouped(members),
        unread=frozenset(part.whole_path(path) for part in parts for path in part.collection.unread),
        annotations=answers.by_annotator(),
        ground_truth=answers.under(GROUND_TRUTH),
        reading=first.reading,
        parts=parts,
    )


def _read(source: Source, progress: Progress) -> TagFileCollection:
    collection = format_named(source.format).read(source, progress)
    assert isinstance(collection, TagFileCollection)
    return collection


def _read_like(first: TagFileCollection, source: Source, progress: Progress) -> TagFileCollection:
    """A small split may not show how it parts its tags. Then it is read, and written, as the first is."""
    if not first.separator or source.format == "csv-wide" or not _has_lists(first):
        return _read(source, progress)
    try:
        if _has_lists(own := _read(source, progress)):
            return own
    except ChoiceNeeded as error:
        if error.option not in ("separator", "input_format"):
            raise
    format = "csv" if source.format in LAYOUTS else source.format
    return _read(Source(source.path, format, replace(source.options, separator=first.separator)), progress)


def _has_lists(collection: Collection) -> bool:
    return any(len(item.tags) > 1 for item in collection.items)


def _problems(
    source: Source, root: Path, parts: tuple[Part, ...], entries: dict[str, list[Item]]
) -> Iterator[Problem]:
    pattern = source.options.tag_file or ""
    for part in parts:
        own = part.collection
        for problem in own.problems:
            if problem.path != own.source.path.name:
                yield problem._replace(path=part.whole_path(problem.path))
            elif not own.unlisted or problem != unlisted_problem(problem.path, own.root, own.unlisted):
                yield problem._replace(path=part.name)
    unlisted = {part.whole_path(path) for part in parts for path in part.collection.unlisted} - entries.keys()
    if unlisted:
        yield unlisted_problem(pattern, root, sorted(unlisted))
    if shared := [path for path, found in entries.items() if len(found) > 1]:
        count = counted(len(shared), "image")
        yield Problem(pattern, f"several splits list {count}, whose tags are joined: {some_of(shared)}")
