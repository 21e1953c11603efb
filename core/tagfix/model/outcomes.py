"""What every method does to put an outcome together."""

from dataclasses import fields
from typing import TypeVar

import numpy as np

from tagfix.keys import take_rows
from tagfix.model.contract import Outcome, Pairs, TagFigures, Verdicts

Table = TypeVar("Table", Pairs, TagFigures)


def in_mode(presence: np.ndarray, given: np.ndarray, mode: str) -> np.ndarray:
    """The chances, with the changes that the mode rules out left as given."""
    return presence if mode == "both" else np.where(given == (mode == "missing"), given, presence)


def take(table: Table, places: np.ndarray | slice) -> Table:
    return type(table)(*take_rows((getattr(table, field.name) for field in fields(table)), places))


def join(tables: list[Table]) -> Table:
    columns = ([getattr(table, field.name) for table in tables] for field in fields(tables[0]))
    return type(tables[0])(*map(np.concatenate, columns))


def no_pairs(views: int) -> Pairs:
    return Pairs(
        np.zeros(0, np.int32),
        np.zeros(0, np.int32),
        np.zeros(0, np.float32),
        np.zeros((0, views), np.float32),
    )


def decided(pairs: Pairs, verdicts: Verdicts, among: np.ndarray | slice = np.s_[:]) -> Pairs:
    """The pairs with these verdicts applied, which make a chance 0 or 1."""
    unknown = np.full((len(verdicts.rows[among]), pairs.view_presence.shape[1]), np.nan, np.float32)
    pinned = Pairs(
        verdicts.rows[among], verdicts.columns[among], verdicts.present[among].astype(np.float32), unknown
    )
    return join([take(pairs, ~np.isin(pairs.keys, pinned.keys)), pinned])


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
