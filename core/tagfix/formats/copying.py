"""Planning an export to a new place: the whole collection or a part, with or without its images."""

from collections import defaultdict
from collections.abc import Iterator, Set
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath

from tagfix.collection import Collection, Item
from tagfix.errors import TagfixError
from tagfix.formats.base import Edits, Format, decided_items, ready
from tagfix.formats.data_set import DataSet
from tagfix.formats.detect.image_paths import is_outside
from tagfix.formats.detect.splits import grouped, split_folder, split_of, splits_by_folder
from tagfix.formats.disk import counted, folded, is_file, list_folder, read_bytes, some_of
from tagfix.formats.edits import FileWrite, WritePlan
from tagfix.formats.garbage import without_garbage_collection
from tagfix.formats.kinds import huggingface
from tagfix.formats.registry import format_named
from tagfix.formats.spaces import as_spelled
from tagfix.formats.suffixes import without_suffix
from tagfix.formats.targets import Target, find_target, suits
from tagfix.formats.writing import checked_edits, finished, home_of, joined
from tagfix.limits import MAX_IMAGE_BYTES

Places = list[tuple[str, Path]]
"""Images, each with a place where the new tag files expect it."""


@without_garbage_collection()
def plan_copy(
    collection: Collection,
    edits: Edits,
    target: Path,
    format: str | None,
    only: Set[str] | None = None,
    with_images: bool = False,
) -> WritePlan:
    """The tags, with the edits made, in a new file or folder. `only` names the images of a part."""
    goal = find_target(collection.source, target, format)
    paths = [item.path for item in collection.items if only is None or item.path in only]
    missing = []
    if with_images or (not goal.format.file_name and goal.format.name != collection.source.format):
        _refuse_strays(paths, goal)
    if with_images:
        missing = [path for path in paths if not is_file(collection.root / path)]
    kept = set(paths).difference(missing)
    if not kept:
        raise TagfixError(f"{target}: no image would be exported; check the query, and where the images are")
    edits = checked_edits(
        collection, {path: edit for path, edit in edits.items() if only is None or path in kept}
    )
    copy = _Copy(collection, edits, goal, kept, with_images)
    plan, places = copy.in_own_files() or copy.in_new_files()
    if with_images:
        plan = replace(plan, files=[*plan.files, *_image_files(collection, places, plan)])
    if missing:
        loss = f"{counted(len(missing), 'image')} without a file: {some_of(missing)}."
        plan = replace(plan, losses=[*plan.losses, loss])
    return finished(plan, collection, goal.format, goal.folder, decided_items(_part(collection, kept), edits))


@dataclass(frozen=True)
class _Copy:
    collection: Collection
    edits: Edits
    target: Target
    kept: Set[str]
    with_images: bool

    def in_own_files(self) -> tuple[WritePlan, Places] | None:
        """Copies of the collection's own files, which lose nothing. `None` where they do not suit."""
        source, (format, folder, file) = self.collection.source, self.target
        if format.name != source.format or (file and not suits(source, file)):
            return None
        if format.file_name and not format.cut and len(self.kept) < len(self.collection.items):
            return None
        collection, edits = as_spelled(self.collection, self.edits)
        home, root = home_of(collection), collection.root
        if isinstance(collection, DataSet):
            plan = joined(
                _tag_file(part.collection, part.share_of(edits), folder / part.name, kept)
                for part in collection.parts
                if (kept := {i.path for i in part.collection.items if part.whole_path(i.path) in self.kept})
            )
        elif format.file_name:
            plan = _tag_file(collection, edits, file or folder / source.path.name, self.kept)
        else:
            plan = _files_of_images(collection, edits, folder, self.kept)
        if format.file_name and root.is_relative_to(home):
            folder = folder / root.relative_to(home)
        return plan, [(path, folder / path) for path in sorted(self.kept)]

    def in_new_files(self) -> tuple[WritePlan, Places]:
        part, (format, folder, file) = _part(self.collection, self.kept), self.target
        if not format.create:
            raise TagfixError(
                f"{file or folder}: tagfix cannot write this as {format.name}; choose a --format"
            )
        losses = list(_losses(self.collection, replace(part, items=decided_items(part, self.edits)), format))
        if not format.ordered and (count := sum(bool(e.order or e.pinned) for e in self.edits.values())):
            losses.append(f"{format.name} cannot hold the new order of tags of {counted(count, 'image')}.")
        places = [(item.path, folder / format.image_folder / item.path) for item in part.items]
        if format.file_name and not file and part.splits and (isinstance(part, DataSet) or self.with_images):
            if format is huggingface.FORMAT:
                plan, places = _split_folders(part, self.edits, folder)
            else:
                plan = joined(
                    format.create(_part(part, set(paths)), self.edits, folder / f"{name}{format.suffixes[0]}")
                    for name, paths in _with_the_rest(part).items()
                )
        else:
            plan = format.create(part, self.edits, file or folder / (format.file_name or ""))
            if part.splits and not splits_by_folder([item.path for item in part.items]):
                losses.append(f"Which image is in which split ({', '.join(part.splits)}).")
        held = {"order": format.ordered, "text": "text" in format.holds}
        ignored = plan.ignored.union(kind for kind in held if not held[kind])
        return replace(plan, losses=[*losses, *plan.losses], ignored=ignored), places


