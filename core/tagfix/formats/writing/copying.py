"""Planning an export to a new place: the whole collection or a part, with or without its images."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from tagfix.collection import Collection
from tagfix.errors import TagfixError
from tagfix.formats.common.disk import folded
from tagfix.formats.common.edits import FileWrite, WritePlan
from tagfix.formats.common.format import Edits, Format, decided_items, file_write
from tagfix.formats.common.garbage import without_garbage_collection
from tagfix.formats.common.image_paths import is_outside
from tagfix.formats.common.spelling import as_spelled
from tagfix.formats.common.split_names import grouped, split_of, splits_by_folder, surplus_listings
from tagfix.formats.common.suffixes import without_suffix
from tagfix.formats.huggingface import image_folder, loading
from tagfix.formats.huggingface.arranging import folders_of_splits, new_metadata
from tagfix.formats.image_files import file_exists
from tagfix.formats.keywords import embedded
from tagfix.formats.reading.data_set import DataSet, Part
from tagfix.formats.registry import format_named
from tagfix.formats.shards.copying import plan_shards
from tagfix.formats.shards.reading import Shards
from tagfix.formats.writing.copied_images import Copies, Places
from tagfix.formats.writing.in_place import checked_edits, finished, home_of, joined
from tagfix.formats.writing.removed_text import Removals
from tagfix.formats.writing.targets import Target, find_target, suits
from tagfix.wording import counted, some_of


@without_garbage_collection()
def plan_copy(
    collection: Collection,
    edits: Edits,
    target: Path,
    format: str | None,
    only: Set[str] | None = None,
    with_images: bool = False,
    *,
    keep_metadata: bool = False,
    one_split_each: bool = False,
    removals: Callable[[], Removals] = Removals,
) -> WritePlan:
    """The tags, with the edits made, in a new file or folder. `only` names the images of a part.

    Copied images bring no position and none of `removals` along, unless `keep_metadata`. With
    `one_split_each`, an image that several splits list stays in one of them.
    """
    goal = find_target(collection.source, target, format)
    paths = [item.path for item in collection.items if only is None or item.path in only]
    missing = []
    if with_images or (not goal.format.file_name and goal.format.name != collection.source.format):
        _refuse_strays(paths, goal)
    if with_images:
        missing = [path for path in paths if not file_exists(collection.root / path)]
    kept = set(paths).difference(missing)
    if not kept:
        raise TagfixError(f"{target}: no image would be exported; check the query, and where the images are")
    edits = checked_edits(
        collection, {path: edit for path, edit in edits.items() if only is None or path in kept}
    )
    surplus = surplus_listings(collection.splits) if one_split_each else set()
    plan = _Copy(collection, edits, goal, kept, surplus, with_images, keep_metadata, cache(removals)).plan()
    losses = [f"{counted(len(missing), 'image')} without a file: {some_of(missing)}."] * bool(missing)
    warnings = [f"Kept in one split: {counted(len(dict(surplus)), 'image')} that several list."] * bool(
        surplus
    )
    return replace(plan, losses=[*plan.losses, *losses], warnings=[*plan.warnings, *warnings])


@dataclass(frozen=True)
class _Copy:
    collection: Collection
    edits: Edits
    target: Target
    kept: Set[str]
    surplus: Set[tuple[str, str]]
    """Images, each with a split that is to list it no more."""
    with_images: bool
    keep_metadata: bool
    removals: Callable[[], Removals]

    def plan(self) -> WritePlan:
        if self.target.format.is_shards:
            return self._in_shards()
        with suppress(loading.WouldNotLoad):
            if own := self.in_own_files():
                return self._completed(*own)
        return self._completed(*self.in_new_files())

    def _in_shards(self) -> WritePlan:
        (shards, edits), (_, folder, file) = as_spelled(self.collection, self.edits), self.target
        assert isinstance(shards, Shards)
        removals, clean = self.removals() if self.with_images else Removals(), None
        if self.with_images and not self.keep_metadata:
            items = {item.path: item for item in decided_items(self.collection, self.edits)}
            clean = Copies(self.collection, items, removals, []).cleaned_image
        return plan_shards(shards, edits, folder, file, self.kept, removals.everywhere, clean)

    def _completed(self, plan: WritePlan, places: Places) -> WritePlan:
        """With the images, and checked."""
        collection, (format, folder, _) = self.collection, self.target
        items = decided_items(_part(collection, self.kept), self.edits)
        is_for_datasets = format is image_folder.FORMAT
        if is_for_datasets and (self.with_images or folder == collection.root):
            metadata = [file.path for file in plan.files]
            loading.check_names(folder, metadata, [place for _, place in places])
        if self.with_images or format is embedded.FORMAT:
            copies = Copies(collection, {item.path: item for item in items}, self.removals(), places)
            if self.with_images:
                fits = loading.fits_beside(folder, plan.files) if is_for_datasets else bool
                plan = copies.with_companions(copies.with_images(plan), folder, fits)
            plan = plan if self.keep_metadata else copies.cleaned(plan)
        return finished(plan, collection, format, folder, items)

    def in_own_files(self) -> tuple[WritePlan, Places] | None:
        """Copies of the collection's own files, which lose nothing. `None` where they do not suit."""
        source, (format, folder, file) = self.collection.source, self.target
        if format.name != source.format or (file and not suits(source, file)):
            return None
        removals = self.removals() if self.with_images else Removals()
        deleted, is_part = removals.everywhere, _is_part(self.collection, self.kept)
        # A workbook's other parts still hold the rows that were left out, and the text of changed cells.
        if (
            format.file_name
            and not format.cut
            and (is_part or deleted or removals.by_image or removals.hashed)
        ):
            return None
        if format.file_name and self.surplus and not isinstance(self.collection, DataSet):
            return None
        collection, edits = as_spelled(self.collection, self.edits)
        home, root = home_of(collection), collection.root
        if isinstance(collection, DataSet):
            plan = joined(
                _tag_file(part.collection, part.share_of(edits), folder / part.name, kept, deleted)
                for part in collection.parts
                if (kept := self._kept_in(part))
            )
        elif format.file_name:
            plan = _tag_file(collection, edits, file or folder / source.path.name, self.kept, deleted)
        else:
            plan = _files_of_images(collection, edits, folder, self.kept, deleted)
        if deleted and collection.annotations:
            plan.warnings.append(
                "The annotators' own answers still hold the tags that were deleted or renamed."
            )
        if format.file_name and root.is_relative_to(home):
            folder = folder / root.relative_to(home)
        return plan, [(path, folder / path) for path in sorted(self.kept)]

    def _kept_in(self, part: Part) -> set[str]:
        paths, split = (item.path for item in part.collection.items), split_of(part.name)
        return {
            path
            for path in paths
            if (whole := part.whole_path(path)) in self.kept and (whole, split) not in self.surplus
        }

    def in_new_files(self) -> tuple[WritePlan, Places]:
        part, (format, folder, file) = _part(self.collection, self.kept), self.target
        splits = {
            name: kept
            for name, paths in part.splits.items()
            if len(self.collection.splits) > 1
            and (kept := tuple(p for p in paths if (p, name) not in self.surplus))
        }
        part = replace(part, splits=splits)
        if not format.create:
            raise TagfixError(
                f"{file or folder}: tagfix cannot write this as {format.name}; choose a --format"
            )
        losses = list(_losses(self.collection, replace(part, items=decided_items(part, self.edits)), format))
        if not format.ordered and (count := sum(bool(e.order or e.pinned) for e in self.edits.values())):
            losses.append(f"{format.name} cannot hold the new order of tags of {counted(count, 'image')}.")
        places = [(item.path, folder / format.image_folder / item.path) for item in part.items]
        by_split = bool(
            format.file_name and not file and splits and (isinstance(part, DataSet) or self.with_images)
        )
        if format is image_folder.FORMAT:
            plan, places = self._for_datasets(part, by_split)
        elif by_split:
            plan = joined(
                format.create(_part(part, set(paths)), self.edits, folder / f"{name}{format.suffixes[0]}")
                for name, paths in _with_the_rest(part).items()
            )
        else:
            plan = format.create(part, self.edits, file or folder / (format.file_name or ""))
        if splits and not by_split and not splits_by_folder([item.path for item in part.items]):
            losses.append(f"Which image is in which split ({', '.join(splits)}).")
        held = {"order": format.ordered, "text": "text" in format.holds}
        ignored = plan.ignored.union(kind for kind in held if not held[kind])
        return replace(plan, losses=[*losses, *plan.losses], ignored=ignored), places

    def _for_datasets(self, part: Collection, by_split: bool) -> tuple[WritePlan, Places]:
        (_, folder, file), paths = self.target, [item.path for item in part.items]
        splits = _with_the_rest(part) if by_split else {}
        if not splits and self.with_images and not file and any(map(loading.splits_named_in, paths)):
            splits = {"train": tuple(paths)}  # A folder's name counts before the words in the files' names.
        folders = folders_of_splits(splits, self.with_images) or {"": {path: path for path in paths}}
        decided = {item.path: item for item in decided_items(part, self.edits)}
        items = {
            folder / top: [
                decided[path]._replace(path=name) for path, name in names.items() if path in decided
            ]
            for top, names in folders.items()
        }
        plan = new_metadata(items, file.name if file else None)
        if joined_train := [name for name in splits if not loading.splits_named_in(name)]:
            plan.losses.append(f"`datasets` has no split {some_of(joined_train)}, so its images go to train.")
        return plan, [
            (path, folder / top / name) for top, names in folders.items() for path, name in names.items()
        ]


