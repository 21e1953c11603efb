"""What was changed, how many errors are probably left, and what to do next."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tagfix.audit import auditing
from tagfix.audit.result import Audit
from tagfix.audit.spot_check import judged_suggestions, overclaims
from tagfix.keys import holds, tags_of
from tagfix.learning.error_chances import ErrorChances, error_chances, readable
from tagfix.store.current_pairs import LIKELY, current_tag_ids
from tagfix.store.iterations import StoredIteration
from tagfix.store.log import Answer
from tagfix.store.state import State
from tagfix.store.store import Store
from tagfix.wording import counted, roughly

ROUND = 100
"""Verdicts: about ten minutes of a reviewer's time."""
SURE = 0.9
WORTHWHILE_FIXES = 25
"""In a round. With fewer, a reviewer mostly confirms what is there."""
LEAST_ANSWERS = 100
"""An audit with fewer is too vague to back anything."""
NEGLIGIBLE_CHANGES = 0.1
"""As a share of the audit's interval."""


class Decided(NamedTuple):
    added: int
    removed: int
    kept: int
    """Verdicts that left a pair as it was given."""

    def __str__(self) -> str:
        return f"{self.added:,} added, {self.removed:,} removed, {self.kept:,} left as given"


@dataclass(frozen=True, kw_only=True)
class Status:
    seen: Decided
    """What people decided by eye."""
    unseen: Decided
    """What was accepted in bulk, or followed from a rule or a twin."""
    expected_missing: float
    """Among the pairs without a verdict, in the model's opinion. NaN before the first iteration."""
    expected_wrong: float
    expected_mistakes: float
    """Among the unseen decisions."""
    check: str
    """Whether an audit bears `errors_left` out: unchecked, backed or contradicted."""
    remarks: tuple[str, ...]
    """What the check found, and what `errors_left` leaves out, a sentence each."""
    audit: Audit | None
    """The latest of the whole collection that has answers, or else the latest."""
    next_step: str
    """learn, teach, review, accept, audit or stop."""
    reason: str
    fixes_per_100: float
    """How many errors the next 100 verdicts would fix, the likeliest first."""

    @property
    def errors_left(self) -> float:
        return self.expected_missing + self.expected_wrong + self.expected_mistakes

    @property
    def headline(self) -> str:
        """The errors left in a few words, which never read as "clean" without an audit."""
        unknown = math.isnan(self.errors_left)
        if self.audit and not self.audit.outdated and (unknown or self.check == "contradicted"):
            found = self.audit.errors_left
            if not math.isnan(found.estimate):
                return f"{roughly(found.low):,} to {counted(roughly(found.high), 'error')} left, by the audit"
        if unknown:
            return "No estimate of the errors left"
        count = counted(roughly(self.errors_left), "error")
        if self.audit and self.check == "backed":
            found = self.audit.errors_left
            return f"About {count} left (by the audit, {roughly(found.low):,} to {roughly(found.high):,})"
        return f"The model can see about {count} ({self.check})"

    @property
    def breakdown(self) -> str:
        """What `errors_left` is made of, in words. Empty without an estimate."""
        if math.isnan(self.errors_left):
            return ""
        missing, wrong = roughly(self.expected_missing), roughly(self.expected_wrong)
        return (
            f"The model expects {missing:,} missing and {counted(wrong, 'wrong tag')} without a verdict, "
            f"and {counted(roughly(self.expected_mistakes), 'mistake')} among the unseen decisions."
        )

    @property
    def outlook(self) -> str:
        """`fixes_per_100` in words. Empty without an estimate."""
        if math.isnan(self.errors_left):
            return ""
        fixes = counted(roughly(self.fixes_per_100), "error")
        return f"By the model, the next {ROUND} verdicts would fix about {fixes}."

    def __str__(self) -> str:
        lines = [f"Changed by eye: {self.seen}.", f"Changed unseen: {self.unseen}.", f"{self.headline}."]
        lines += [self.breakdown, *self.remarks, str(self.audit or "")]
        return "\n".join(filter(None, [*lines, f"Next: {self.next_step}. {self.reason}", self.outlook]))


class Check(NamedTuple):
    outcome: str
    remark: str
    finds_more: bool = False


def project_status(store: Store) -> Status:
    state, iteration = store.state, readable(store.iterations.get())
    audits = [each for each in auditing.list_audits(store, state) if each.tag is None]
    model = error_chances(state, iteration)
    open_errors = np.bincount(model.tagged[~model.decided], model.chances[~model.decided], 2)
    missing, wrong = (open_errors + model.remainder.sum(axis=0)).tolist() if iteration else (math.nan,) * 2
    mistakes = float(np.nansum(model.chances[model.decided]))
    audit = next((each for each in reversed(audits) if each.answered), audits[-1] if audits else None)
    check = _check(missing + wrong + mistakes, audit)
    askable = model.chances[~model.decided & (state.answers(model.keys) != Answer.UNSURE)]
    fixes = float(-np.sort(-askable)[:ROUND].sum() * _agreement(state)) + 0.0
    step, reason = _next_step(state, iteration, askable, fixes, audits[-1] if audits else None, check)
    return Status(
        seen=decided(state, state.decided["seen"]),
        unseen=decided(state, ~state.decided["seen"]),
        expected_missing=missing,
        expected_wrong=wrong,
        expected_mistakes=mistakes,
        check=check.outcome,
        remarks=(check.remark, *_blind_spots(state, iteration, model)),
        audit=audit,
        next_step=step,
        reason=reason,
        fixes_per_100=fixes,
    )


