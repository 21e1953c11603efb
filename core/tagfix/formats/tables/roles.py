"""Which columns of a table hold the images, the tags and the text."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from functools import lru_cache

from tagfix.collection import Item, ReadOptions
from tagfix.errors import ChoiceNeeded, TagfixError
from tagfix.formats.common import columns
from tagfix.formats.common.document import Document
from tagfix.formats.common.split_names import splits_in_column
from tagfix.formats.common.suffixes import is_image
from tagfix.formats.syntax.cells import reads_back
from tagfix.formats.tables.grid import Changes, cell_at
from tagfix.formats.tables.header import Table

_WORDS = dict.fromkeys(("true", "yes", "y", "x", "✓"), True) | dict.fromkeys(("false", "no", "n", ""), False)


@lru_cache(maxsize=1024)
def mark_of(cell: str) -> bool | None:
    """Whether a cell in a tag's own column says that the tag is present; `None` if it is no such mark."""
    try:
        return {1.0: True, 0.0: False, -1.0: False}.get(float(cell.replace(",", ".")))
    except ValueError:
        return _WORDS.get(cell.lower())


def text_changes(table: Table, column: int | None, texts: Mapping[int, str]) -> Changes:
    """New text for some rows. A table that has no column for it gains one."""
    changes = Changes()
    if column is None:
        assert table.header_row is not None
        taken, column = set(map(columns.key_of, table.header)), max(map(len, table.grid.rows))
        name = next((name for name in ("text", "caption") if name not in taken), "description")
        changes.cells[table.header_row][column] = name
        texts = dict.fromkeys(table.body, "") | dict(texts)
    for row, text in texts.items():
        changes.cells[row][column] = text
    return changes


@dataclass
class TagTable:
    """A table, and what its columns mean."""

    table: Table
    options: ReadOptions
    image: int
    tags: int | None
    text: int | None
    album: int | None

    @classmethod
    def of(cls, table: Table, options: ReadOptions, wide: bool = False) -> "TagTable":
        path, header = table.grid.path, table.header
        sample = [table.grid.rows[row] for row in table.body[:200]]
        if not header:
            if wide or any(any(row[2:]) or not is_image(row[0]) for row in sample):
                raise TagfixError(f"{path}: has no header; add a first line such as image,tags")
            return cls(table, options, 0, 1, None, None)
        # A column of file names beats one that is merely called "id" or "name".
        named = [
            i
            for i in range(len(header))
            if 2 * sum(is_image(cell_at(row, i)) for row in sample) > len(sample)
        ]
        shown = header
        if named and not options.image_column:
            shown = [""] * len(header)
            for column in named:
                shown[column] = header[column]
        image = columns.find_column(path, shown, options.image_column, columns.IMAGE, "image_column")
        if image is None and not named:
            raise ChoiceNeeded(f"{path}: no column is called image or file_name", "image_column", header)
        found = cls(table, options, named[0] if image is None else image, None, None, None)
        found.album = columns.find_column(path, header, options.album_column, (), "album_column")
        # In a table with a column per tag, "text" or "label" can be a tag like any other.
        marks = set(found.mark_columns(sample))
        shown = [
            "" if i == found.image or (i in marks and len(marks) > 1) else n for i, n in enumerate(header)
        ]
        if not wide:
            chosen = options.tags_column
            found.tags = columns.find_column(
                path, header if chosen else shown, chosen, columns.TAGS, "tags_column"
            )
        shown = ["" if i == found.tags or i in marks else name for i, name in enumerate(shown)]
        chosen = options.text_column
        found.text = columns.find_column(
            path, header if chosen else shown, chosen, columns.TEXT, "text_column"
        )
        return found

    def could_be_tag(self, column: int) -> bool:
        name = self.table.header[column]
        numbers_the_rows = name.lower() in ("", "id", "index") or name.startswith("Unnamed: ")
        return column not in (self.image, self.text, self.album) and not numbers_the_rows

    def mark_columns(self, rows: list[list[str]]) -> list[int]:
        """The columns that hold mostly 0 and 1, or the like."""
        found = []
        for column in range(len(self.table.header)):
            if self.could_be_tag(column):
                values = [value for row in rows if (value := cell_at(row, column))]
                if values and 2 * sum(mark_of(value) is not None for value in values) > len(values):
                    found.append(column)
        return found

    @property
    def rows(self) -> list[list[str]]:
        return [self.table.grid.rows[row] for row in self.table.body]

    @property
    def expects_lists(self) -> bool:
        return not self.table.header or columns.promises_lists(cell_at(self.table.header, self.tags))

    @property
    def repeats_images(self) -> bool:
        """Whether images have several rows by design, and not by a slip."""
        names = [cell_at(row, self.image) for row in self.rows]
        return 10 * (len(names) - len(set(names))) > len(names)

    def layout(self) -> str:
        """The format that the first rows suggest."""
        rows = self.rows[:1000]
        if self.tags is None:
            return "csv-wide" if self.mark_columns(rows) else "csv"
        cells = [cell_at(row, self.tags) for row in rows]
        repeats = len(rows) - len({cell_at(row, self.image) for row in rows})
        single = reads_back(self.table.grid.path, cells, [[cell] if cell else [] for cell in cells], False)
        if self.options.separator or (not single and (self.expects_lists or repeats * 10 <= len(rows))):
            return "csv"
        return "csv-long" if repeats or not self.expects_lists else "csv"

    def item(self, row: int, tags: tuple[str, ...]) -> Item:
        cells = self.table.grid.rows[row]
        if not (name := cell_at(cells, self.image)):
            raise self.table.grid.error(row, "names no image; fill in its name, or delete the line")
        return Item(name, tags, cell_at(cells, self.text), cell_at(cells, self.album))

    def tags_column(self) -> int:
        if self.tags is None:
            choices = [name for column, name in enumerate(self.table.header) if name and column != self.image]
            if not choices:
                raise TagfixError(f"{self.table.grid.path}: has only one column; add one called tags")
            raise ChoiceNeeded(
                f"{self.table.grid.path}: no column is called tags or labels", "tags_column", choices
            )
        return self.tags

    def document(self, entries: list[Item], used: list[int]) -> Document:
        grid, known = self.table.grid, {self.image, self.text, self.album, *used}
        others = [
            f"the column {name!r}" for i, name in enumerate(self.table.header) if name and i not in known
        ]
        names = [cell_at(row, self.image) for row in self.rows]

        def only(kept: Set[int]) -> bytes:
            paths = {entries[index].path for index in kept}
            rows = zip(self.table.body, names, strict=True)
            return grid.rewritten(Changes(deleted={row for row, name in rows if name not in paths}))

        def captioned(texts: Mapping[int, str]) -> bytes:
            by_row = {self.table.body[index]: text for index, text in texts.items()}
            if len(entries) < len(names):  # each of an image's rows repeats its text
                by_name = {entries[index].path: text for index, text in texts.items()}
                rows = zip(self.table.body, names, strict=True)
                by_row = {row: by_name[name] for row, name in rows if name in by_name}
            return grid.rewritten(text_changes(self.table, self.text, by_row))

        return Document(
            entries,
            other_data=others + grid.other_data,
            only=only,
            captioned=captioned if self.table.header else None,
            splits=self._splits(names),
        )

    def _splits(self, names: Sequence[str]) -> list[tuple[str, str]]:
        for column in columns.matching(self.table.header, columns.SPLIT)[:1]:
            if column != self.tags:
                return splits_in_column(names, [cell_at(row, column) for row in self.rows])
        return []
