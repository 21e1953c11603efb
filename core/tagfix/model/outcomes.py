"""What every method does to put an outcome together."""

from dataclasses import fields
from typing import TypeVar

import numpy as np

from tagfix.model.contract import Outcome, Pairs, TagFigures

Table = TypeVar("Table", Pairs, TagFigures)


def in_mode(presence: np.ndarray, given: np.ndarray, mode: str) -> np.ndarray:
    """The chances, with the changes that the mode rules out left as given."""
    return presence if mode == "both" else np.where(given == (mode == "missing"), given, presence)


def take(table: Table, places: np.ndarray) -> Table:
    return type(table)(*(getattr(table, field.name)[places] for field in fields(table)))


def join(tables: list[Table]) -> Table:
    columns = ([getattr(table, field.name) for table in tables] for field in fields(tables[0]))
    return type(tables[0])(*map(np.concatenate, columns))


def splice(
    columns: np.ndarray, pairs: list[Pairs], figures: list[TagFigures], previous: Outcome | None
) -> tuple[Pairs, TagFigures]:
    """Join the results for `columns`, and those of `previous` for the other tags."""
    if previous is not None:
        others = np.setdiff1d(np.arange(len(previous.figures.learned)), columns)
        pairs = [*pairs, take(previous.pairs, np.isin(previous.pairs.columns, others))]
        figures = [*figures, take(previous.figures, others)]
        columns = np.concatenate([columns, others])
    return join(pairs), take(join(figures), np.argsort(columns))
