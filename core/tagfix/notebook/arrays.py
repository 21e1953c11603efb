"""Arrays and frames, saved as the files that a project takes in their place."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from tagfix.errors import TagfixError
from tagfix.files import replace_file, replacing, writing
from tagfix.formats.common import columns
from tagfix.formats.syntax.cells import is_number
from tagfix.formats.tables import delimited
from tagfix.notebook.cells import FRAME, as_cell, fits_in_a_cell
from tagfix.notebook.frames import Frame
from tagfix.notebook.kinds import frame_of, kind_of

Images = Callable[[], Sequence[str | None]]
"""Gives the image of each of an array's rows."""


def view_file(name: str, view: Any, images: Images, project: Path) -> str:
    """A path stays one. In an array, a row of NaN lacks the view."""
    if isinstance(view, str | os.PathLike):
        return str(Path(view).absolute())
    ids, features = _by_image(f"the view {name!r}", view, images())
    return _saved(_place(project, f"view {name}", ".npz"), ids=ids, features=features)


def scores_file(name: str, scores: Any, images: Images, tags: Callable[[], list[str]], project: Path) -> str:
    """A frame names its tags, and maybe its images. A bare matrix has a column for each of `tags`."""
    if isinstance(scores, str | os.PathLike):
        return str(Path(scores).absolute())
    what, frame = f"the scores {name!r}", frame_of(scores) if kind_of(scores) else None
    if frame and columns.matching(frame.names, columns.IMAGE):
        replace_file(path := _place(project, what, ".csv"), _as_table(frame))
        return str(path)
    names = frame.names if frame else tags()
    ids, values = _by_image(what, scores, images())
    if values.shape[1] != len(names):
        cause = f"{what} have {values.shape[1]:,} columns for {len(names):,} tags"
        raise TagfixError(f"{cause}; give a frame whose columns are named after their tags")
    return _saved(_place(project, what, ".npz"), ids=ids, tags=np.array(names, str), scores=values)


def in_class_order(tags: Sequence[str]) -> list[str]:
    """As scikit-learn orders its `classes_`."""
    return sorted(tags, key=int if all(map(is_number, tags)) else str)


@contextmanager
def verdict_file(verdicts: object, project: Path) -> Iterator[Path]:
    """A frame of verdicts as a table. It always has one path, so that a second reading adds nothing."""
    replace_file(path := project / "frame.csv", _as_table(frame_of(verdicts)))
    try:
        yield path
    except TagfixError as error:
        raise TagfixError(str(error).replace(str(path), f"{FRAME} as a table")) from error
    finally:
        path.unlink()


def _by_image(what: str, array: Any, images: Sequence[str | None]) -> tuple[np.ndarray, np.ndarray]:
    """The images that have a row, and the first row of each."""
    try:
        matrix = np.asarray(array, np.float32)
    except (TypeError, ValueError) as error:
        raise TagfixError(f"{what}: no path and no matrix of numbers; give one of those") from error
    if matrix.ndim != 2 or len(matrix) != len(images):
        remedy = f"give a matrix with {len(images):,} rows, in the order of `images_of_rows`"
        raise TagfixError(f"{what}: the shape is {matrix.shape}; {remedy}")
    present = np.count_nonzero(~np.isnan(matrix), axis=1)
    rows = {image: row for row, image in reversed([*enumerate(images)]) if image and present[row]}
    ids = sorted(rows)  # The first row tells one encoder from another, so a shuffled frame must keep it.
    return np.array(ids, str), matrix[[rows[image] for image in ids]]


def _as_table(frame: Frame) -> bytes:
    plain = {name: own for name in frame.names if all(map(fits_in_a_cell, own := [*frame.values(name)]))}
    rows = zip(*(map(as_cell, values) for values in plain.values()), strict=True)
    return delimited.render(FRAME, [list(plain), *rows])


def _place(project: Path, name: str, suffix: str) -> Path:
    """A name may hold any sign, so the file's is a hash of it."""
    with writing(folder := project / "arrays"):
        folder.mkdir(parents=True, exist_ok=True)
    return folder / f"{hashlib.sha256(ascii(name).encode()).hexdigest()[:16]}{suffix}"


def _saved(path: Path, **arrays: Any) -> str:
    with writing(path), replacing(path) as file:
        np.savez(file, **arrays)
    return str(path)