def _refuse_strays(paths: list[str], target: Target) -> None:
    if strays := list(filter(is_outside, paths)):
        raise TagfixError(
            f"{target.folder}: the files for {some_of(strays)} would lie outside it; "
            "name the images' folder with --images, or export to a table"
        )


def _is_part(collection: Collection, kept: Set[str]) -> bool:
    """Whether its tag file may name images that a copy leaves out."""
    return len(kept) < len(collection.items) or bool(collection.source.options.ignore)


def _part(collection: Collection, kept: Set[str]) -> Collection:
    if len(kept) == len(collection.items):
        return collection
    splits = {name: tuple(filter(kept.__contains__, paths)) for name, paths in collection.splits.items()}
    return replace(
        collection,
        items=[item for item in collection.items if item.path in kept],
        unread=collection.unread.intersection(kept),
        splits={name: paths for name, paths in splits.items() if paths},
    )


def _with_the_rest(collection: Collection) -> dict[str, tuple[str, ...]]:
    """The splits, with the images that are in none added to the training split."""
    members = [(path, name) for name, paths in collection.splits.items() for path in paths]
    placed = {path for path, _ in members}
    rest = [(item.path, "train") for item in collection.items if item.path not in placed]
    return grouped(members + rest) or dict(collection.splits)


def _tag_file(
    collection: Collection, edits: Edits, target: Path, kept: Set[str], deleted: Set[str]
) -> WritePlan:
    source, format = collection.source, format_named(collection.source.format)
    if format.cut and _is_part(collection, kept):
        plan = format.cut(collection, edits, kept)
    else:
        plan = format.rewritten(collection, edits)
    render = plan.files[0].render if plan.files else format.own_files(collection)[source.path]
    file = (
        file_write(target, format.undeclare(source, render(), deleted))
        if deleted
        else FileWrite(target, render)
    )
    return replace(plan, files=[file], warnings=[])  # They are about a change in place.


