"""Reads the table of images and tags that `tagfix locate` is given."""

from pathlib import Path

from tagfix.formats import read_table
from tagfix.spreadsheet import unguarded


def read_pairs(path: Path, encoding: str | None = None) -> list[tuple[str, str]]:
    """The columns `image` and `tag`. Others, such as those of `tagfix suggestions`, are passed over."""
    rows = read_table(path, ("image", "tag"), encoding)
    return [(unguarded(cells["image"]), unguarded(cells["tag"])) for _, cells in rows]
