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
TO_FORMAT_3 = """
ALTER TABLE images ADD COLUMN pixels TEXT NOT NULL DEFAULT '';
CREATE TABLE annotations (
    annotator TEXT PRIMARY KEY, images BLOB NOT NULL, pairs BLOB NOT NULL, since BLOB NOT NULL
);
ALTER TABLE verdicts ADD COLUMN look INTEGER NOT NULL DEFAULT 1;
ALTER TABLE verdicts ADD COLUMN authority INTEGER NOT NULL DEFAULT 0;
ALTER TABLE verdicts ADD COLUMN file_path INTEGER NOT NULL DEFAULT 0;
ALTER TABLE verdicts ADD COLUMN file_rows INTEGER NOT NULL DEFAULT 0;
ALTER TABLE exports ADD COLUMN images INTEGER NOT NULL DEFAULT 0;
UPDATE exports SET images = (SELECT count(*) FROM images);

-- The latest verdict on a pair used to stand, whoever gave it. One that overruled another reviewer's goes on
-- doing so, or the next export would change tags that nobody has touched.
UPDATE verdicts SET authority = 1 WHERE origin IN (0, 2, 3);
CREATE INDEX by_image ON verdicts (image);
UPDATE verdicts SET authority = 2 WHERE answer >= 3 OR EXISTS (
    SELECT 1 FROM verdicts AS earlier
    WHERE earlier.image = verdicts.image AND earlier.position < verdicts.position
    AND earlier.reviewer != verdicts.reviewer AND earlier.answer != verdicts.answer
    AND (earlier.tag = verdicts.tag OR verdicts.tag IN (SELECT new_tag FROM edits))
);
DROP INDEX by_image;
PRAGMA user_version = 3;
"""


def migrate(copy: sqlite3.Connection, version: int) -> None:
    """Change a copy in memory of a file of that format."""
    for step in (_to_format_2, _to_format_3)[version - 1 :]:
        step(copy)
    # Each release reads some files differently, so the next reading may not be skipped.
    copy.execute("DELETE FROM facts WHERE name = 'stamp'")


def _to_format_3(copy: sqlite3.Connection) -> None:
    copy.executescript(TO_FORMAT_3)


def _to_format_2(copy: sqlite3.Connection) -> None:
    """`Origin` keeps the numbers of format 1's `seen`."""
    copy.executescript(TO_FORMAT_2)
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