def decided(state: State, chosen: np.ndarray) -> Decided:
    """`chosen` is a mask over `State.decided`."""
    verdicts = state.decided[chosen]
    added, removed = (int(holds(keys, verdicts["key"]).sum()) for keys in (state.added, state.removed))
    return Decided(added, removed, len(verdicts) - added - removed)


def _check(expected: float, audit: Audit | None) -> Check:
    alone = "This is the model's opinion, and it cannot see errors that the given tags make consistently."
    if math.isnan(expected):
        alone = "Nothing has been learned, so the model has no estimate."
    if audit is None or math.isnan(audit.missing.estimate + audit.wrong.estimate):
        return Check("unchecked", f"{alone} Only an audit can tell how clean the tags are.")
    if math.isnan(expected):
        return Check("unchecked", alone)
    found = audit.errors_left
    low, high = found.low, found.high
    changes, span = audit.later_changes, f"{roughly(low):,} to {counted(roughly(high), 'error')}"
    since = f", with {counted(changes, 'change')} since" if changes else ""
    if not low - changes <= round(expected) <= high + changes:
        return Check("contradicted", f"The audit found {span}{since}. Go by the audit.", expected < low)
    if changes > NEGLIGIBLE_CHANGES * (high - low):
        return Check(
            "unchecked", f"{alone} The last audit is outdated by {counted(changes, 'later change')}."
        )
    if audit.answered - audit.unsure < LEAST_ANSWERS and low < high:
        return Check("unchecked", f"{alone} The audit has too few answers to back it: it allows {span}.")
    return Check("backed", f"The audit agrees: it found {span}{since}.")


def _blind_spots(state: State, iteration: StoredIteration | None, model: ErrorChances) -> list[str]:
    remarks = []
    if iteration:
        learned = current_tag_ids(iteration, state.given)[iteration.figures["learned"]]
        if len(others := np.setdiff1d(state.vocabulary, learned)):
            share = np.isin(tags_of(state.wanted), others).sum()
            remarks.append(
                f"The estimate leaves out {counted(len(others), 'tag')} that the model has not learned, "
                f"in use {counted(share, 'time')}."
            )
        if new := len(
            np.setdiff1d(np.flatnonzero(state.catalog.images.listed & ~state.excluded), iteration.image_ids)
        ):
            remarks.append(f"It leaves out {counted(new, 'image')} that the model has not looked at.")
    if unrated := int(np.isnan(model.chances).sum()):
        remarks.append(
            f"It leaves out {counted(unrated, 'unseen decision')} that the model had no chance for."
        )
    return remarks


def _agreement(state: State) -> float:
    """How many of the claimed fixes came true in the last rounds, if clearly fewer did."""
    judged = judged_suggestions(state)
    judged = judged[np.argsort(judged["position"])[-2 * ROUND :]]
    agreed = ((judged["answer"] == Answer.YES) != judged["given"]).sum()
    return float(agreed / judged["probability"].sum()) if overclaims(judged) else 1.0


def _next_step(
    state: State,
    iteration: StoredIteration | None,
    chances: np.ndarray,
    fixes: float,
    audit: Audit | None,
    check: Check,
) -> tuple[str, str]:
    seen = state.decided[state.decided["seen"]]
    sure, likely = chances[chances >= SURE], int((chances >= LIKELY).sum())
    if audit and audit.remaining and not audit.outdated:
        return "audit", f"Finish the audit, which has {counted(audit.remaining, 'question')} to go."
    if iteration is None:
        return "learn", "Learn first, to get suggestions."
    unlearned = int((seen["position"] > iteration.position).sum())
    if unlearned >= ROUND and (check.outcome != "backed" or fixes >= WORTHWHILE_FIXES):
        return "learn", f"The model has not yet learned from {counted(unlearned, 'verdict')}."
    if len(sure) > 2 * ROUND and _agreement(state) == 1:
        return "accept", (
            f"{len(sure):,} suggestions are {SURE:.0%} likely or more, with about "
            f"{counted(roughly((1 - sure).sum()), 'mistake')} expected. Spot-check and accept them."
        )
    if likely and fixes >= min(WORTHWHILE_FIXES, likely * LIKELY):
        return "review", f"Review the {counted(likely, 'open suggestion')}, the likeliest first."
    if check.finds_more:
        return "teach", "The audit found errors that the model does not see. Your answers can teach it those."
    if likely:
        return (
            "teach",
            "Reviewers have rejected most of the latest suggestions. Teach the model, and learn again.",
        )
    if check.outcome == "unchecked":
        return (
            "audit",
            "No suggestion is open, which does not mean that the tags are clean. An audit measures that.",
        )
    if fixes >= WORTHWHILE_FIXES:
        return (
            "teach",
            "You can hand the collection over, but the doubtful pairs still hold many errors.",
        )
    return (
        "stop",
        "More verdicts would fix little. Export, and hand over the report with the audit's figures.",
    )
