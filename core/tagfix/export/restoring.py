"""Takes the last in-place export back."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tagfix.errors import TagfixError
from tagfix.export import journal
from tagfix.export.backup import Backup
from tagfix.files import real_path
from tagfix.formats import format_named
from tagfix.keys import holds, images_of, union
from tagfix.progress import Progress
from tagfix.store.exports import Export
from tagfix.store.moves import FormerPaths
from tagfix.store.store import Store


@dataclass(frozen=True)
class Restored:
    """What came of undoing an in-place export."""

    files: list[Path]
    """The files that have their old bytes again."""
    changed_since: list[Path]
    """The files that were left alone, because another program changed or moved them after the export."""
    backup: Path
    """The folder that keeps what the files held before the export."""
    finished: bool = True
    """False if the next restore will try this export again: nothing was put back, or a file is away."""


def restore(store: Store, give_up: bool, progress: Progress) -> Restored:
    """Undo the last in-place export that is not undone yet."""
    store.database.require_writer()
    with store.reading:
        export = store.exports.last_unrestored()
        if export is None:
            raise TagfixError(f"{store.source.path}: there is no in-place export to undo")
        with suppress(TagfixError):  # Files that cannot be read any more are the best reason to restore.
            store.refresh(progress)
        if not (give_up or Backup(store.home, export.backup).exists()) and _has_written(store, export):
            raise TagfixError(
                f"{export.backup}: the backup of the last export is missing; put it back, "
                "or pass over this export with --give-up"
            )
        store.exports.mark(export, "restoring")
        files, left = journal.restore(store.home, export.backup, progress, _follower(store, export))
        store.fingerprints.rewritten(store.root, store.state.catalog.images, files)
        with suppress(TagfixError):
            store.refresh(Progress())
        finished = give_up or not left or (bool(files) and all(path.exists() for path in left))
        with store.transaction():
            if files or not (left or _has_written(store, export, on_record=False)):
                take_back_verdicts(store, export)
            store.exports.mark(export, "restored" if finished else "written")
    return Restored(files, left, export.backup, finished)


def take_back_verdicts(store: Store, export: Export) -> None:
    if export.batch is not None and export.batch not in store.state.log.inactive:
        store.append("Restore the files", kind="revert", target=export.batch)


def _has_written(store: Store, export: Export, on_record: bool = True) -> bool:
    """An export that was killed before it had a backup has written nothing, and needs none."""
    added, removed = store.exports.changes(export)
    in_files = union(store.state.catalog.in_files)
    shows = bool(holds(in_files, added).any() or not holds(in_files, removed).all())
    return shows or (on_record and export.state == "finished")


def _follower(store: Store, export: Export) -> Callable[[Path], Path | None]:
    """Where a file of the export is today, as it moves with its image. `None` if the picture is gone."""
    images, root = store.state.catalog.images, real_path(store.root)
    moved: dict[str, list[tuple[Path, Path | None]]] = defaultdict(list)
    left = FormerPaths(store.state).left_since(export.time)
    if format_named(store.source.format).file_name:
        # A table's old rows would give one picture's tags to another.
        written = set(images_of(np.concatenate(store.exports.changes(export))).tolist())
        taken = any(image in written and images.ids.get(path, image) != image for path, image in left.items())
        return lambda file: None if taken else file
    for path, image in left.items():
        old, new = root / path, root / images.paths[image] if images.listed[image] else None
        for name in {old.name, old.stem}:
            moved[name].append((old, new))

    def follow(file: Path) -> Path | None:
        name = file.name if file.name in moved else file.stem
        owners = moved.get(name, [])
        beside = [pair for pair in owners if pair[0].parent == file.parent]
        # These formats keep an image's file in a folder of their own.
        apart = len(owners) == 1 and store.source.format in ("yolo", "voc")
        if not (beside or apart):
            return file
        old, new = (beside or owners)[0]
        if new is None:
            return None
        renamed = (new.name if name == old.name else new.stem) + file.name.removeprefix(name)
        return (new.parent if beside else file.parent) / renamed

    return follow
