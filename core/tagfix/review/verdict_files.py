"""The tables of verdicts that reviewers and scripts exchange."""

import hashlib
import re
import unicodedata
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tagfix.errors import TagfixError
from tagfix.formats import read_table
from tagfix.review.shares import share_owner
from tagfix.review.times import as_iso
from tagfix.review.verdicts import Line, Review, Verdict, record
from tagfix.spreadsheet import spreadsheet_csv, unguarded
from tagfix.store.state import State
from tagfix.store.store import Store
from tagfix.wording import counted

OTHER_ANSWERS = {
    "y": "yes",
    "true": "yes",
    "1": "yes",
    "n": "no",
    "false": "no",
    "0": "no",
    "1.0": "yes",
    "0.0": "no",
    "retracted": "retract",
}


def verdicts_csv(verdicts: Iterable[Verdict]) -> str:
    header = ("image", "tag", "present", "source", "reviewer", "time", "origin", "look")
    rows = ([*(str(getattr(each, name)) for name in header), "yes" * each.settles] for each in verdicts)
    return spreadsheet_csv([(*header, "settles"), *rows])


def record_files(store: Store, paths: Sequence[Path], encoding: str | None, settle: bool) -> Review:
    """Record the verdicts in these tables as one step, all or none."""
    verdicts, lines, notes = [], [], []
    for path in paths:
        table = read_verdicts(store.state, path, ("image", "tag", "present"), encoding)
        for verdict, line in zip(table.verdicts, table.lines, strict=True):
            if verdict.present:
                verdicts.append(replace(verdict, settles=True) if settle else verdict)
                lines.append(line)
        notes += [f"{path.name}: {note}." for note in table.notes]
    label = f"{len(verdicts):,} verdicts from {', '.join(path.name for path in paths)}"
    review = record(store, verdicts, lines, label)
    return replace(review, notes=notes + review.notes)


class VerdictTable(NamedTuple):
    verdicts: list[Verdict]
    """`present` is empty for a question that has no answer yet."""
    lines: list[Line]
    notes: list[str]


def read_verdicts(state: State, path: Path, required: Sequence[str], encoding: str | None) -> VerdictTable:
    rows = _rows(path, required, encoding)
    hashes = _hash(str(path.absolute())), _hash([cells for _, cells in rows])
    lines = [Line(f"{path}, line {line}", *hashes) for line, _ in rows]
    times, on_dates = as_iso([cells.get("time", "") for _, cells in rows])
    images = [_name(cells["image"], state.catalog.images.ids) for _, cells in rows]
    reviewers = [unguarded(cells.get("reviewer", "")) for _, cells in rows]
    owner = "" if all(reviewers) else share_owner(state, path, images)
    # A table's cells lose their outer spaces, and macOS may spell accents in another way.
    spellings = {_plain(name): name for name in state.tags.names}
    verdicts = []
    for (_, cells), line, image, reviewer, time in zip(rows, lines, images, reviewers, times, strict=True):
        tag = _name(cells["tag"], state.tags.ids)
        verdicts.append(
            Verdict(
                image,
                tag if tag in state.tags.ids else spellings.get(_plain(tag), tag),
                _answer(cells.get("present", "")),
                cells.get("source", "").lower() or "seen",
                reviewer or owner,
                time,
                cells.get("origin", "").lower(),
                _look(cells.get("look", ""), line),
                _answer(cells.get("settles", "")) == "yes",
            )
        )
    blank = sum(not verdict.present for verdict in verdicts)
    notes = [
        on_dates,
        owner and f"read as the share of {owner}",
        f"{counted(blank, 'question')} without an answer" if blank else "",
    ]
    return VerdictTable(verdicts, lines, [note for note in notes if note])


def _answer(cell: str) -> str:
    return OTHER_ANSWERS.get(cell.lower(), cell.lower())


def _hash(value: object) -> int:
    return int.from_bytes(hashlib.sha256(ascii(value).encode()).digest()[:8], signed=True)


def _look(cell: str, line: Line) -> int:
    # pandas writes whole numbers as 1.0 in a column with gaps.
    if not re.fullmatch(r"([1-9][0-9]{0,2}(\.0+)?)?", cell):
        raise TagfixError(f"{line.name}: {cell!r} is no look, such as 1 or 2 (no verdict was recorded)")
    return int(float(cell or 0))


def _rows(path: Path, required: Sequence[str], encoding: str | None) -> list[tuple[int, dict[str, str]]]:
    try:
        return read_table(path, required, encoding)
    except TagfixError as error:
        flag = "--verdict-encoding (--encoding is for the collection)"
        raise TagfixError(str(error).replace("--encoding", flag)) from error


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip()


def _name(cell: str, known: Container[str]) -> str:
    """An apostrophe is a spreadsheet's guard, unless only the name that has it is known."""
    return cell if cell in known and unguarded(cell) not in known else unguarded(cell)
