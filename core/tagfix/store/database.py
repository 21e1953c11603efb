"""The project's SQLite file: its version, its lock and its transactions."""

import json
import shutil
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from tagfix.errors import TagfixError
from tagfix.files import remove_strays, replace_file
from tagfix.store.home.atomic_copy import DATABASE, PRIVATE
from tagfix.store.home.folders import writer_lock
from tagfix.store.migration import migrate

SCHEMA_VERSION = 3
APPLICATION_ID = int.from_bytes(b"tagf")


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def to_blob(numbers: np.ndarray) -> bytes:
    return numbers.astype("<i8").tobytes()


def from_blob(blob: bytes) -> np.ndarray:
    return np.frombuffer(blob, "<i8")


class Database:
    """A reader works on a private copy in memory, so it neither waits for a writer nor writes."""

    def __init__(self, folder: Path, read_only: bool) -> None:
        self.folder = folder
        self.path = folder / DATABASE
        self.read_only = read_only
        self.lock = threading.RLock()
        with ExitStack() as opened, self._explained():
            if read_only:
                self._connection = self._copy() if self.path.exists() else _empty_database()
            else:
                folder.mkdir(PRIVATE, parents=True, exist_ok=True)
                opened.callback(writer_lock(folder).release)
                if not self.path.exists():
                    self._create()
                self._upgrade()
                self._connection = _connect(self.path)
            opened.callback(self._connection.close)
            _check_pages(self._connection, self.path)
            self._opened = opened.pop_all()

    def close(self) -> None:
        with self.lock:
            self._opened.close()

    def require_writer(self) -> None:
        if self.read_only:
            raise TagfixError(f"{self.folder}: the project was opened read-only")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. A transaction within another is part of it."""
        with self.lock, self._explained():
            if self._connection.in_transaction:
                yield
                return
            self._connection.execute("BEGIN IMMEDIATE")
            with self._connection:
                yield

    def rows(self, query: str, *values: object) -> list[Any]:
        with self.lock, self._explained():
            return self._connection.execute(query, values).fetchall()

    def write(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        with self.transaction():
            self._connection.executemany(statement, rows)

    def fact(self, name: str) -> Any:
        found = self.rows("SELECT json FROM facts WHERE name = ?", name)
        return json.loads(found[0][0]) if found else None

    def set_fact(self, name: str, value: object) -> None:
        if json.dumps(self.fact(name)) != (text := json.dumps(value)):
            self.write("REPLACE INTO facts VALUES (?, ?)", [(name, text)])

    def array(self, name: str) -> np.ndarray:
        found = self.rows("SELECT data FROM arrays WHERE name = ?", name)
        return from_blob(found[0][0] if found else b"")

    def set_array(self, name: str, numbers: np.ndarray) -> None:
        self.write("REPLACE INTO arrays VALUES (?, ?)", [(name, to_blob(numbers))])

    def vacuum(self) -> None:
        """Write the file anew, so that none of its free pages keeps what was deleted."""
        with self.lock, self._explained():
            self._connection.execute("VACUUM")

    def _create(self) -> None:
        # The file appears whole, so an empty one is always a damaged one.
        with closing(_empty_database()) as empty:
            replace_file(self.path, empty.serialize())
        with suppress(OSError):  # Memory cards have no permissions.
            self.path.chmod(0o600)

    def _copy(self) -> sqlite3.Connection:
        with closing(_connect(self.path)) as original:
            version = _version(original, self.path)
            copy = _connect(":memory:")
            original.backup(copy)
        if version < SCHEMA_VERSION:
            _check_pages(copy, self.path)
            migrate(copy, version)
        return copy

    def _upgrade(self) -> None:
        """Keep an older file beside the new one, which takes its place whole or not at all."""
        with closing(_connect(self.path)) as original:
            version = _version(original, self.path)
        if version < SCHEMA_VERSION:
            kept = self.path.with_name(f"project.format-{version}.sqlite")
            remove_strays([kept, self.path])
            with closing(self._copy()) as migrated:
                replace_file(kept, self.path.read_bytes())
                with suppress(OSError):
                    shutil.copymode(self.path, kept)
                replace_file(self.path, migrated.serialize())

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.OperationalError) as error:
            cause = getattr(error, "strerror", None) or error
            raise TagfixError(
                f"{self.folder}: cannot use the project folder ({cause}); "
                "put that right, or keep the project elsewhere with --project DIR"
            ) from error
        except UnicodeEncodeError as error:
            raise TagfixError(f"{error.object[:80]!a} is not valid Unicode; check the encoding") from error
        except sqlite3.ProgrammingError:
            raise
        except sqlite3.DatabaseError as error:
            raise damaged(self.path, error) from error


def stored_fact(folder: Path, name: str) -> Any:
    """One fact of a project that is not open; `None` where it cannot be had, which opening explains."""
    found = _first_row(folder, "SELECT json FROM facts WHERE name = ?", name)
    return json.loads(found[0]) if found else None


def has_decisions(folder: Path) -> bool:
    return bool(_first_row(folder, "SELECT 1 FROM batches WHERE kind = 'do'"))


def _first_row(folder: Path, query: str, *values: object) -> Any:
    if not (folder / DATABASE).is_file():
        return None
    try:
        with closing(_connect(folder / DATABASE)) as connection:
            return connection.execute(query, values).fetchone()
    except sqlite3.DatabaseError:
        return None


def damaged(path: Path, cause: object) -> TagfixError:
    return TagfixError(
        f"{path}: the project file is damaged ({cause}) and was left as it is; "
        "bring it back from a backup, or start another project with --project DIR"
    )


def _connect(target: Path | str) -> sqlite3.Connection:
    return sqlite3.connect(target, timeout=30, isolation_level=None, check_same_thread=False)


def _empty_database() -> sqlite3.Connection:
    connection = _connect(":memory:")
    connection.executescript(files("tagfix.store").joinpath("schema.sql").read_text("utf-8"))
    connection.executescript(f"PRAGMA application_id={APPLICATION_ID}; PRAGMA user_version={SCHEMA_VERSION}")
    return connection


def _version(connection: sqlite3.Connection, path: Path) -> int:
    if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise damaged(path, "it is empty, or no tagfix project")
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > SCHEMA_VERSION:
        raise TagfixError(f"{path}: a newer tagfix made this project; upgrade tagfix to open it")
    return version


def _check_pages(connection: sqlite3.Connection, path: Path) -> None:
    if connection.execute("PRAGMA quick_check(1)").fetchall() != [("ok",)]:
        raise damaged(path, "it fails SQLite's check")
