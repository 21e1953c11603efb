"""A frame, saved as a table in a private folder.

From there on it is a collection like any other: a table's rules hold for its columns, and the window and the
workers can open it. The folder is named after what the table says, so the same frame finds its project again.
"""

import csv
import hashlib
import io
import stat
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tagfix.collection import Collection, ReadOptions, Source
from tagfix.errors import ChoiceNeeded, TagfixError
from tagfix.files import replace_file, writing
from tagfix.formats import find_source, is_held_out, read_collection
from tagfix.formats.common import columns
from tagfix.formats.common.document import Revised, with_result
from tagfix.formats.common.image_paths import is_outside, locate
from tagfix.formats.tables import delimited
from tagfix.formats.tables.header import find_table, fit_of_tag_table
from tagfix.formats.tables.roles import TagTable, mark_of
from tagfix.formats.tables.table import parse, read_grid
from tagfix.notebook import pictures
from tagfix.notebook.cells import FRAME, CellColumn, fits_in_a_cell
from tagfix.notebook.fiftyone_samples import FiftyOneSamples
from tagfix.notebook.frames import Frame, NewColumn
from tagfix.progress import Progress
from tagfix.store.home.atomic_copy import PRIVATE
from tagfix.store.home.records import explained, frames_home
from tagfix.wording import counted

if TYPE_CHECKING:
    from tagfix.review import Suggestion

TABLE = "frame.csv"


