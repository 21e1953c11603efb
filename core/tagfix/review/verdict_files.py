"""Reads the tables of verdicts that reviewers and scripts write."""

import unicodedata
from collections.abc import Container, Sequence
from pathlib import Path

from tagfix.errors import TagfixError
from tagfix.formats import read_table
from tagfix.project.state import State
from tagfix.review.verdicts import Verdict
from tagfix.spreadsheet import unguarded

OTHER_ANSWERS = {
    "y": "yes",
    "true": "yes",
    "1": "yes",
    "n": "no",
    "false": "no",
    "0": "no",
    "retracted": "retract",
}


def read_verdicts(
    state: State, paths: Sequence[Path], encoding: str | None
) -> tuple[list[Verdict], list[str]]:
    """The verdicts, and the file and line of each."""
    verdicts, lines = [], []
    # A table's cells lose their outer spaces, and macOS may spell accents in another way.
    spellings = {_plain(name): name for name in state.tags.names}
    for path in paths:
        for line, cells in _rows(path, encoding):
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
                )
            )
            lines.append(f"{path}, line {line}")
    return verdicts, lines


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
