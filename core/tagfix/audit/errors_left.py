"""How many errors the tags hold today. Only randomly drawn answers count them, never the model."""

import math
from dataclasses import dataclass

import numpy as np

from tagfix.audit.estimate import Interval, error_count
from tagfix.audit.result import Audit
from tagfix.keys import holds
from tagfix.store.log import Origin
from tagfix.store.state import State
from tagfix.store.store import Store
from tagfix.wording import counted, roughly

LEAST_ANSWERS = 30
NEGLIGIBLE_SHARE = 0.1
"""A count lasts until the changes that nobody saw are more than this share of it."""


@dataclass(frozen=True)
class ErrorsLeft(Interval):
    """How many errors the tags still hold, with an interval."""

    answers: int
    """How many randomly drawn ones it rests on."""

    def __str__(self) -> str:
        low, high = roughly(self.low), roughly(self.high)
        return f"{low:,} to {counted(high, 'error')}" if low < high else counted(high, "error")


def count_errors_left(store: Store) -> dict[str | None, ErrorsLeft]:
    """By tag, and under None for the collection. Of several samples, the largest counts, or the latest."""
    state = store.state
    counts: dict[str | None, ErrorsLeft] = {}
    samples = [each for each in (store.audits.running_sample, *store.audits.all) if each and not each.where]
    audits = sorted((Audit(each, state) for each in samples), key=_sure_answers)
    for audit in reversed(audits):
        if audit.tag not in counts and (count := _today(audit, state)):
            counts[audit.tag] = count
    return counts


def is_overtaken(audit: Audit, state: State) -> bool:
    """Whether too much has changed unseen for it to say how many errors there are today."""
    errors = np.nan_to_num(error_count(audit.tally).estimate)
    return bool(_changes(audit, state)[1] > max(NEGLIGIBLE_SHARE * errors, 1))


def _today(audit: Audit, state: State) -> ErrorsLeft | None:
    """The errors at the draw, less those that people have fixed since. Other changes may go either way."""
    tally, answers = audit.tally, _sure_answers(audit)
    if answers < min(LEAST_ANSWERS, tally.sizes.sum()) or is_overtaken(audit, state):
        return None
    then, (fixed, unseen) = error_count(tally), _changes(audit, state)
    # A slip makes an error where it was counted as a fix.
    seen = state.decided["seen"] & (state.decided["position"] > audit.position)
    slipped = min(fixed, math.floor(tally.slips.high * seen.sum()))
    low, high = max(then.low - fixed - unseen, 0), then.high - fixed + unseen + 2 * slipped
    if high < 0:  # More were fixed than the sample allowed for, so it was an unlucky one.
        return None
    return ErrorsLeft(min(max(then.estimate - fixed, low), high), low, high, answers)


def _sure_answers(audit: Audit) -> int:
    return int(audit.tally.errors.sum() + audit.tally.right.sum())


def _changes(audit: Audit, state: State) -> tuple[int, int]:
    """How many pairs people have changed by eye, with what followed from that, and how many others."""
    decided, changes = state.decided, audit.changes
    follows = np.isin(decided["origin"], (Origin.RULE, Origin.TWIN))
    by_eye = decided["seen"] | (follows & np.isin(decided["batch"], decided["batch"][decided["seen"]]))
    fixed = int(holds(decided["key"][by_eye], changes.pairs).sum())
    return fixed, len(changes.pairs) - fixed + changes.unmeasured
