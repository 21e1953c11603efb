"""Brings the project file of an earlier release up to today's format."""

import json
import sqlite3

import numpy as np

from tagfix.project.keys import pair_keys, union

TO_FORMAT_2 = """
ALTER TABLE images ADD COLUMN inode INTEGER NOT NULL DEFAULT 0;
ALTER TABLE images ADD COLUMN look BLOB NOT NULL DEFAULT x'';
ALTER TABLE verdicts RENAME COLUMN seen TO origin;
ALTER TABLE verdicts ADD COLUMN draw_chance REAL;
CREATE TABLE decisions (
    position INTEGER PRIMARY KEY,
    batch INTEGER NOT NULL,
    kind TEXT NOT NULL,
    tags BLOB NOT NULL,
    images BLOB NOT NULL,
    json TEXT NOT NULL,
    reviewer TEXT NOT NULL
);
PRAGMA user_version = 2;
"""


def migrate(copy: sqlite3.Connection) -> None:
    """Change a copy in memory of a format 1 file. `Origin` keeps the numbers of format 1's `seen`."""
    copy.executescript(TO_FORMAT_2)
    # This release reads some files differently, so the next reading may not be skipped.
    copy.execute("DELETE FROM facts WHERE name = 'stamp'")
    ids = dict(copy.execute("SELECT name, id FROM tags"))
    links = [
        (ids[parent], ids[child])
        for (text,) in copy.execute("SELECT json FROM facts WHERE name = 'parents'")
        for child, parents in json.loads(text).items()
        for parent in parents
        if child in ids
    ]
    keys = union(pair_keys(*np.array(links, np.int64).reshape(-1, 2).T))
    arrays = {"hierarchy": keys, "hierarchy_since": np.zeros_like(keys)}
    copy.executemany(
        "INSERT INTO arrays VALUES (?, ?)", [(name, a.astype("<i8").tobytes()) for name, a in arrays.items()]
    )