def _refuse_strays(paths: list[str], target: Target) -> None:
    if strays := list(filter(is_outside, paths)):
        raise TagfixError(
            f"{target.folder}: the files for {some_of(strays)} would lie outside it; "
            "name the images' folder with --images, or export to a table"
        )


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


def _tag_file(collection: Collection, edits: Edits, target: Path, kept: Set[str]) -> WritePlan:
    format, path = format_named(collection.source.format), collection.source.path
    if format.cut and len(kept) < len(collection.items):
        plan = format.cut(collection, edits, kept)
    else:
        plan = format.rewritten(collection, edits)
    render = plan.files[0].render if plan.files else format.own_files(collection)[path]
    return replace(plan, files=[FileWrite(target, render)])


def _files_of_images(collection: Collection, edits: Edits, folder: Path, kept: Set[str]) -> WritePlan:
    format, home = format_named(collection.source.format), collection.source.path
    plan = format.rewritten(collection, edits)
    renders = {**format.own_files(collection), **{file.path: file.render for file in plan.files}}
    names = {path.relative_to(home).as_posix(): render for path, render in renders.items()}
    if len(kept) < len(collection.items):
        owners = _Owners([item.path for item in collection.items])
        names = {name: render for name, render in names.items() if not kept.isdisjoint(owners.of(name))}
    return replace(plan, files=[FileWrite(folder / name, render) for name, render in names.items()])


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


def _split_folders(collection: Collection, edits: Edits, target: Path) -> tuple[WritePlan, Places]:
    """`datasets` wants each split in a folder of its name, with its own metadata."""
    decided = {item.path: item for item in decided_items(collection, edits)}
    files: dict[Path, list[Item]] = {}
    places: Places = []
    for split, paths in _with_the_rest(collection).items():
        folders = {split_folder(path.rpartition("/")[0]) for path in paths}
        own = folders.pop() if len(folders) == 1 else ""
        folder, prefix = (target / own, own + "/") if split_of(own) == split else (target / split, "")
        names = {path: path.removeprefix(prefix) for path in paths if path in decided}
        files[folder / "metadata.jsonl"] = [decided[path]._replace(path=name) for path, name in names.items()]
        places += [(path, folder / name) for path, name in names.items()]
    return WritePlan([ready(*file) for file in huggingface.render_splits(files).items()]), places


def _image_files(collection: Collection, places: Places, plan: WritePlan) -> Iterator[FileWrite]:
    raws = defaultdict(list)
    for raw, picture in list_folder(collection.root).twins.items():
        raws[picture].append(raw)
    planned = {file.path for file in plan.files}
    for image, place in places:
        for name in (image, *raws.get(image, ())):
            source, target = collection.root / name, place.with_name(PurePosixPath(name).name)
            if target != source and target not in planned:
                yield FileWrite(target, partial(read_bytes, source, MAX_IMAGE_BYTES))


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
    if others:
        yield f"The new {chosen.name} export leaves out {some_of(list(dict.fromkeys(others)))}."
    if unread := sorted(part.unread):
        yield f"The tags of {some_of(unread)} could not be read, and are left out."
