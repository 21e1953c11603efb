"""Ties a collection's folder to the private folder of its projects, also after it was moved or copied.

HOME/ID/.collection.json   a `Record`
HOME/ID/SOURCE/            one project for each source of tags in the collection's folder
HOME/frames/DIGEST/        the collection that a data frame was saved as
HOME/read-only/DIGEST      the id of a collection that could not be given its `.tagfix-id`
"""

import hashlib
import json
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import filelock
import platformdirs

from tagfix.errors import TagfixError
from tagfix.files import real_path, replace_file
from tagfix.progress import Progress
from tagfix.store.home import id_file
from tagfix.store.home.atomic_copy import COPYING, PRIVATE, copy_privately
from tagfix.store.home.id_file import IdFile, read_id_file, write_id_file

RECORD = ".collection.json"


def projects_home() -> Path:
    """The folder that holds the user's projects."""
    chosen = os.environ.get("TAGFIX_PROJECTS")
    return real_path(
        Path(chosen).expanduser() if chosen else platformdirs.user_data_path("tagfix", False) / "projects"
    )


def frames_home() -> Path:
    return projects_home() / "frames"


@dataclass(frozen=True)
class Record:
    id: str
    collection: str
    """Its folder, when it was last opened."""
    started_elsewhere: bool = False
    """The id came with the collection, so its first project is on another machine."""
    behind: tuple[float, float] | None = None
    """Of a copy: when it was made and when it got its projects. Exports in between did not reach it."""

    @property
    def folder(self) -> Path:
        return projects_home() / self.id

    def save(self) -> None:
        projects_home().mkdir(PRIVATE, parents=True, exist_ok=True)
        self.folder.mkdir(PRIVATE, exist_ok=True)
        replace_file(self.folder / RECORD, json.dumps(asdict(self)).encode())

    def collection_is_there(self) -> bool:
        try:
            return _id_of(Path(self.collection)) == self.id
        except TagfixError:
            return True

    def is_of(self, collection: Path) -> bool:
        with suppress(OSError):
            return collection.samefile(self.collection)
        return False


def stored_record(folder: Path) -> Record | None:
    try:
        return Record(**json.loads((folder / RECORD).read_bytes()) | {"id": folder.name})
    except (OSError, ValueError, TypeError):
        return None


def find_record(collection: Path) -> Record | None:
    """The collection's, as it would be claimed; for a copy still with the original's id. Writes nothing."""
    if not (id := _id_of(collection)):
        return None
    folder, here = projects_home() / id, str(real_path(collection))
    record = stored_record(folder) or Record(id, here, started_elsewhere=not os.path.isdir(folder))  # noqa: PTH112
    if record.is_of(collection) or record.collection_is_there():
        return record if record.is_of(collection) else replace(record, behind=_since_copy(collection))
    return replace(record, collection=here)


def claim_record(collection: Path, progress: Progress) -> Record:
    """Make the collection's private folder, note that it has moved, or copy the original's projects."""
    with explained():
        projects_home().mkdir(PRIVATE, parents=True, exist_ok=True)
        record = find_record(collection)
        if record and record == stored_record(record.folder) and _written_id(collection) == record.id:
            return record
        # Another tagfix may be opening the same collection for the first time.
        with filelock.FileLock(projects_home() / "claim.lock"):
            record = find_record(collection) or Record(secrets.token_hex(16), str(real_path(collection)))
            if not record.is_of(collection):
                progress.step("Copying the project")
                for left_by_a_kill in projects_home().glob(f"{COPYING}*"):
                    shutil.rmtree(left_by_a_kill)
                original, record = (
                    record,
                    replace(record, id=secrets.token_hex(16), collection=str(real_path(collection))),
                )
                copy_privately(original.folder, record.folder, leave_out=RECORD)
            record.save()
            _mark(collection, record.id)
    return record


def note_move(record: Record) -> None:
    """A reader does so too, or the collection would be listed as gone."""
    if (stored := stored_record(record.folder)) and stored.collection != record.collection:
        with suppress(OSError, TagfixError):
            record.save()


def path_digest(collection: Path) -> str:
    return hashlib.sha256(os.fsencode(real_path(collection))).hexdigest()[:32]


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TagfixError(
            f"{error.filename or projects_home()}: cannot keep the project there "
            f"({error.strerror or error}); put that right, or use TAGFIX_PROJECTS or --project DIR"
        ) from error


def _mark(collection: Path, id: str) -> None:
    found, stand_in = read_id_file(collection), _stand_in(collection)
    if found and found.id == id:
        return
    try:
        write_id_file(collection, IdFile(id, found.guesses if found else ()))
    except OSError:
        stand_in.parent.mkdir(PRIVATE, exist_ok=True)
        replace_file(stand_in, id.encode())
    else:
        stand_in.unlink(missing_ok=True)


def _id_of(collection: Path) -> str:
    stand_in = _stand_in(collection)
    with suppress(OSError):
        if collection.is_dir():
            return stand_in.read_text("ascii")
    return _written_id(collection)


def _written_id(collection: Path) -> str:
    found = read_id_file(collection)
    return found.id if found else ""


def _stand_in(collection: Path) -> Path:
    return projects_home() / "read-only" / f"{path_digest(collection)}{_written_id(collection)}"


def _since_copy(collection: Path) -> tuple[float, float]:
    """No copy keeps these times. The folder's is the later one if it is itself the original, renamed."""
    return max(path.lstat().st_ctime for path in (collection / id_file.NAME, collection)), time.time()
