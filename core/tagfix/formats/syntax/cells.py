"""A column whose cells hold lists of tags: how it writes them, and writing more in the same way."""

import ast
import json
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tagfix.errors import ChoiceNeeded, TagfixError
from tagfix.formats.common.edits import Edit
from tagfix.formats.syntax.separators import find_gap, find_separator
from tagfix.formats.syntax.tag_lists import (
    WHOLE,
    Token,
    edit_tokens,
    marks_of,
    separator_named,
    split_tags,
    split_tokens,
    usual_gap,
)

_LITERAL = r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|-?\d++)"""
_LITERAL_LIST = re.compile(rf"[\[({{]\s*+(?:{_LITERAL}\s*+,?\s*+)*+[\])}}]|set\(\)")


def is_literal(cell: str) -> bool:
    """Whether a cell holds a JSON or NumPy list, or a Python list, tuple or set."""
    return _LITERAL_LIST.fullmatch(cell) is not None


def _literal_tokens(cell: str) -> list[Token]:
    return [Token(*found.span(), _unquoted(found.group())) for found in re.finditer(_LITERAL, cell)]


def _unquoted(literal: str) -> str | None:
    if literal[0] not in "\"'":
        return literal
    tag = literal[1:-1]
    if "\\" in tag:
        try:
            with warnings.catch_warnings(action="ignore"):
                tag = json.loads(literal) if literal[0] == '"' else ast.literal_eval(literal)
        except (ValueError, SyntaxError):
            pass  # a backslash that escapes nothing, as in "photo \(medium\)", is part of the tag
    return tag if tag.strip() else None


class CellStyle(NamedTuple):
    """How a column writes its lists."""

    separator: str
    gap: str = ", "
    quote: str = ""
    """The quotation mark, if the column holds JSON or Python lists."""

    brackets: str = ""
    """What encloses each list, if its tags are bare, as in `[dog, cat]`."""

    def tags(self, cell: str) -> tuple[str, ...]:
        if self.quote and is_literal(cell):
            return tuple(token.tag for token in _literal_tokens(cell) if token.tag)
        return split_tags(cell[1:-1] if self.brackets else cell, self.separator)

    def edited(self, cell: str, edit: Edit) -> str:
        if self.quote and (is_literal(cell) or not cell):
            return self._edited_literal({"": "[]", "set()": "{}"}.get(cell, cell), edit)
        cell = cell[1:-1] if self.brackets else cell
        tokens = split_tokens(cell, self.separator)
        inner = edit_tokens(cell, tokens, edit, str, usual_gap(cell, tokens, self.gap))
        if tokens and inner:
            inner = cell[: tokens[0].start] + inner + cell[tokens[-1].end :]
        return self.brackets[:1] + inner + self.brackets[1:]

    def _edited_literal(self, cell: str, edit: Edit) -> str:
        tokens = _literal_tokens(cell)
        numeric = bool(tokens) and cell[tokens[0].start] not in "\"'"

        def spell(tag: str) -> str:
            if numeric and is_number(tag):
                return tag
            return repr(tag) if self.quote == "'" else json.dumps(tag, ensure_ascii=False)

        inner = edit_tokens(cell, tokens, edit, spell, usual_gap(cell, tokens, ", "))
        head, tail = (
            (cell[: tokens[0].start], cell[tokens[-1].end :]) if tokens and inner else (cell[0], cell[-1])
        )
        if tail == ")" and len(_literal_tokens(inner)) == 1:  # without a comma it would be no tuple
            tail = ",)"
        return head + inner + tail


def is_number(tag: str) -> bool:
    """Whether a tag can be written as a whole number and read back the same."""
    return re.fullmatch(r"0|-?[1-9][0-9]{0,17}", tag) is not None


def cell_style(path: Path, cells: Iterable[str], chosen: str | None, expect_lists: bool) -> CellStyle:
    """The style of a column. `expect_lists` says that its name is a plural, such as "tags"."""
    distinct = [cell for cell in dict.fromkeys(cells) if cell]
    plain = [cell for cell in distinct if not is_literal(cell)]
    quote = ""
    brackets = next(
        (pair for pair in ("[]", "{}") if plain and all(_is_within(pair, cell) for cell in distinct)), ""
    )
    if brackets and not any(cell[1] in "\"'" for cell in distinct):
        plain, expect_lists = [cell[1:-1] for cell in distinct], False
    else:
        brackets = ""
        if distinct and len(plain) <= len(distinct) / 2:
            quote = next((cell[1] for cell in distinct if is_literal(cell) and cell[1] in "\"'"), '"')
    separator = separator_named(chosen) if chosen else find_separator(path, plain, expect_lists and not quote)
    if separator == WHOLE and not chosen and not any("," in cell for cell in plain):
        separator = ","
    return CellStyle(separator, find_gap(plain, separator), quote, brackets)


def _is_within(brackets: str, cell: str) -> bool:
    return cell[0] + cell[-1] == brackets and cell.count(brackets[0]) == 1


def new_cells(path: Path, lists: Sequence[Sequence[str]]) -> list[str]:
    """Cells for a new column: comma-separated where that reads back the same, else JSON lists."""
    cells = [", ".join(tags) for tags in lists]
    if reads_back(path, cells, lists, expect_lists=True):
        return cells
    return [json.dumps(list(tags), ensure_ascii=False) for tags in lists]


def edit_column(
    path: Path,
    style: CellStyle,
    cells: Sequence[str],
    edits: Mapping[int, Edit],
    chosen: str | None,
    expect_lists: bool,
) -> dict[int, str]:
    """The cells that change. Unless the user chose the separator, the column must go on showing it."""
    new = {index: style.edited(cells[index], edit) for index, edit in edits.items()}
    after = [new.get(index, cell) for index, cell in enumerate(cells)]
    lists = [style.tags(cell) for cell in after]
    if chosen or reads_back(path, after, lists, expect_lists):
        return new
    if style.separator == " ":
        check_spaces_part(path, lists, expect_lists)
        return new
    # Once the last comma is gone, nothing would tell "hot dog" from two tags.
    index = next(index for index in [*new, *range(len(after))] if after[index])
    after[index] = new[index] = after[index] + marks_of(style.separator)[0]
    if not reads_back(path, after, lists, expect_lists):
        raise _unclear(path, style.separator)
    return new


def check_spaces_part(path: Path, lists: Sequence[Sequence[str]], expect_lists: bool) -> None:
    """Refuse edits after which `dog beach` would be taken for one tag, without a question."""
    with suppress(ChoiceNeeded):
        separator = cell_style(path, map(" ".join, lists), None, expect_lists).separator
        if separator != " " and any(len(tags) > 1 for tags in lists):
            raise _unclear(path, " ")


def _unclear(path: Path, separator: str) -> TagfixError:
    return TagfixError(
        f"{path}: with the new tags, it would be unclear that {separator!r} parts them; "
        "say so with --separator, and export again"
    )


def reads_back(path: Path, cells: Sequence[str], lists: Sequence[Sequence[str]], expect_lists: bool) -> bool:
    """Whether the cells give these tags when nobody names the separator."""
    try:
        style = cell_style(path, cells, None, expect_lists)
    except ChoiceNeeded:
        return False
    return all(style.tags(cell.strip()) == tuple(tags) for cell, tags in zip(cells, lists, strict=True))
