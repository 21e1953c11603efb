"""Which columns of a table name the image: one of file names, and those with its folders."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from tagfix.collection import ReadOptions
from tagfix.errors import ChoiceNeeded, TagfixError
from tagfix.formats.common import columns
from tagfix.formats.common.disk import is_file
from tagfix.formats.common.image_paths import is_outside
from tagfix.formats.common.suffixes import is_image
from tagfix.formats.tables.grid import cell_at

Rows = Sequence[Sequence[str]]
_TRIED = 10
_TRIED_COLUMNS = 20
_MAX_FOLDERS = 3


def image_name(row: Sequence[str], parts: Sequence[int]) -> str:
    """Empty for a row without a file name."""
    name = cell_at(row, parts[-1])
    if len(parts) == 1 or not name:
        return name
    return "/".join([*filter(None, (cell_at(row, part).rstrip("/\\") for part in parts[:-1])), name])


def find_image_columns(path: Path, header: Sequence[str], rows: Rows, options: ReadOptions) -> list[int]:
    """The folders from the top down, and then the file."""
    chosen = columns.chosen_columns(path, header, options.image_column, "image_column")
    if len(chosen) > 1:
        return chosen
    image = chosen[0] if chosen else _file_column(path, header, rows[:200])
    sample = [row for row in rows[:: len(rows) // _TRIED + 1] if cell_at(row, image)]
    if not sample or any(re.search(r"[/\\]", row[image]) for row in sample):
        return [image]
    others = [name if column != image else "" for column, name in enumerate(header)]
    for folder in columns.matching(others, columns.FOLDER):
        if not any(is_image(cell_at(row, folder)) for row in sample):
            return [folder, image]
    home = Path(options.images).resolve() if options.images else path.parent
    homes = [home, path.parent, home.parent, home.parent.parent] if options.images else [home]
    namesakes = _namesakes(rows, image)
    found = (_folders_on_disk(home, group, [], image) for group in namesakes for home in homes)
    return [*next(filter(None, found), []), image]


def _file_column(path: Path, header: Sequence[str], sample: Rows) -> int:
    """A column of file names beats one that is merely called "id" or "name"."""
    named = [
        column
        for column in range(len(header))
        if 2 * sum(is_image(cell_at(row, column)) for row in sample) > len(sample)
    ]
    shown = [name if column in named or not named else "" for column, name in enumerate(header)]
    if not (found := columns.matching(shown, columns.IMAGE) or named):
        if len(header) == 1:
            raise TagfixError(f"{path}: has only one column; put a comma between each image and its tags")
        raise ChoiceNeeded(f"{path}: no column is called image or file_name", "image_column", header)
    return found[0]


def _namesakes(rows: Rows, image: int) -> list[Rows]:
    """For a few of the file names that repeat, some of their rows."""
    names = [cell_at(row, image) for row in rows]
    repeated = [name for name, count in Counter(names).items() if name and count > 1]
    groups: dict[str, list[Sequence[str]]] = {name: [] for name in repeated[:: len(repeated) // _TRIED + 1]}
    for name, row in zip(names, rows, strict=True):
        if name in groups:
            groups[name].append(row)
    return [group[:: len(group) // _TRIED + 1] for group in groups.values()]


def _folders_on_disk(home: Path, rows: Rows, above: list[int], image: int) -> list[int]:
    """Columns of any name are folders if they lead these rows to different files."""

    def reached(parts: list[int]) -> set[Path]:
        names = {image_name(row, parts).replace("\\", "/") for row in rows}
        return {home / name for name in names if name and not is_outside(name)}

    if above and sum(map(is_file, reached([*above, image]))) > 1:
        return above
    for column in range(min(len(rows[0]), _TRIED_COLUMNS) if len(above) < _MAX_FOLDERS else 0):
        parts = [*above, column]
        leads_on = column not in above and any(map(os.path.isdir, reached(parts)))
        if leads_on and (found := _folders_on_disk(home, rows, parts, image)):
            return found
    return []