def _files_of_images(
    collection: Collection, edits: Edits, folder: Path, kept: Set[str], deleted: Set[str]
) -> WritePlan:
    format, home = format_named(collection.source.format), collection.source.path
    plan = format.rewritten(collection, edits)
    renders = {**format.own_files(collection), **{file.path: file.render for file in plan.files}}
    names = {path.relative_to(home).as_posix(): render for path, render in renders.items()}
    if len(kept) < len(collection.items):
        owners = _Owners([item.path for item in collection.items])
        names = {name: render for name, render in names.items() if not kept.isdisjoint(owners.of(name))}

    def undeclared(render: Callable[[], bytes]) -> Callable[[], bytes]:
        return (lambda: format.undeclare(collection.source, render(), deleted)) if deleted else render

    return replace(plan, files=[FileWrite(folder / name, undeclared(own)) for name, own in names.items()])


class _Owners:
    """The images that a file belongs to: those whose name it starts with, or its folder's only image."""

    def __init__(self, images: list[str]) -> None:
        self._by_name: dict[str, list[str]] = defaultdict(list)
        self._by_folder: dict[str, list[str]] = defaultdict(list)
        for image in images:
            self._by_name[folded(image)].append(image)
            self._by_name[folded(without_suffix(image))].append(image)
            self._by_folder[image.rpartition("/")[0]].append(image)

    def of(self, file: str) -> list[str]:
        name = folded(file)
        while name not in self._by_name and name != without_suffix(name):
            name = without_suffix(name)
        beside = self._by_folder.get(file.rpartition("/")[0], [])
        return self._by_name.get(name) or (beside if len(beside) == 1 else [])


def _losses(whole: Collection, part: Collection, chosen: Format) -> Iterator[str]:
    for name, what in (
        ("text", "text"),
        ("album", "album"),
        ("absent", "tags that were checked and found absent"),
    ):
        if name not in chosen.holds and (count := sum(bool(getattr(item, name)) for item in part.items)):
            yield f"{chosen.name} cannot hold the {what} of {counted(count, 'image')}."
    if part.parents and "hierarchy" not in chosen.holds:
        yield f"{chosen.name} cannot hold the keyword hierarchy of {counted(len(part.parents), 'tag')}."
    sources = [each.collection for each in whole.parts] if isinstance(whole, DataSet) else [whole]
    others = [what for each in sources for what in format_named(each.source.format).other_data(each)]
    if whole.annotations:
        others.insert(0, "each annotator's own answers")
    if others:
        yield f"The new {chosen.name} export leaves out {some_of(list(dict.fromkeys(others)))}."
    if unread := sorted(part.unread):
        yield f"The tags of {some_of(unread)} could not be read or are unknown, and are left out."
