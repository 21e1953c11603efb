"""Brings the project file of an earlier release up to today's format."""

import io
import json
import sqlite3
from collections import Counter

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
    _keep_direct_links(copy)
    _make_slots(copy)
    _save_looks_as_images(copy)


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


def _keep_direct_links(copy: sqlite3.Connection) -> None:
    """Format 2 linked a keyword to every ancestor. Its parent is the one that has the most itself."""
    links, since = _array(copy, "hierarchy"), _array(copy, "hierarchy_since")
    depths = Counter((links >> 32).tolist())
    deepest_last = np.argsort([depths[parent] for parent in (links & 0xFFFFFFFF).tolist()], kind="stable")
    kept = list(dict(zip((links[deepest_last] >> 32).tolist(), deepest_last.tolist(), strict=True)).values())
    for name, array in (("hierarchy", links), ("hierarchy_since", since)):
        copy.execute("REPLACE INTO arrays VALUES (?, ?)", (name, array[kept].tobytes()))


def _make_slots(copy: sqlite3.Connection) -> None:
    """For the images that an export has changed: the order that format 2 logged before, then the file's."""
    slots: dict[int, list[tuple[int, ...]]] = {}
    query = (
        "SELECT position, kind, tags, images FROM decisions WHERE kind IN ('former order', 'order overruled')"
    )
    for position, kind, *blobs in copy.execute(query + " ORDER BY position").fetchall():
        tags, images = (np.frombuffer(blob, "<i8").tolist() for blob in blobs)
        former: dict[int, list[tuple[int, ...]]] = {}
        for image, tag in zip(images, tags, strict=False):
            former.setdefault(image, []).append((image, tag, position, 0, -1, -1))
        slots = former | slots
        for image in images if kind == "order overruled" else ():
            slots.pop(image, None)
    # The files have the names that the edits up to the last export gave.
    ((exported,),) = copy.execute(
        "SELECT coalesce(max(position), 0) FROM edits JOIN batches ON batch = id "
        "WHERE time < (SELECT max(time) FROM exports WHERE state != 'restored')"
    )
    in_files, evidence = _array(copy, "in_files"), _array(copy, "evidence")
    as_read = dict(zip(evidence.tolist(), _array(copy, "evidence_since").tolist(), strict=True))
    new_names = {tag for (tag,) in copy.execute("SELECT new_tag FROM edits")}
    changed = np.append(np.setxor1d(in_files, evidence) & 0xFFFFFFFF, list(slots))
    for key in in_files[np.isin(in_files & 0xFFFFFFFF, changed)].tolist():
        image, tag = key & 0xFFFFFFFF, key >> 32
        since = exported if tag in new_names else as_read.get(key, exported)
        slots.setdefault(image, []).append((image, tag, since, 0, tag, tag))
    rows = np.array([row for own in slots.values() for row in own], "<i4")
    copy.execute("REPLACE INTO arrays VALUES ('slots', ?)", (rows.tobytes(),))
    copy.execute("UPDATE decisions SET tags = x'', images = x'' WHERE kind = 'former order'")


def _save_looks_as_images(copy: sqlite3.Connection) -> None:
    """Format 2 kept 12 × 12 raw pixels."""
    from PIL import Image

    for image, pixels in copy.execute("SELECT id, look FROM images WHERE length(look) > 1").fetchall():
        Image.frombytes("RGB", (12, 12), pixels).save(look := io.BytesIO(), "PNG")
        copy.execute("UPDATE images SET look = ? WHERE id = ?", (look.getvalue(), image))


def _array(copy: sqlite3.Connection, name: str) -> np.ndarray:
    rows = copy.execute("SELECT data FROM arrays WHERE name = ?", (name,)).fetchall()
    return np.frombuffer(rows[0][0] if rows else b"", "<i8")
