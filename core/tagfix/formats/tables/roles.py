"""Which columns of a table hold the images, the tags and the text."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import chain

from tagfix.collection import Item, ReadOptions
from tagfix.errors import ChoiceNeeded, TagfixError
from tagfix.formats.common import columns
from tagfix.formats.common.annotators import TAGFIX
from tagfix.formats.common.document import Document
from tagfix.formats.common.split_names import splits_in_column
from tagfix.formats.common.suffixes import is_image
from tagfix.formats.syntax.cells import reads_back
from tagfix.formats.tables.grid import Changes, cell_at
from tagfix.formats.tables.header import Table
from tagfix.formats.tables.image_names import find_image_columns, image_name
from tagfix.wording import some_of

_WORDS = dict.fromkeys(("true", "yes", "y", "x", "✓"), True) | dict.fromkeys(("false", "no", "n", ""), False)
_TIMELAPSE_COLUMNS = ("DeleteFlag", "DateTime", "RootFolder")
"""Timelapse's own, in every camera trap's table."""
_NEVER_TAGS = re.compile(r"(?:image|img|file)?(?:width|height|size|album)|md5|sha\d*|hash|uuid")
_NO_TAG = re.compile(r"[-+]?\d*[.,]\d+|\d+[-/.:]\d+[-/.:]\d+.*|\d+:\d+|\w+://\S*")
"""A fraction, a date, a time or an address."""
_ROWS_TO_TELL = 20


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
    image: list[int]
    """The columns that name the image: its folders, if any, and its file."""
    tags: list[int] = field(default_factory=list)
    """The columns that were chosen, or the one with a usual name. Empty for a column per tag."""
    text: int | None = None
    album: int | None = None
    annotator: int | None = None

    @classmethod
    def of(cls, table: Table, options: ReadOptions) -> "TagTable":
        path, header = table.grid.path, table.header
        rows, wide = [table.grid.rows[row] for row in table.body], options.input_format == "csv-wide"
        if not header:
            if wide or any(any(row[2:]) or not is_image(row[0]) for row in rows[:200]):
                raise TagfixError(f"{path}: has no header; add a first line such as image,tags")
            return cls(table, options, [0], [1])
        found = cls(table, options, find_image_columns(path, header, rows, options))
        found.album = columns.find_column(path, header, options.album_column, (), "album_column")
        # In a table with a column per tag, "text" or "label" can be a tag like any other.
        marks = found.mark_columns(rows[:200])
        if options.tags_column and options.tags_column != columns.MARKS:
            found.tags = found._chosen_tags(marks)
        elif not wide and not options.tags_column:
            usual = columns.matching(
                found._without([found.image[-1], *(marks if marks[1:] else ())]), columns.TAGS
            )
            if usual[1:]:
                raise found._which_tags("several columns could hold the tags", usual, [])
            found.tags = usual
        if clash := set(found.tags).intersection(found.image[:-1]):
            raise TagfixError(
                f"{path}: only {header[clash.pop()]!r} tells files of one name apart, so it cannot change; "
                "write each image's whole path, or open the folder with --input-format folders"
            )
        chosen, unused = options.text_column, found._without([*found.image, *found.tags, *marks])
        found.text = columns.find_column(
            path, header if chosen else unused, chosen, columns.TEXT, "text_column"
        )
        # Where each tag has a column, one of 0 and 1 is a tag even if it is called "worker".
        flags = [column for column in marks if found.holds_only_marks(column)]
        taken = [*found.image, *found.tags, *(() if found.tags or options.annotator_column else flags)]
        found.annotator = columns.find_annotator(
            path,
            found._without(taken),
            options.annotator_column,
            found.names,
            found.cells,
            flags.__contains__,
        )
        return found

    def _without(self, taken: Iterable[int]) -> list[str]:
        """The header, with no name for these columns."""
        taken = set(taken)
        return ["" if column in taken else name for column, name in enumerate(self.table.header)]

    def _chosen_tags(self, marks: list[int]) -> list[int]:
        path, header = self.table.grid.path, self.table.header
        chosen = [
            marks if name == columns.MARKS else columns.chosen_columns(path, header, name, "tags_column")
            for name in columns.chosen_names(header, self.options.tags_column)
        ]
        return list(dict.fromkeys(chain(*chosen)))

    @cached_property
    def rows(self) -> list[list[str]]:
        return [self.table.grid.rows[row] for row in self.table.body]

    @cached_property
    def names(self) -> list[str]:
        """The image of each row."""
        return [image_name(row, self.image) for row in self.rows]

    @cached_property
    def keys(self) -> list[tuple[str, str]]:
        """The image and the annotator of each row."""
        return list(zip(self.names, self.cells(self.annotator), strict=True))

    @cached_property
    def split(self) -> int | None:
        return next(iter(columns.matching(self._without(self.tags), columns.SPLIT)), None)

    def cells(self, column: int | None) -> list[str]:
        return [cell_at(row, column) for row in self.rows]

    def could_be_tag(self, column: int) -> bool:
        name = self.table.header[column]
        numbers_the_rows = name.lower() in ("", "id", "index") or name.startswith("Unnamed: ")
        has_role = column in (*self.image, self.text, self.album, self.annotator)
        return not (has_role or numbers_the_rows or name in _TIMELAPSE_COLUMNS)

    def holds_only_marks(self, column: int) -> bool:
        return all(mark_of(cell_at(row, column)) is not None for row in self.rows)

    def mark_columns(self, rows: list[list[str]]) -> list[int]:
        """The columns that hold mostly 0 and 1, or the like."""
        found = []
        for column in filter(self.could_be_tag, range(len(self.table.header))):
            values = [value for row in rows if (value := cell_at(row, column))]
            if values and 2 * sum(mark_of(value) is not None for value in values) > len(values):
                found.append(column)
        return found

    def expects_lists(self, column: int) -> bool:
        return not self.table.header or columns.promises_lists(cell_at(self.table.header, column))

    @property
    def repeats_images(self) -> bool:
        """Whether images have several rows of one annotator by design, and not by a slip."""
        return 10 * (len(self.keys) - len(set(self.keys))) > len(self.keys)

    def layout(self) -> str:
        """The format that the first rows suggest."""
        rows = self.rows[:1000]
        if len(self.tags) != 1:
            return "csv-wide" if not self.tags and self.mark_columns(rows) else "csv"
        cells, lists = [cell_at(row, self.tags[0]) for row in rows], self.expects_lists(self.tags[0])
        repeats = len(rows) - len(set(self.keys[:1000]))
        single = reads_back(self.table.grid.path, cells, [[cell] if cell else [] for cell in cells], False)
        if self.options.separator or (not single and (lists or repeats * 10 <= len(rows))):
            return "csv"
        return "csv-long" if repeats or not lists else "csv"

    def require_one_reading(self) -> None:
        """Unless the user has chosen the tags, refuse scores, and ask if another column could hold them."""
        if self.options.tags_column or self.options.input_format == "csv-wide":
            return
        if scores := self.score_column():
            columns.refuse_scores(self.table.grid.path, scores, *(self.table.header[i] for i in self.tags))
        if self.tags:
            return
        header, rows = self.table.header, self.rows[:1000]
        marks = self.mark_columns(rows)
        others = [
            i for i in range(len(header)) if self.could_be_tag(i) and i not in marks and i != self.split
        ]
        if not marks:
            if not others:
                raise TagfixError(f"{self.table.grid.path}: has only one column; add one called tags")
            raise self._which_tags("no column is called tags or labels", others, [])
        if rivals := [i for i in others if _could_name_tags(header[i], [cell_at(row, i) for row in rows])]:
            raise self._which_tags(
                "the tags could be the columns of yes and no, or in another", rivals, marks
            )

    def score_column(self) -> str | None:
        """The name of a column that says how sure each row's tag is, or that is a tag's own chance."""
        header, rows = self.table.header, self.rows[:1000]
        if not self.tags:
            numbers = {
                i: _numbers(cell_at(row, i) for row in rows)
                for i in range(len(header))
                if self.could_be_tag(i)
            }
            shares = [i for i, own in numbers.items() if own and all(0 <= number <= 1 for number in own)]
            chances = [i for i in shares if numbers[i] - {0, 1}]
            named = [i for i in columns.matching(header, columns.SCORE[:1]) if i in chances]
            if named and len(chances) == len(shares):
                return header[named[0]]
            return header[chances[0]] if 2 * len(chances) > len(numbers) else None
        if self._has_a_tag_a_row():
            for column in columns.matching(self._without(self.tags), columns.SCORE):
                cells = set(self.cells(column)) - {""}
                denies = any(mark_of(cell) is False for cell in cells) and self.holds_only_marks(column)
                # People may say how sure they are, and their answers are answers all the same.
                doubts = _numbers(cells) - {1}
                if self.layout() != "csv-long" and not all(0 <= number <= 1 for number in doubts):
                    continue
                if denies or (self.annotator is None and doubts):
                    return header[column]
        return None

    def _has_a_tag_a_row(self) -> bool:
        """A score beside a whole list of tags is the picture's own, such as a booru's."""
        cells = self.cells(self.tags[0])[:1000]
        return self.layout() == "csv-long" or not any(re.search(r"[\s,;|]", cell) for cell in cells)

    def _which_tags(self, cause: str, possible: Sequence[int], marks: Sequence[int]) -> ChoiceNeeded:
        header, rows = self.table.header, self.rows[:1000]
        samples = {header[column]: [cell_at(row, column) for row in rows] for column in possible}
        if marks:
            samples[columns.MARKS] = [
                ", ".join(header[i] for i in marks if mark_of(cell_at(row, i))) for row in rows
            ]
        return columns.which_tags(f"{self.table.grid.path}: {cause}", samples)

    def item(self, place: int, tags: tuple[str, ...]) -> Item:
        """`place` counts the rows of data."""
        if not (name := self.names[place]):
            cause = "names no image; fill in its name, or delete the line"
            raise self.table.grid.error(self.table.body[place], cause)
        return Item(name, tags, cell_at(self.rows[place], self.text), cell_at(self.rows[place], self.album))

    def about_image(self, place: int) -> dict[int, str]:
        """The cells that a further row for the same image repeats."""
        shared = (*self.image, self.album, self.split)
        return {column: cell_at(self.rows[place], column) for column in shared if column is not None}

    def document(
        self,
        entries: list[Item],
        used: Sequence[int],
        places: Sequence[Sequence[int]] | None = None,
        no_tags: Mapping[int, str] = {},
    ) -> Document:
        """`places` has each entry's rows of data. `no_tags` are the cells of a row without tags."""
        grid, body, header = self.table.grid, self.table.body, self.table.header
        known = {*self.image, self.text, self.album, self.annotator, *used}

        def rows_of(index: int) -> Sequence[int]:
            return places[index] if places else (index,)

        def only(kept: Set[int]) -> bytes:
            rows = {place for index in kept for place in rows_of(index)}
            return grid.rewritten(
                Changes(deleted={row for place, row in enumerate(body) if place not in rows})
            )

        def captioned(texts: Mapping[int, str]) -> bytes:
            by_row = {body[place]: text for index, text in texts.items() for place in rows_of(index)}
            return grid.rewritten(text_changes(self.table, self.text, by_row))

        def with_results(after: Sequence[int]) -> bytes:
            assert self.annotator is not None
            changes = Changes(marks=set(no_tags))
            for place in (rows_of(index)[-1] for index in after):
                changes.inserted[body[place]].append(
                    {**self.about_image(place), **no_tags, self.annotator: TAGFIX}
                )
            return grid.rewritten(changes)

        document = Document(
            entries,
            other_data=[f"the column {name!r}" for i, name in enumerate(header) if name and i not in known],
            only=only,
            captioned=captioned if header else None,
            splits=[] if self.split is None else splits_in_column(self.names, self.cells(self.split)),
        )
        document.other_data = [*document.other_data, *grid.other_data]
        if self.annotator is not None:
            document.annotators = [self.keys[rows_of(index)[0]][1] for index in range(len(entries))]
            document.with_results = with_results
        if self.options.tags_column:
            document.reading = f"The tags are read from {some_of([header[column] for column in used])}."
        elif (
            self.tags
            and len(marks := [header[i] for i in self.mark_columns(self.rows[:200]) if i not in known]) > 1
        ):
            option = f"--tags-column {header[self.tags[0]]},{columns.MARKS}"
            document.notes.append(f"these columns are tags only with {option}: {some_of(marks)}")
        return document


def _numbers(cells: Iterable[str]) -> set[float]:
    """Empty unless all the filled cells are numbers."""
    try:
        return {float(cell.removesuffix("%").replace(",", ".")) for cell in cells if cell}
    except ValueError:
        return set()


def _could_name_tags(name: str, cells: Sequence[str]) -> bool:
    """Not so measures, times, addresses or, in a table that is long enough to tell, what never recurs."""
    filled = [cell for cell in cells if cell]
    if not filled or _NEVER_TAGS.fullmatch(columns.key_of(name)):
        return False
    if all(_NO_TAG.fullmatch(cell) or is_image(cell) for cell in filled):
        return False
    words = Counter(word for cell in filled for word in set(re.findall(r"[\w-]+", cell)))
    return len(cells) < _ROWS_TO_TELL or (len(set(cells)) > 1 and any(count > 1 for count in words.values()))
