"""Reads the tables of verdicts that reviewers and scripts write."""

import hashlib
import re
import unicodedata
from collections.abc import Container, Sequence
from pathlib import Path

from tagfix.errors import TagfixError
from tagfix.formats import read_table
from tagfix.review.verdicts import Line, Review, Verdict, record
from tagfix.spreadsheet import unguarded
from tagfix.store.state import State
from tagfix.store.store import Store

OTHER_ANSWERS = {
    "y": "yes",
    "true": "yes",
    "1": "yes",
    "n": "no",
    "false": "no",
    "0": "no",
    "retracted": "retract",
}


def record_files(store: Store, paths: Sequence[Path], encoding: str | None, settle: bool) -> Review:
    verdicts, lines = _read_verdicts(store.state, paths, encoding, settle)
    label = f"{len(verdicts):,} verdicts from {', '.join(path.name for path in paths)}"
    return record(store, verdicts, lines, label)


def _read_verdicts(
    state: State, paths: Sequence[Path], encoding: str | None, settle: bool
) -> tuple[list[Verdict], list[Line]]:
    """The verdicts, and where each was read."""
    verdicts, lines = [], []
    # A table's cells lose their outer spaces, and macOS may spell accents in another way.
    spellings = {_plain(name): name for name in state.tags.names}
    for path in paths:
        rows = _rows(path, encoding)
        hashes = _hash(str(path.absolute())), _hash([cells for _, cells in rows])
        for line, cells in rows:
            lines.append(Line(f"{path}, line {line}", *hashes))
            settles = cells.get("settles", "").lower()
            answer, tag = cells["present"].lower(), _name(cells["tag"], state.tags.ids)
            verdicts.append(
                Verdict(
                    _name(cells["image"], state.catalog.images.ids),
                    tag if tag in state.tags.ids else spellings.get(_plain(tag), tag),
                    OTHER_ANSWERS.get(answer, answer),
                    cells.get("source", "").lower() or "seen",
                    unguarded(cells.get("reviewer", "")),
                    cells.get("time", ""),
                    cells.get("origin", "").lower(),
                    _look(cells.get("look", ""), lines[-1]),
                    settle or OTHER_ANSWERS.get(settles, settles) == "yes",
                )
            )
    return verdicts, lines


def _hash(value: object) -> int:
    return int.from_bytes(hashlib.sha256(ascii(value).encode()).digest()[:8], signed=True)


def _look(cell: str, line: Line) -> int:
    # pandas writes whole numbers as 1.0 in a column with gaps.
    if not re.fullmatch(r"([1-9][0-9]{0,2}(\.0+)?)?", cell):
        raise TagfixError(f"{line.name}: {cell!r} is no look, such as 1 or 2 (no verdict was recorded)")
    return int(float(cell or 0))


def _rows(path: Path, encoding: str | None) -> list[tuple[int, dict[str, str]]]:
    try:
        return read_table(path, ("image", "tag", "present"), encoding)
    except TagfixError as error:
        flag = "--verdict-encoding (--encoding is for the collection)"
        raise TagfixError(str(error).replace("--encoding", flag)) from error


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip()


def _name(cell: str, known: Container[str]) -> str:
    """An apostrophe is a spreadsheet's guard, unless only the name that has it is known."""
    return cell if cell in known and unguarded(cell) not in known else unguarded(cell)
