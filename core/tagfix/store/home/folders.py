"""Which folder holds a source's project: the private one, or one that release 1 left in `.tagfix/`."""

import hashlib
import os
import shutil
from contextlib import ExitStack, suppress
from pathlib import Path

import filelock
import platformdirs

from tagfix.errors import TagfixError
from tagfix.files import flush_folders, replace_file, writing
from tagfix.progress import Progress
from tagfix.store.home import records
from tagfix.store.home.atomic_copy import DATABASE, LOCK, PRIVATE, copy_privately

INSIDE = ".tagfix"
MOVED = ".tagfix-moved"
"""`.tagfix/` while it is being deleted, after all of it has been copied."""


def writer_lock(folder: Path) -> filelock.BaseFileLock:
    lock = filelock.FileLock(folder / LOCK, timeout=0, thread_local=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise TagfixError(
            f"{folder}: another tagfix is using this project; close it or wait for it to finish"
        ) from None
    return lock


class ProjectFolders:
    """Those of the sources of tags in one folder, each under its `formats.project_name`."""

    def __init__(self, collection: Path) -> None:
        self.collection = collection
        self.record = records.find_record(collection)

    def find(self, name: str) -> Path:
        """Without a project, a folder in which a reader may keep the features that it computes."""
        places = [self.record.folder / name] if self.record else []
        places.append(self.collection / INSIDE / name)
        return next((place for place in places if _is_project(place)), self._unstarted(name))

    def open(self, name: str, read_only: bool, progress: Progress) -> Path:
        """As `find`, after making what a writer needs."""
        folder = self.find(name)
        if read_only:
            if self.record:
                records.note_move(self.record)
            with suppress(OSError):
                self._unstarted(name).parents[1].mkdir(PRIVATE, parents=True, exist_ok=True)
            return folder
        if is_inside(folder) and os.access(folder, os.W_OK) and os.access(folder / DATABASE, os.W_OK):
            return folder
        self.record = records.claim_record(self.collection, progress)
        private = self.record.folder / name
        with records.explained():
            if is_inside(folder):
                _copy_out(folder, private)
            elif folder.is_dir() and not private.exists():
                shutil.move(folder, private)
        return private

    def move_out(self, progress: Progress) -> None:
        """Take all of `.tagfix/` out of the collection. A kill leaves each project whole, here or there."""
        inside, moved = self.collection / INSIDE, self.collection / MOVED
        if projects := _projects_inside(self.collection):
            self.record = records.claim_record(self.collection, progress)
            with records.explained(), ExitStack() as locks:
                for folder in projects:
                    with writing(folder):
                        locks.callback(writer_lock(folder).release)
                for folder in progress.track("Moving the project", projects, len(projects)):
                    _copy_out(folder, self.record.folder / folder.name)
        with writing(inside):
            _delete(moved)
            if projects:
                inside.rename(moved)
                flush_folders([moved])
                _delete(moved)

    def _unstarted(self, name: str) -> Path:
        unstarted = platformdirs.user_cache_path("tagfix", False) / "without-a-project"
        return unstarted / records.path_digest(self.collection) / name


def has_old_folder(collection: Path) -> bool:
    """Whether the collection holds the `.tagfix/` of an earlier release, or a half-moved one."""
    return bool(_projects_inside(collection)) or (collection / MOVED).exists()


def _projects_inside(collection: Path) -> list[Path]:
    return sorted(file.parent for file in (collection / INSIDE).glob(f"*/{DATABASE}"))


def is_inside(folder: Path) -> bool:
    return folder.parent.name == INSIDE


def is_usual(folder: Path) -> bool:
    """Whether a collection finds this project without `--project`."""
    return is_inside(folder) or folder.parent.parent == records.projects_home()


def _is_project(folder: Path) -> bool:
    return os.path.exists(folder / DATABASE)  # noqa: PTH110 (`Path.exists` raises without permission)


def _copy_out(folder: Path, private: Path) -> None:
    """A note beside the copy says what was copied, so that a move that was cut short can be finished."""
    note = private.with_name(f".copied-{private.name}")
    if not _is_project(private):
        shutil.rmtree(private, ignore_errors=True)
        replace_file(note, _digest(folder))
        copy_privately(folder, private)
    elif not note.exists() or note.read_bytes() != _digest(folder):
        raise TagfixError(
            f"{folder}: this source also has the project {private}, which is the one in use; "
            "look at the other with --project, and delete the one that you do not need"
        )


def _digest(folder: Path) -> bytes:
    with (folder / DATABASE).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest().encode()


def _delete(folder: Path) -> None:
    if folder.is_symlink():
        folder.unlink()
    elif folder.exists():
        shutil.rmtree(folder)
