"""Open Images: a row for each image and label id, in which confidence 0 is a checked negative."""

from collections import Counter, defaultdict
from pathlib import Path

from tagfix.collection import Item, Source
from tagfix.errors import TagfixError
from tagfix.formats.common import columns
from tagfix.formats.common.disk import read_bytes
from tagfix.formats.common.document import Document
from tagfix.formats.common.tag_file import tag_file_format
from tagfix.formats.tables import table
from tagfix.formats.tables.grid import cell_at
from tagfix.formats.tables.header import find_table, fit_of_names
from tagfix.limits import MAX_TAG_FILE_BYTES
from tagfix.wording import some_of

_FIT = fit_of_names([frozenset({"imageid"}), frozenset({"labelname"})])


def parse(source: Source, data: bytes) -> Document:
    found = find_table(table.read_grid(source.path, data, source.options, _FIT), _FIT)
    keys = [columns.key_of(name) for name in found.header]
    if _FIT(found.header) < 2:
        raise TagfixError(f"{source.path}: has no columns ImageID and LabelName; check --input-format")
    image, label = keys.index("imageid"), keys.index("labelname")
    confidence = keys.index("confidence") if "confidence" in keys else None
    names = _descriptions(source)
    present: dict[str, list[str]] = defaultdict(list)
    absent: dict[str, list[str]] = defaultdict(list)
    unnamed: set[str] = set()
    for index in found.body:
        row = found.grid.rows[index]
        name, code = cell_at(row, image), cell_at(row, label)
        try:
            level = 1 if confidence is None else float(cell_at(row, confidence).replace(",", "."))
        except ValueError:
            level = -1
        if not name or not code or not 0 <= level <= 1:
            raise found.grid.error(
                index, "needs an ImageID, a LabelName and a Confidence from 0 to 1; correct it"
            )
        if code not in names and code.startswith("/"):
            unnamed.add(code)
        tags = present[name]
        if level >= 0.5 or level == 0:  # a machine's label in between says neither
            (tags if level else absent[name]).append(names.get(code, code))
    entries = [Item(name, tuple(tags), absent=tuple(absent.get(name, ()))) for name, tags in present.items()]
    note = f"no class-descriptions.csv beside it names the labels {some_of(sorted(unnamed))}"
    return Document(entries, notes=[note] if unnamed else [], other_data=["the label ids, sources and boxes"])


def _descriptions(source: Source) -> dict[str, str]:
    folder: Path = source.path.parent
    names: dict[str, str] = {}
    for place in (folder, folder / "metadata", folder.parent / "metadata", folder.parent):
        for path in sorted([*place.glob("*class-descriptions*.csv"), *place.glob("classes.csv")]):
            grid = table.read_grid(path, read_bytes(path, MAX_TAG_FILE_BYTES), source.options, _FIT)
            names |= {row[0]: row[1] for row in grid.rows if cell_at(row, 1)}
        if names:
            break
    uses = Counter(names.values())
    return {code: name if uses[name] == 1 else f"{name} ({code})" for code, name in names.items()}


FORMAT = tag_file_format("open-images", parse, file_name="labels.csv", suffixes=(".csv",))
