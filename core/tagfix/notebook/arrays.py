"""Arrays and frames, saved as the files that a project takes in their place."""

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from tagfix.errors import TagfixError
from tagfix.files import replacing, writing
from tagfix.formats.tables import delimited
from tagfix.notebook.cells import as_cell, fits_in_a_cell
from tagfix.notebook.kinds import frame_of


def supplied_files(
    views: Mapping[str, Any], images: Callable[[], Sequence[str | None]], project: Path
) -> dict[str, str]:
    """Each view's file. An array has a row for each of `images`, with NaN where it lacks one."""
    return {
        name: str(
            Path(view).absolute()
            if isinstance(view, str | os.PathLike)
            else _saved(name, view, images(), project)
        )
        for name, view in views.items()
    }


def _saved(name: str, view: Any, images: Sequence[str | None], project: Path) -> Path:
    try:
        features = np.asarray(view, np.float32)
    except (TypeError, ValueError) as error:
        raise TagfixError(
            f"the view {name!r} is no path and no matrix of numbers; give one of those"
        ) from error
    if features.ndim != 2 or len(features) != len(images):
        cause = f"the view {name!r} has the shape {features.shape}"
        raise TagfixError(f"{cause}; give a matrix with {len(images):,} rows, in the collection's order")
    present = ~np.isnan(features).all(axis=1)
    rows = {image: row for row, image in reversed([*enumerate(images)]) if image and present[row]}
    ids = sorted(rows)  # The first row tells one encoder from another, so a shuffled frame keeps it.
    path = project / "arrays" / f"{hashlib.sha256(ascii(name).encode()).hexdigest()[:16]}.npz"
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            np.savez(file, ids=np.array(ids, str), features=features[[rows[image] for image in ids]])
    return path


@contextmanager
def verdict_file(verdicts: object, project: Path) -> Iterator[Path]:
    """A frame of verdicts as a table. It always has one path, so that a second reading adds nothing."""
    frame, path = frame_of(verdicts), project / "frame.csv"
    columns = {
        name: values for name in frame.names if all(map(fits_in_a_cell, values := [*frame.values(name)]))
    }
    rows = zip(*(map(as_cell, values) for values in columns.values()), strict=True)
    with writing(path):
        path.write_bytes(delimited.render(path, [list(columns), *rows]))
    try:
        yield path
    except TagfixError as error:
        raise TagfixError(str(error).replace(str(path), "the frame as a table")) from error
    finally:
        path.unlink()
