"""Lays the scores of a user's own model out like the images and tags that are learned on."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from tagfix.errors import TagfixError
from tagfix.formats import ScoreTable, read_scores
from tagfix.keys import pair_keys, pick, tags_of
from tagfix.learning.frame import Frame
from tagfix.model.contract import UserScores
from tagfix.progress import Progress
from tagfix.store.lookup import loose_path
from tagfix.store.tag_edits import edited


def user_scores(file: Path, root: Path, images: Sequence[str], frame: Frame) -> UserScores:
    """For these paths under `root`, and the frame's tags."""
    table = _table(file)
    rows, columns = _rows(table, root, images), _columns(table, frame)
    known, firsts = np.unique(columns, return_index=True)
    scores = UserScores.of(known[known >= 0], table.values[:, firsts[known >= 0]])
    return UserScores(scores.columns, pick(scores.logits, rows, np.nan))


def _table(file: Path) -> ScoreTable:
    try:
        stat = file.stat()
    except OSError as error:
        raise TagfixError(f"{file}: {error.strerror}: name the file with --scores NAME=FILE") from error
    return _read(file, stat.st_mtime_ns, stat.st_size)


@lru_cache(maxsize=2)
def _read(file: Path, *stamp: int) -> ScoreTable:
    return read_scores(file)


def _rows(table: ScoreTable, root: Path, images: Sequence[str]) -> np.ndarray:
    """The table's row of each image, or -1."""
    exact = {name: row for row, name in enumerate(table.images)}
    if any(image not in exact for image in images):
        inside = loose_path(str(root)) + "/"
        loose = {loose_path(name).removeprefix(inside): row for name, row in exact.items()}
        exact |= {image: loose.get(loose_path(image), -1) for image in images if image not in exact}
    return np.array([exact[image] for image in images], np.int64)


def _columns(table: ScoreTable, frame: Frame) -> np.ndarray:
    """The frame's column of each of the table's tags, or -1. A name follows its tag's renames."""
    state = frame.state
    ids = np.array([state.tags.ids.get(name, -1) for name in table.tags], np.int64)
    columns = pick(frame.column_of, ids, -1)
    former = (ids >= 0) & (columns < 0)
    everywhere = [edit for edit in state.given.edits if edit.images is None]
    renamed = pick(frame.column_of, tags_of(edited(pair_keys(0, ids[former]), 0, everywhere)).clip(-1), -1)
    columns[former] = np.where(np.isin(renamed, columns), -1, renamed)
    return columns


def check_scores(file: Path, root: Path, frame: Frame, progress: Progress) -> None:
    """Refuse a file that has nothing for the collection, and say what else does not fit."""
    table, images = _table(file), frame.paths
    rows, columns = _rows(table, root, images), _columns(table, frame)
    if not (rows >= 0).any():
        raise TagfixError(
            f"{file}: names no image of the collection: use paths such as {images[0]!r}"
            + "".join(f", not {name!r}" for name in table.images[:1])
        )
    if not (columns >= 0).any():
        raise TagfixError(
            f"{file}: scores no tag of the collection: name its tags with `tagfix add-tag` first"
        )
    if len(unknown := np.flatnonzero(columns < 0)):
        example = table.tags[unknown[0]]
        progress.note(f"{file} scores {len(unknown):,} tags that are not learned, such as {example!r}")
    if (rows < 0).any():
        progress.note(f"{file} scores {np.sum(rows >= 0):,} of the {len(rows):,} images")
