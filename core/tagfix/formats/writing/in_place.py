"""Planning an export in place, and the checks that every export passes."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tagfix.collection import Collection, Item
from tagfix.errors import TagfixError
from tagfix.formats.common.edits import FileWrite, WritePlan
from tagfix.formats.common.format import Edits, Format, check_limits, decided_items, tags_in, within_size
from tagfix.formats.common.garbage import without_garbage_collection
from tagfix.formats.common.spelling import as_spelled, plain_tag
from tagfix.formats.common.split_names import is_data_set
from tagfix.formats.common.suffixes import is_image
from tagfix.formats.huggingface import loading
from tagfix.formats.huggingface.arranging import with_new_fields_everywhere
from tagfix.formats.reading.data_set import DataSet
from tagfix.formats.registry import format_named
from tagfix.formats.tables.table import DELIMITED
from tagfix.limits import MAX_IMAGE_BYTES, MAX_SIDECAR_BYTES, MAX_TAG_FILE_BYTES
from tagfix.spreadsheet import is_formula
from tagfix.wording import some_of


@without_garbage_collection()
def plan_in_place(collection: Collection, edits: Edits) -> WritePlan:
    """The collection's own files that the edits change. The edits are keyed by `Item.path`."""
    source, format = collection.source, format_named(collection.source.format)
    if format.is_shards:
        raise TagfixError(f"{source.path}: shards are too large to back up; export new ones with --out DIR")
    if not format.rewrite:
        raise TagfixError(
            f"{source.path}: tagfix only reads {format.name}; export a new table with --out tags.csv"
        )
    edits = checked_edits(collection, edits)
    spelled, respelled = as_spelled(collection, edits)
    if isinstance(spelled, DataSet):
        plan = joined(
            format_named(part.collection.source.format).rewritten(part.collection, part.share_of(respelled))
            for part in spelled.parts
        )
        plan = with_new_fields_everywhere(collection, plan)
    else:
        plan = format.rewritten(spelled, respelled)
    changed = [edits[item.path].applied_to_item(item) for item in collection.items if item.path in edits]
    plan = finished(plan, collection, format, home_of(collection), changed)
    _refuse_linked_conflicts(collection, plan.files)
    return replace(plan, files=list({file.path: file for file in plan.files}.values()))


def home_of(collection: Collection) -> Path:
    """The folder that holds the collection's tag files."""
    source = collection.source
    is_file = format_named(source.format).file_name and not is_data_set(source)
    return source.path.parent if is_file else source.path


def checked_edits(collection: Collection, edits: Edits) -> Edits:
    """The edits that change something. None may lead to a file that tagfix would not read as decided."""
    source = collection.source.path
    items = {item.path: item for item in collection.items if item.path in edits}
    for path, edit in edits.items():
        if path not in items:
            raise TagfixError(f"{source}: has no image {path!r}; open the collection again")
        if path in collection.unread and edit.add:
            raise TagfixError(
                f"{path}: its tags could not be read or are withheld, so they cannot change; see `inspect`"
            )
        for tag in (*edit.add, *edit.rename.values()):
            if plain_tag(tag) != tag:
                raise TagfixError(f"{source}: {tag!r} would be read as {plain_tag(tag)!r}; rename it so")
    edits = {path: edit for path, edit in edits.items() if edit.changes(items[path])}
    if edits:
        decided = decided_items(collection, edits)
        remedy = "tagfix could not read such an export again, so rename or delete tags first"
        check_limits(source, decided, tags_in(decided), remedy)
    return edits


def joined(plans: Iterable[WritePlan]) -> WritePlan:
    """The plans for the tag files of a data set, as one."""
    plans = list(plans)
    return WritePlan(
        [file for plan in plans for file in plan.files],
        list(dict.fromkeys(loss for plan in plans for loss in plan.losses)),
        list(dict.fromkeys(warning for plan in plans for warning in plan.warnings)),
        {image: cause for plan in plans for image, cause in plan.skipped.items()},
        frozenset().union(*(plan.ignored for plan in plans)),
    )


def finished(
    plan: WritePlan, collection: Collection, format: Format, folder: Path, written: Sequence[Item]
) -> WritePlan:
    """The plan, held to a folder and to the limits, with its warnings. `written` are the images it spells."""
    warnings = [*plan.warnings, *_formula_warnings(plan.files, written), *_link_warnings(plan.files)]
    warnings += loading.check(collection, plan.files)
    files = [_limited(_confined(file, folder), format) for file in plan.files]
    return replace(plan, files=files, warnings=warnings)


def _confined(file: FileWrite, folder: Path) -> FileWrite:
    """The write with its links resolved, so that a link stays a link."""
    real = Path(os.path.realpath(file.path))
    if not real.is_relative_to(os.path.realpath(folder)):
        raise TagfixError(
            f"{file.path}: leads outside {folder}, where tagfix does not write; export elsewhere with --out"
        )
    return replace(file, path=real)


def _limited(file: FileWrite, format: Format) -> FileWrite:
    limit = MAX_TAG_FILE_BYTES if format.file_name else MAX_SIDECAR_BYTES
    if is_image(file.path.name):
        limit = MAX_IMAGE_BYTES
    return replace(file, render=lambda: within_size(file.path, file.render(), limit))


def _formula_warnings(files: Sequence[FileWrite], items: Sequence[Item]) -> list[str]:
    """A CSV export stays exact, so it cannot guard a cell with an apostrophe."""
    tables = [file.path.name for file in files if file.path.suffix.lower() in DELIMITED]
    if not tables:
        return []
    cells = tags_in(items).union(*((item.path, item.text, item.album) for item in items))
    if not (formulas := sorted(filter(is_formula, cells))):
        return []
    return [
        f"A spreadsheet takes a cell that starts with {some_of([repr(cell[:40]) for cell in formulas])} "
        f"for a formula, so do not open {some_of(list(dict.fromkeys(tables)))} in one. "
        "For a spreadsheet, export to xlsx (--out tags.xlsx), which stores them as text."
    ]


def _link_warnings(files: Sequence[FileWrite]) -> list[str]:
    """Writing through a hard link would not be atomic, and would change a backup that shares the file."""
    if not (linked := [file.path.name for file in files if file.digest and _has_hard_links(file.path)]):
        return []
    return [
        f"{some_of(linked)}: hard links to these files keep the old tags, since each file is replaced. "
        "Link them again after the export if they are to share the new ones."
    ]


def _has_hard_links(path: Path) -> bool:
    with suppress(OSError):
        return path.stat().st_nlink > 1
    return False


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
