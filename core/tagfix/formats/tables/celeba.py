"""CelebA's `list_attr_celeba.txt`: a count, the tags' names, and then each image with 1 or -1 for each."""

import re
from dataclasses import replace
from pathlib import Path

from tagfix.collection import Source
from tagfix.errors import TagfixError
from tagfix.formats.common.disk import is_file, read_bytes
from tagfix.formats.common.document import Document
from tagfix.formats.common.tag_file import tag_file_format
from tagfix.formats.syntax.text import Text, decode
from tagfix.formats.tables import wide
from tagfix.formats.tables.grid import Changes, Grid
from tagfix.formats.tables.header import Table
from tagfix.formats.tables.roles import TagTable
from tagfix.limits import MAX_COLUMNS, MAX_TAG_FILE_BYTES

_HEAD = re.compile(r"\s*\d+[ \t]*\r?\n[^\n]*\n\s*\S+\.\w{3,4}(?:[ \t]+-?1)++[ \t]*(?:\r?\n|\Z)")
_PARTITION = "list_eval_partition.txt"
_SPLITS = {"0": "train", "1": "val", "2": "test"}
_CHECKSUM_WARNING = (
    "torchvision's CelebA checks the MD5 of list_attr_celeba.txt: it refuses a changed file, and with "
    "download=True it fetches the original over it. To keep both, export with --out."
)


def recognises(head: str) -> bool:
    return _HEAD.match(head) is not None


def parse(source: Source, data: bytes) -> Document:
    text = decode(source.path, data, source.options.encoding)
    lines = text.content.splitlines(keepends=True)
    rows = [line.split() for line in lines]
    filled = [index for index, row in enumerate(rows) if row]
    if len(filled) < 2 or not re.fullmatch(r"[0-9]{1,12}", " ".join(rows[filled[0]])):
        raise TagfixError(
            f"{source.path}: does not start with a count and the tags' names; check --input-format"
        )
    count, header, *body = filled
    rows[header].insert(0, "image")
    if len(rows[header]) > MAX_COLUMNS:
        raise TagfixError(f"{source.path}: has more than {MAX_COLUMNS:,} columns; save it as a list of tags")

    def rewritten(changes: Changes) -> bytes:
        new = ["" if index in changes.deleted else line for index, line in enumerate(lines)]
        for index, cells in changes.cells.items():
            shift = index == header  # the file has no name for the images' column
            new[index] = _with_cells(
                text, new[index], {column - shift: cell for column, cell in cells.items()}
            )
        if changes.deleted:
            new[count] = new[count].replace(rows[count][0], str(len(body) - len(changes.deleted)))
        return text.encode("".join(new))

    grid = Grid(source.path, rows, range(1, len(rows) + 1), rewritten)
    for index in body:
        if len(rows[index]) != len(rows[header]) or not {"1", "-1"}.issuperset(rows[index][1:]):
            raise grid.error(index, "needs an image and then 1 or -1 for each tag; correct it")
    table = TagTable(Table(grid, header, rows[header], body), source.options, [0])
    document = wide.read_wide(table, absent="-1")
    if int(rows[count][0]) != len(body):
        document.notes.append(f"announces {int(rows[count][0]):,} images, but lists {len(body):,}")
    split_of = _partition(source.path, source.options.encoding)
    splits = [(entry.path, split_of[entry.path]) for entry in document.entries if entry.path in split_of]
    document.warnings = [_CHECKSUM_WARNING] * (source.path.name == FORMAT.file_name)
    return replace(document, keeps_root=True, splits=splits, settled={}, captioned=None)


def _with_cells(text: Text, line: str, cells: dict[int, str]) -> str:
    """A mark is right-aligned in the width of the one that it replaces."""
    fields = re.findall(r"\s*\S+", line)
    end = line[sum(map(len, fields)) :]
    for column, cell in sorted(cells.items()):
        if len(cell.split()) != 1:
            raise TagfixError(f"{text.path}: cannot hold the space in {cell!r}; rename it, or export as CSV")
        if column == len(fields):
            fields.append(" " + cell.rjust(2 if cell == "1" else 0))
        elif cell in ("1", "-1") and fields[column].startswith(" "):
            fields[column] = " " + cell.rjust(len(fields[column]) - 1)
        else:
            fields[column] = fields[column].removesuffix(fields[column].lstrip()) + cell
    return "".join(fields) + end


def _partition(path: Path, encoding: str | None) -> dict[str, str]:
    for file in (path.with_name(_PARTITION), path.parent.parent / "Eval" / _PARTITION):
        if is_file(file):
            lines = decode(file, read_bytes(file, MAX_TAG_FILE_BYTES), encoding).content.splitlines()
            rows = (row for row in map(str.split, lines) if len(row) == 2)
            return {image: _SPLITS[number] for image, number in rows if number in _SPLITS}
    return {}


FORMAT = tag_file_format("celeba", parse, file_name="list_attr_celeba.txt", suffixes=(".txt",), edits=True)
