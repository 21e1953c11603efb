"""Copies projects, so that the copy appears whole or not at all."""

import os
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from tagfix.errors import TagfixError
from tagfix.files import flush_folders

PRIVATE = 0o700
DATABASE = "project.sqlite"
LOCK = "writer.lock"
COPYING = ".copying-"
"""Starts the name of a copy until it is whole."""


def copy_privately(original: Path, target: Path, leave_out: str = "") -> None:
    """A project's folder, or a folder of them, which may be open meanwhile. Raises `OSError`."""
    staging = target.with_name(COPYING + target.name)
    shutil.rmtree(staging, ignore_errors=True)
    try:
        _copy_tree(original, staging, {leave_out, LOCK, f"{DATABASE}-journal"})
        staging.rename(target)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    flush_folders([target])


def _copy_tree(original: Path, target: Path, leave_out: set[str]) -> None:
    target.mkdir(PRIVATE)
    # The database comes first: the files that it names are written before it names them.
    for path in sorted(original.iterdir(), key=lambda path: path.name != DATABASE):
        if path.is_dir():
            _copy_tree(path, target / path.name, leave_out)
        elif path.name == DATABASE:
            _copy_database(path, target / path.name)
        elif path.name not in leave_out:
            with suppress(FileNotFoundError):
                _copy_file(path, target / path.name)
    flush_folders([target / DATABASE])


def _copy_database(original: Path, target: Path) -> None:
    try:
        with closing(sqlite3.connect(original, timeout=30)) as old, closing(sqlite3.connect(target)) as new:
            old.backup(new)
    except sqlite3.Error as error:
        raise TagfixError(
            f"{original}: the project cannot be copied ({error}), and was left as it is"
        ) from error


def _copy_file(original: Path, target: Path) -> None:
    shutil.copyfile(original, target)
    with target.open("r+b") as stream:
        os.fsync(stream.fileno())
