"""Brings the project file of an earlier release up to today's format."""

import io
import json
import sqlite3
from itertools import pairwise

import numpy as np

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
    # The files have the names that the edits up to the last export gave.
    ((exported,),) = copy.execute(
        "SELECT coalesce(max(position), 0) FROM edits JOIN batches ON batch = id "
        "WHERE time < (SELECT max(time) FROM exports WHERE state != 'restored')"
    )
    _link_keywords(copy, exported)
    _make_slots(copy, exported)
    _save_looks_as_images(copy)


def _to_format_2(copy: sqlite3.Connection) -> None:
    """`Origin` keeps the numbers of format 1's `seen`."""
    copy.executescript(TO_FORMAT_2)


def _link_keywords(copy: sqlite3.Connection, exported: int) -> None:
    """From the files' paths. No edit of a parent had reached those, so all edits are still to apply."""
    ids = dict(copy.execute("SELECT name, id FROM tags"))
    paths = {
        ids[child]: [ids[name] for name in (*parents, child)]
        for (text,) in copy.execute("SELECT json FROM facts WHERE name = 'parents'")
        for child, parents in json.loads(text).items()
        if all(name in ids for name in (*parents, child))
    }
    edits = copy.execute("SELECT position, tag, new_tag FROM edits ORDER BY position DESC").fetchall()
    new_names, edited_at = {new for _, _, new in edits}, {tag: position for position, tag, _ in edits}
    evidence, read_at = _array(copy, "evidence") >> 32, _array(copy, "evidence_since")
    last_read = dict(zip(evidence[read_at.argsort()].tolist(), np.sort(read_at).tolist(), strict=True))
    in_files, links = set((_array(copy, "in_files") >> 32).tolist()), []
    for tag, path in paths.items():
        # A name that was edited may have come back since, from another edit or from another program.
        times = {exported if tag in new_names and tag in edited_at else 0}
        if last_read.get(tag, -1) >= edited_at.get(tag, np.inf):
            times.add(last_read[tag])
        for since in times:
            links += [(since, child << 32 | parent) for parent, child in pairwise(path)]
    # An undo of a rename that was exported finds the old name's place.
    for _, tag, new in edits:
        if new in paths and tag not in paths and tag not in in_files and new not in last_read:
            paths[tag] = [*paths[new][:-1], tag]
            links.append((0, tag << 32 | paths[tag][-2]))
    columns = np.array(sorted(set(links)), "<i8").reshape(-1, 2).T
    for name, column in zip(("hierarchy_since", "hierarchy"), columns, strict=True):
        copy.execute("REPLACE INTO arrays VALUES (?, ?)", (name, column.tobytes()))


def _make_slots(copy: sqlite3.Connection, exported: int) -> None:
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
