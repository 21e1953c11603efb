"""A model's scores: a table with a row for each pair or a column for each tag, or an .npz file."""

import math
import zipfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tagfix.collection import ReadOptions
from tagfix.errors import TagfixError
from tagfix.formats.common import columns
from tagfix.formats.common.disk import read_bytes
from tagfix.formats.common.spelling import plain_tag
from tagfix.formats.tables.grid import Grid, cell_at
from tagfix.formats.tables.header import find_table, fit_of_names
from tagfix.formats.tables.table import read_grid
from tagfix.limits import MAX_TAG_FILE_BYTES
from tagfix.spreadsheet import unguarded

MOST_SCORES = 500_000_000
HOW_TO_SAVE = (
    "save it with numpy.savez(FILE, ids=paths, tags=names, scores=matrix), with the first two as str"
)
NOTHING = ("", "na", "n/a", "#n/a", "null", "none")
SINGLE_TAG = columns.TAGS[1:2]


class ScoreTable(NamedTuple):
    images: list[str]
    tags: list[str]
    values: np.ndarray
    """(images, tags), NaN where the file says nothing."""


def read_scores(path: Path) -> ScoreTable:
    table = _from_arrays(path) if path.suffix.lower() == ".npz" else _from_table(path)
    table = table._replace(tags=list(map(plain_tag, table.tags)))
    for kind, names in (("image", table.images), ("tag", table.tags)):
        known, counts = np.unique(np.array(names, str), return_counts=True)
        if (counts > 1).any():
            raise TagfixError(f"{path}: has the {kind} {str(known[counts.argmax()])!r} twice: keep one")
    return table


def _from_arrays(path: Path) -> ScoreTable:
    try:
        with np.load(path) as file:
            images, tags = (file[name].astype(str).ravel().tolist() for name in ("ids", "tags"))
            values = file["scores"].astype(np.float32)
    except (OSError, ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile) as error:
        raise TagfixError(f"{path}: cannot be read ({error}): {HOW_TO_SAVE}") from error
    if values.shape != (len(images), len(tags)):
        raise TagfixError(
            f"{path}: has {len(images)} ids and {len(tags)} tags, but scores of shape {values.shape}"
        )
    return ScoreTable(images, tags, values)


def _from_table(path: Path) -> ScoreTable:
    fit = fit_of_names([frozenset().union(*names) for names in (columns.IMAGE, SINGLE_TAG, columns.SCORE)])
    table = find_table(read_grid(path, read_bytes(path, MAX_TAG_FILE_BYTES), ReadOptions(), fit), fit)
    grid, header = table.grid, table.header
    if not header or not table.body:
        raise TagfixError(
            f"{path}: needs a header and scores: image,tag,score, or image and a column for each tag"
        )
    # pandas writes its index, here the images, in a first column that has no name.
    image = next(iter(columns.matching(header, columns.IMAGE)), 0)
    images = [unguarded(cell_at(grid.rows[row], image)) for row in table.body]
    tag, score = (columns.matching(header, names) for names in (SINGLE_TAG, columns.SCORE))
    if not (tag and score):
        places = [place for place, name in enumerate(header) if name and place != image]
        values = np.array([[_number(grid, row, place) for place in places] for row in table.body], np.float32)
        return ScoreTable(images, [unguarded(header[place]) for place in places], values)

    tags = [plain_tag(unguarded(cell_at(grid.rows[row], tag[0]))) for row in table.body]
    (image_names, rows), (tag_names, slots) = (
        np.unique(each, return_inverse=True) for each in (images, tags)
    )
    if len(image_names) * len(tag_names) > MOST_SCORES:
        raise TagfixError(f"{path}: has more than {MOST_SCORES:,} images × tags: leave out some tags")
    numbers = np.array([_number(grid, row, score[0]) for row in table.body], np.float32)
    values = np.full((len(image_names), len(tag_names)), np.nan, np.float32)
    values[rows, slots] = numbers
    if (clash := ~np.isclose(values[rows, slots], numbers, equal_nan=True)).any():
        raise grid.error(table.body[clash.argmax()], "a later line gives this image and tag another score")
    return ScoreTable(image_names.tolist(), tag_names.tolist(), values)


def _number(grid: Grid, row: int, column: int) -> float:
    """Spreadsheets also write 0,5 and 50%."""
    cell = cell_at(grid.rows[row], column)
    if cell.lower() in NOTHING:
        return math.nan
    try:
        return float(cell.removesuffix("%").replace(",", ".")) / (100 if cell.endswith("%") else 1)
    except ValueError:
        raise grid.error(row, f"{cell!r} is no score: give a chance from 0 to 1, or log-odds") from None