class Snapshot:
    """`project` is the project folder, if the user chose one. It then serves the frame as that changes."""

    def __init__(self, frame: Frame, project: Path | None, options: ReadOptions, progress: Progress) -> None:
        self.frame, self._progress = frame, progress
        self.options = frame.completed(options)
        self._columns: dict[str, CellColumn] = {}
        self._pictures = ""
        """The column whose images are inside the frame."""
        self._take_columns()
        self._rows = self._known_rows()
        """The frame's row for each of the table's."""
        cells = [column.cells for column in self._columns.values()]
        self._table = delimited.render(
            FRAME, [list(self._columns), *([own[row] for own in cells] for row in self._rows)]
        )
        with self.scratch() as trial:
            found = self._parsed(trial, self._table)
            if not (self.options.images or self._pictures or all(map(is_outside, found.names))):
                self.options = replace(self.options, images=str(Path.cwd()))
            if self.classes and len(set(found.keys)) == len(found.keys):
                self.options = replace(self.options, input_format="csv")  # A second class gets no second row.
            trial.write_bytes(self._table)
            collection = read_collection(find_source(trial, self.options), progress)
        self._names, self._image_columns = found.names, [[*self._columns][each] for each in found.image]
        self._is_a_teams = bool(collection.annotations)
        self._named_rows = [self._rows[row - 1] for row in found.table.body]
        self.path = (project / "frame" if project else frames_home() / _digest(collection)) / TABLE

    @property
    def reading_options(self) -> ReadOptions:
        """Empty where none is set, so that the project remembers none from an earlier frame."""
        return ReadOptions(**{name: value or "" for name, value in asdict(self.options).items()})

    @property
    def classes(self) -> Sequence[str] | None:
        """The names of the tags, by number, where the frame has a list of them."""
        return self.frame.classes(self.options.tags_column or "")

    def save(self) -> None:
        with explained():
            for folder in (self.path.parents[1], self.path.parent):
                folder.mkdir(PRIVATE, parents=True, exist_ok=True)
        if self._pictures:
            self._save_pictures()
        if not self.path.exists() or self.path.read_bytes() != self._table:
            with writing(self.path):
                with suppress(FileNotFoundError):
                    self.path.chmod(stat.S_IREAD | stat.S_IWRITE)
                replace_file(self.path, self._table)
                # An export in place would miss the frame, whose old tags would then overrule the verdicts.
                self.path.chmod(stat.S_IREAD)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A place for a table. Messages about it speak of the frame."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder).resolve() / TABLE
            try:
                yield path
            except TagfixError as error:
                error.args = (str(error).replace(str(path), str(FRAME)),)
                raise

    def images_of_rows(self) -> list[str | None]:
        """`None` for a row that is no part of the collection."""
        paths = locate(Source(self.path, "csv", self.options), self._names, Progress()).paths
        by_row = dict(zip(self._named_rows, paths, strict=True))
        return [by_row.get(row) for row in range(self._length)]

    def revised(self, exported: Path, suggestions: Callable[[], Iterable["Suggestion"]]) -> Any:
        """The frame, changed as the table was by an export."""
        header, *table = csv.reader(io.StringIO(self._with_results(exported).decode(), newline=""))
        table = [[*map(str.strip, cells), *[""] * (len(header) - len(cells))] for cells in table]
        stems = list(zip(self._origins(header, table), table, strict=True))
        if left_out := set(range(self._length)).difference(self._rows):
            stems += [(row, self._cells_of(row, header)) for row in left_out]
            stems.sort(key=lambda stem: stem[0])
        rows, new = [row for row, _ in stems], {}
        for place, name in enumerate(header):
            cells = [own[place] for _, own in stems]
            if name not in self._columns:
                new[name] = self._further_column(rows, cells)
            elif name in self.frame.names and cells != [
                self._columns[name].cells[row].strip() for row in rows
            ]:
                new[name] = self._columns[name].revised(rows, cells)
        revised = self.frame.revised(rows, new, [name for name in self._columns if name not in header])
        if isinstance(self.frame, FiftyOneSamples):
            self.frame.set_chances(suggestions(), self.images_of_rows())
        return revised

    # From the frame to the table

    @property
    def _length(self) -> int:
        return len(next(iter(self._columns.values())).values)

    def _take_columns(self) -> None:
        frame, inside = self.frame, []
        for name in frame.names:
            first = next(
                (value for value in frame.values(name) if value is not None and not _is_empty(value)), None
            )
            if pictures.is_picture(first):
                inside.append(name)
            elif fits_in_a_cell(first) and all(map(fits_in_a_cell, values := list(frame.values(name)))):
                self._columns[name] = CellColumn(name, values, frame.classes(name))
        chosen = self.options.image_column
        usual = [inside[place] for place in columns.matching(inside, columns.IMAGE)]
        has_paths = not usual and columns.matching(list(self._columns), columns.IMAGE[:3])
        if chosen in inside or (inside and not chosen and not has_paths):
            if not chosen and not usual and inside[1:]:
                raise ChoiceNeeded(f"{FRAME}: several columns hold images", "image_column", inside)
            self._take_pictures(chosen or [*usual, *inside][0])
        if not self._columns or not self._length:
            raise TagfixError(f"{FRAME}: has no rows; give one with an image and its tags in each")
        if is_held_out(frame.split) and not columns.matching(frame.names, columns.SPLIT):
            self._columns["split"] = CellColumn("split", [frame.split] * self._length)
        labels = [name for name in self._columns if frame.classes(name)]
        if len(labels) == 1 and not self.options.tags_column:
            self.options = replace(self.options, tags_column=labels[0])
        if self.options.tags_column in labels and not self._columns[self.options.tags_column].are_lists:
            self.options = replace(self.options, separator="none")

    def _take_pictures(self, name: str) -> None:
        """Equal images in several rows are copies, unless the rows are different people's answers."""
        names = []
        for value in self._progress.track("Reading the images", self.frame.values(name), 0):
            if value is None or (isinstance(value, dict) and not any(value.values())):
                names.append("")
            elif path := pictures.path_of(value):
                names.append(str(Path(self.options.images or "", path).absolute()))
            else:
                names.append(pictures.name_of(value))
                self._pictures = name
        header, cells = list(self._columns), [column.cells for column in self._columns.values()]
        place = columns.find_annotator(
            FRAME, header, self.options.annotator_column, names, cells.__getitem__, lambda _: False
        )
        seen: Counter[tuple[str, str]] = Counter()
        for row, own in enumerate(names):
            seen[key := (own, "" if place is None else cells[place][row])] += 1
            if seen[key] > 1 and own.startswith(pictures.FOLDER):
                names[row] = own.replace(".", f"-{seen[key]}.")
        self._columns = {name: CellColumn(name, [own or None for own in names])} | self._columns
        self.options = replace(self.options, image_column=name, images=None)

    def _known_rows(self) -> list[int]:
        """A table cannot say that a row's tags are unknown, so such a row stays out of it."""
        tags, image = (self._columns.get(name or "") for name in (self.options.tags_column, self._pictures))
        rows = [
            row
            for row in range(self._length)
            if not (
                self.frame.is_unknown(row)
                or (tags and tags.is_withheld(row))
                or (image and not image.cells[row])
            )
        ]
        if not rows:
            raise TagfixError(f"{FRAME}: the tags of all its rows are withheld; give a split that has tags")
        if len(rows) < self._length:
            self._progress.note(
                f"{counted(self._length - len(rows), 'row')} without a label or an image: left out"
            )
        return rows

    def _parsed(self, path: Path, table: bytes) -> TagTable:
        fit = fit_of_tag_table(self.options)
        return TagTable.of(find_table(read_grid(path, table, self.options, fit), fit), self.options)

    def _save_pictures(self) -> None:
        folder, names = self.path.parent, self._columns[self._pictures].cells
        wanted = {names[row] for row in self._rows if names[row].startswith(pictures.FOLDER)}
        with writing(folder):
            (folder / pictures.FOLDER).mkdir(exist_ok=True)
            present = {f"{pictures.FOLDER}/{file.name}" for file in (folder / pictures.FOLDER).iterdir()}
            for name in present - wanted:
                (folder / name).unlink()
            if missing := wanted - present:
                values = self._progress.track(
                    "Saving the images", self.frame.values(self._pictures), len(names)
                )
                for name, value in zip(names, values, strict=True):
                    if name in missing:
                        # Named last, so that a file which was cut short is never taken for whole.
                        (part := folder / pictures.FOLDER / ".part").write_bytes(pictures.file_of(value))
                        part.replace(folder / name)

    # From the exported table to the frame

    def _with_results(self, exported: Path) -> bytes:
        """An export that changes nothing adds no result to a team's answers, but their vote is one."""
        data = exported.read_bytes()
        if not self._is_a_teams:
            return data
        source = find_source(exported, self.options)
        file = Revised(data, parse(source, data))
        paths = locate(source, [entry.path for entry in file.document.entries], Progress()).paths
        return with_result(parse, read_collection(source, Progress()), file, paths, {}).data

    def _cells_of(self, row: int, header: list[str]) -> list[str]:
        return [self._columns[name].cells[row].strip() if name in self._columns else "" for name in header]

    def _origins(self, header: list[str], table: list[list[str]]) -> Iterator[int]:
        """For each exported row, the likest row of the same image. An added row repeats one."""
        places = list(map(header.index, self._image_columns))
        by_image = defaultdict(list)
        for row in self._rows:
            cells = self._cells_of(row, header)
            by_image[*(cells[place] for place in places)].append((row, cells))
        taken = set()
        for cells in table:
            row, _ = max(
                by_image[*(cells[place] for place in places)],
                key=lambda old: (sum(map(str.__eq__, old[1], cells)), old[0] not in taken),
            )
            taken.add(row)
            yield row

    def _further_column(self, rows: list[int], cells: list[str]) -> NewColumn:
        """A new tag's column is of the same type as the other tags'. Else it holds text."""

        def are_marks(own: list[str]) -> bool:
            return any(own) and all(mark_of(cell) is not None for cell in set(own) - {""})

        marks = [each for each in self._columns.values() if are_marks(each.cells)] if are_marks(cells) else []
        like = marks[-1] if marks else CellColumn("", [None] * self._length)
        return like.revised(rows, cells)


def _is_empty(value: object) -> bool:
    return isinstance(value, list) and not value


def _digest(collection: Collection) -> str:
    """The order of the rows, and the columns that are not read, make no difference."""
    answers = [(name, sorted(own.items())) for name, own in sorted(collection.annotations.items())]
    return hashlib.sha256(ascii((sorted(collection.items), answers)).encode()).hexdigest()[:32]
