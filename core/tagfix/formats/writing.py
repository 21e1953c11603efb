"""Planning an export: which files get which bytes."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tagfix.collection import Collection
from tagfix.errors import TagfixError
from tagfix.formats.base import Edits, Format
from tagfix.formats.detect.image_paths import is_outside
from tagfix.formats.disk import counted, some_of
from tagfix.formats.edits import FileWrite, WritePlan
from tagfix.formats.registry import BY_NAME, WRITABLE_FORMATS, format_named


def plan_in_place(collection: Collection, edits: Edits) -> WritePlan:
    """The collection's own files that the edits change. The edits are keyed by `Item.path`."""
    source, format = collection.source, format_named(collection.source.format)
    if not format.rewrite:
        raise TagfixError(
            f"{source.path}: tagfix only reads {format.name}; export a new table with --out tags.csv"
        )
    edits = _effective(collection, edits)
    folder = source.path.parent if format.file_name else source.path
    plan = format.rewritten(collection, edits)
    files = [_confined(file, folder) for file in plan.files]
    _refuse_linked_conflicts(collection, files)
    return replace(plan, files=list({file.path: file for file in files}.values()))


def plan_copy(collection: Collection, edits: Edits, target: Path, format: str | None) -> WritePlan:
    """The collection's tags, with the edits made, in a new file or folder."""
    source, edits = collection.source, _effective(collection, edits)
    target = Path(os.path.realpath(target))
    own, chosen = format_named(source.format), _target_format(collection, target, format)
    if not chosen.create:
        raise TagfixError(
            f"{target}: tagfix cannot write {chosen.name}; choose from {', '.join(WRITABLE_FORMATS)}"
        )
    folder = target
    if chosen.file_name and (target.is_dir() or not target.suffix):
        target = target / (source.path.name if chosen is own else chosen.file_name)
    elif chosen.file_name:
        folder = target.parent
        if target.suffix.lower() not in chosen.suffixes and _formats_with(target.suffix):
            raise TagfixError(f"{target}: a {chosen.name} file ends in {chosen.suffixes[0]}; change --out")

    if chosen is own and _same_kind_of_file(collection, own, target):
        plan = _same_files(collection, edits, own, target)
    else:
        if not chosen.file_name and (
            strays := [item.path for item in collection.items if is_outside(item.path)]
        ):
            raise TagfixError(
                f"{target}: the files for {some_of(strays)} would lie outside it; "
                "name the images' folder with --images, or export to a table"
            )
        plan = chosen.create(collection, edits, target)
        plan = replace(plan, losses=[*_losses(collection, own, chosen), *plan.losses])
    return replace(plan, files=[_confined(file, folder) for file in plan.files])


def _effective(collection: Collection, edits: Edits) -> Edits:
    """The edits that change something."""
    tags = {item.path: item.tags for item in collection.items if item.path in edits}
    for path, edit in edits.items():
        if path not in tags:
            raise TagfixError(f"{collection.source.path}: has no image {path!r}; open the collection again")
        if path in collection.unread and edit.add:
            raise TagfixError(
                f"{path}: its tags could not be read, so they cannot be changed; repair its file first"
            )
    return {path: edit for path, edit in edits.items() if edit.applied_to(tags[path]) != tags[path]}


def _confined(file: FileWrite, folder: Path) -> FileWrite:
    """The write with its links resolved, so that a link stays a link."""
    real = Path(os.path.realpath(file.path))
    if not real.is_relative_to(os.path.realpath(folder)):
        raise TagfixError(
            f"{file.path}: leads outside {folder}, where tagfix does not write; export elsewhere with --out"
        )
    return replace(file, path=real)


def _refuse_linked_conflicts(collection: Collection, files: list[FileWrite]) -> None:
    """Sidecars that are links to one file can only change together."""
    writes: dict[Path, list[FileWrite]] = {}
    for file in files:
        writes.setdefault(file.path, []).append(file)
    digests = {file.digest for file in files}
    names: dict[Path, list[Path]] = {}
    for path, digest in collection.digests.items():
        if digest in digests:
            names.setdefault(Path(os.path.realpath(path)), []).append(path)
    for real, same in writes.items():
        linked = names.get(real, [])
        if len(linked) > 1 and (len(same) < len(linked) or len({file.render() for file in same}) > 1):
            listed = some_of([path.name for path in linked])
            raise TagfixError(
                f"{real}: {listed} are links to one file, whose tags would differ; export with --out"
            )


def _formats_with(suffix: str) -> list[Format]:
    return [format for format in BY_NAME.values() if format.create and suffix.lower() in format.suffixes]


def _target_format(collection: Collection, target: Path, name: str | None) -> Format:
    own = format_named(collection.source.format)
    if name:
        return format_named(name)
    fitting = [] if target.is_dir() else _formats_with(target.suffix)
    if not fitting:
        return own if own.create else BY_NAME["csv"]
    if target.name.lower() == "metadata.csv":
        return own if collection.source.path.name.lower() == "metadata.csv" else BY_NAME["huggingface"]
    if own in fitting and (own.name != "huggingface" or _same_kind_of_file(collection, own, target)):
        return own
    if target.suffix.lower() == ".json":
        raise TagfixError(f"{target}: several formats end in .json; choose --format label-studio or fiftyone")
    return fitting[0]


def _same_kind_of_file(collection: Collection, format: Format, target: Path) -> bool:
    """Whether the source's bytes suit the target's name, as those of a CSV file do not suit `tags.tsv`."""
    suffixes = {collection.source.path.suffix.lower(), target.suffix.lower()}
    telling = {".tsv", ".xlsx", ".xlsm", *([".csv"] if format.name == "huggingface" else [])}
    return not format.file_name or len(suffixes) == 1 or suffixes.isdisjoint(telling)


def _same_files(collection: Collection, edits: Edits, format: Format, target: Path) -> WritePlan:
    plan = format.rewritten(collection, edits)
    renders = {**format.own_files(collection), **{file.path: file.render for file in plan.files}}
    home = collection.source.path
    return replace(
        plan, files=[FileWrite(target / path.relative_to(home), to) for path, to in renders.items()]
    )


def _losses(collection: Collection, own: Format, chosen: Format) -> Iterator[str]:
    for name, what in (
        ("text", "text"),
        ("album", "album"),
        ("absent", "tags that were checked and found absent"),
    ):
        if name not in chosen.holds and (
            count := sum(bool(getattr(item, name)) for item in collection.items)
        ):
            yield f"{chosen.name} cannot hold the {what} of {counted(count, 'image')}."
    if collection.parents and "hierarchy" not in chosen.holds:
        yield f"{chosen.name} cannot hold the keyword hierarchy of {counted(len(collection.parents), 'tag')}."
    if others := own.other_data(collection):
        yield f"The new {chosen.name} export leaves out {some_of(others)}."
    if unread := sorted(collection.unread):
        yield f"The tags of {some_of(unread)} could not be read, and are left out."
