"""What a method took for granted about a collection. It says so, and the user can overrule it."""

from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass

import numpy as np

from tagfix.model.contract import Verdicts
from tagfix.model.features.groups import Groups

STATEMENTS = {
    "classes": ("Each image has one tag at most", "An image can have several tags"),
    "selective": ("The tagger gave only the obvious tags", "The tagger meant to give every tag that fits"),
    "unlooked": (
        "Most untagged images were never looked at",
        "Untagged images were looked at like the others",
    ),
    "twins": ("Near copies show the same things, and are scored as one", "Each image is scored by itself"),
}
"""By name: what it means if the assumption holds, and if it does not."""
LEAST_VERDICTS = 3
"""Reviewers slip too, so fewer overturn nothing."""
STORED_AS = "assumptions"


@dataclass(frozen=True)
class Assumption:
    name: str
    """`classes`, `selective`, `unlooked` or `twins`."""
    holds: bool
    source: str
    """What settled it: the `collection`, the `verdicts` or the `user`."""
    reason: str

    @property
    def statement(self) -> str:
        return STATEMENTS[self.name][not self.holds]


def settle(
    name: str, overrides: Mapping[str, bool], guess: bool, reason: str, objection: str | None = None
) -> Assumption:
    """The user's word comes first, then the verdicts' objection to the guess, then the guess."""
    if name in overrides:
        return Assumption(name, overrides[name], "user", "you set it")
    if objection:
        return Assumption(name, not guess, "verdicts", objection)
    return Assumption(name, bool(guess), "collection", reason)


def of_twins(twins: Groups, verdicts: Verdicts, overrides: Mapping[str, bool]) -> Assumption:
    rows, columns, present = (
        part[verdicts.seen] for part in (verdicts.rows, verdicts.columns, verdicts.present)
    )
    questions = np.unique(columns.astype(np.int64) * len(twins.ids) + twins.ids[rows], return_inverse=True)[1]
    answers, yes = np.bincount(questions), np.bincount(questions, present)
    compared, differing = np.sum(answers > 1), np.sum((yes > 0) & (yes < answers))
    objection = None
    if differing >= max(LEAST_VERDICTS, compared / 2):
        objection = f"near copies got different verdicts {differing:,} times out of {compared:,}"
    count = len(twins.grouped)
    reason = f"{count:,} images closely resemble another" if count else "no image closely resembles another"
    return settle("twins", overrides, count > 0, reason, objection)


def as_arrays(assumptions: Iterable[Assumption]) -> dict[str, np.ndarray]:
    """For `Model.shared`."""
    return {STORED_AS: np.array([list(map(str, astuple(each))) for each in assumptions], str)}


def from_rows(rows: Iterable[list[str]]) -> list[Assumption]:
    return [Assumption(name, holds == "True", source, reason) for name, holds, source, reason in rows]
