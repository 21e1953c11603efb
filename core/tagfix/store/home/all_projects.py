"""Lists the projects in the user's data folder, and deletes one."""

import os
import shutil
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from tagfix.errors import TagfixError
from tagfix.files import real_path, size_of, writing
from tagfix.store.home.atomic_copy import COPYING, DATABASE
from tagfix.store.home.folders import writer_lock
from tagfix.store.home.records import frames_home, projects_home, stored_record


@dataclass(frozen=True)
class StoredProject:
    """A project in the user's data folder."""

    id: str
    """That of its collection's `.tagfix-id`. The folder's sources of tags share it."""
    source: str
    """The name of the tag file, or the format where each image has its own."""
    collection: str
    """The collection's folder, when it was last opened."""
    gone: bool
    """The collection is no longer there. It may have been moved, or be on a drive that is unplugged."""
    bytes: int
    folder: Path


def projects() -> list[StoredProject]:
    """All but those that are kept elsewhere, with `project=` or in a collection's `.tagfix/`."""
    found = []
    for folder in _folders():
        record = stored_record(folder.parent)
        size = sum(size_of(Path(parent, name)) for parent, _, names in os.walk(folder) for name in names)
        collection, gone = (record.collection, not record.collection_is_there()) if record else ("", True)
        found.append(StoredProject(folder.parent.name, folder.name, collection, gone, size, folder))
    return sorted(found, key=lambda each: (each.collection, each.source))


def delete_project(project: str | PathLike[str]) -> None:
    """Delete one of `projects()`, by its folder or its id, with all its decisions and backups.

    The project of a data frame takes its copy of the frame along.
    """
    chosen = [f for f in _folders() if str(project) == f.parent.name or real_path(Path(project)) == f]
    if len(chosen) != 1:
        cause = "several projects have this id; give the folder of one" if chosen else "is no listed project"
        raise TagfixError(f"{project}: {cause} (`tagfix space` lists them)")
    (folder,) = chosen
    record = stored_record(folder.parent)
    with writing(folder):
        writer_lock(folder).release()
        (folder / DATABASE).unlink()
        shutil.rmtree(folder)
        if (
            record
            and (saved_frame := Path(record.collection)).parent == frames_home()
            and saved_frame.exists()
        ):
            for table in saved_frame.glob("*.csv"):
                table.chmod(0o600)  # Windows deletes no read-only file.
            shutil.rmtree(saved_frame)
        # The record of a collection that is still there says that its id is known on this machine.
        if not (any(folder.parent.glob(f"*/{DATABASE}")) or (record and record.collection_is_there())):
            shutil.rmtree(folder.parent)


def _folders() -> list[Path]:
    folders = (file.parent for file in projects_home().glob(f"[!.]*/*/{DATABASE}"))
    return [folder for folder in folders if not folder.name.startswith(COPYING)]
