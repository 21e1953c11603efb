"""What is taken for granted about a collection. It is shown, and the user can overrule it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse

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
STORED_AS = "assumptions"
LEAST_VERDICTS = 3
"""Reviewers slip too, so fewer overturn nothing."""
SECOND_TAG_SHARE = 0.01
"""Where at most this share of the tagged images has a second tag, the tags are classes."""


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


@dataclass(frozen=True)
class Belief:
    """An assumption, and how far the model goes by it."""

    assumption: Assumption
    strength: float
    """From 0 to 1. Verdicts wear it down gradually, so that no single one switches the model."""


def weigh(
    name: str,
    overrides: Mapping[str, bool],
    guess: bool,
    reason: str,
    against: float = 0,
    objection: str = "",
) -> Belief:
    """The user's word comes first. `against` measures the verdicts' objection: at 1 it halves the guess."""
    if name in overrides:
        return Belief(Assumption(name, overrides[name], "user", "you set it"), float(overrides[name]))
    strength = guess / (1 + against**2)
    if guess and against >= 1:
        return Belief(Assumption(name, False, "verdicts", objection), strength)
    return Belief(Assumption(name, bool(guess), "collection", reason), strength)


def of_classes(given: sparse.csr_array, votes: sparse.csr_array, overrides: Mapping[str, bool]) -> Belief:
    """Both are (images, tags). `votes` is +1 or −1 where a verdict that somebody saw says yes or no."""
    counts = np.diff(given.indptr)
    tagged, several = np.sum(counts > 0), np.sum(counts > 1)
    guess = len(np.unique(given.indices)) > 1 and several <= SECOND_TAG_SHARE * tagged
    # A yes beside an unreviewed class may be half of a replacement, so two confirmed tags count for more.
    confirmed, checked = (votes > 0).sum(axis=1) > 1, np.diff(votes.indptr) > 1
    removed = (votes < 0).multiply(given).sum(axis=1) > 0
    kept_both = (((votes > 0) > (given > 0)).sum(axis=1) > 0) & ~removed & (counts > 0)
    against = max(
        confirmed.sum() / max(LEAST_VERDICTS, checked.sum() / 10),
        kept_both.sum() / max(4 * LEAST_VERDICTS, 10 * removed.sum()),
    )
    reason = f"{several:,} of the {tagged:,} tagged images have more than one tag"
    reason = reason if tagged else "no image has a tag yet"
    objection = f"verdicts gave {np.sum(confirmed | kept_both):,} images several tags"
    return weigh("classes", overrides, guess, reason, against, objection)


def of_twins(twins: Groups, votes: sparse.csr_array, overrides: Mapping[str, bool]) -> Belief:
    in_groups = twins.summing(np.ones(len(twins.ids)))
    yes, no = in_groups @ (votes > 0), in_groups @ (votes < 0)
    compared, differing = (yes + no > 1).nnz, yes.multiply(no).count_nonzero()
    count = len(twins.grouped)
    reason = f"{count:,} images closely resemble another" if count else "no image closely resembles another"
    objection = f"near copies got different verdicts {differing:,} times out of {compared:,}"
    return weigh(
        "twins", overrides, count > 0, reason, differing / max(LEAST_VERDICTS, compared / 2), objection
    )


def as_arrays(assumptions: Iterable[Assumption]) -> dict[str, np.ndarray]:
    """For `Model.shared`."""
    rows = [[each.name, str(each.holds), each.source, each.reason] for each in assumptions]
    return {STORED_AS: np.array(rows, str)}


def from_rows(rows: Iterable[list[str]]) -> list[Assumption]:
    return [Assumption(name, holds == "True", source, reason) for name, holds, source, reason in rows]
