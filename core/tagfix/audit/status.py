"""What was changed, how many errors are probably left, and what to do next."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tagfix import notebook
from tagfix.audit import auditing
from tagfix.audit.errors_left import ErrorsLeft, count_errors_left, is_overtaken
from tagfix.audit.next_step import ROUND, NextStep, agreement, next_step
from tagfix.audit.population import audited_images
from tagfix.audit.result import Audit
from tagfix.editing.blind_spots import blind_spots
from tagfix.keys import holds, tags_of
from tagfix.learning.error_chances import error_chances, readable
from tagfix.review.suggestions import Suggestions, select
from tagfix.store.current_pairs import LIKELY, current_tag_ids
from tagfix.store.iterations import StoredIteration
from tagfix.store.log import Answer
from tagfix.store.state import State
from tagfix.store.store import Store
from tagfix.wording import counted, roughly

QUICK_AUDIT = 100
"""Questions: enough for a first range of the errors left."""
SHOWN = 6


class Decided(NamedTuple):
    added: int
    removed: int
    kept: int
    """Verdicts that left a pair as it was given."""

    def __str__(self) -> str:
        return f"{self.added:,} added, {self.removed:,} removed, {self.kept:,} left as given"


@dataclass(frozen=True, kw_only=True)
class Status:
    """What was changed, how many errors are left, and what to do next."""

    seen: Decided
    """What people decided by eye."""
    unseen: Decided
    """What was accepted in bulk, or followed from a rule or a twin."""
    disputed: int
    """The pairs on which reviewers differ, and which nobody has settled."""
    errors: ErrorsLeft | None
    """In the tags as they stand. None unless randomly drawn answers back a count."""
    found: str
    """What the model suggests, in words."""
    check: str
    """Whether an audit bears the model's opinion out: unchecked, backed or contradicted."""
    remarks: tuple[str, ...]
    """What the count rests on or what would give one, what the model leaves out, and what is disputed."""
    audit: Audit | None
    """The latest of the whole collection that has answers, or else the latest."""
    advice: NextStep
    fixes_per_100: float
    """How many errors the next 100 verdicts would fix, the likeliest first."""
    likeliest: Suggestions = field(compare=False, repr=False)
    """The first few open suggestions."""

    @property
    def next_step(self) -> str:
        return self.advice.step

    @property
    def reason(self) -> str:
        return self.advice.reason

    @property
    def errors_left(self) -> float | None:
        return self.errors.estimate if self.errors else None

    @property
    def errors_low(self) -> float | None:
        """With `errors_high`, the 95% interval of `errors_left`."""
        return self.errors.low if self.errors else None

    @property
    def errors_high(self) -> float | None:
        return self.errors.high if self.errors else None

    @property
    def headline(self) -> str:
        return f"{self.errors} left" if self.errors else "The errors left have not been counted"

    @property
    def outlook(self) -> str:
        """`fixes_per_100` in words. Empty before anything is learned."""
        fixes = counted(roughly(self.fixes_per_100), "error")
        return self.found and f"By the model, the next {ROUND} verdicts would fix about {fixes}."

    def __str__(self) -> str:
        lines = [f"Changed by eye: {self.seen}.", f"Changed unseen: {self.unseen}.", self.found]
        lines += [f"{self.headline}.", *self.remarks, str(self.audit or "")]
        return "\n".join(filter(None, [*lines, f"Next: {self.next_step}. {self.reason}", self.outlook]))

    def _repr_html_(self) -> str:
        return notebook.status_html(self)


class Check(NamedTuple):
    outcome: str
    finds_more: bool
    """Whether random answers show more errors than the model expects."""


def project_status(store: Store) -> Status:
    """The status as of the last iteration and the verdicts so far."""
    state, iteration = store.state, readable(store.iterations.get())
    audits = [each for each in auditing.list_audits(store, state) if not each.scope]
    audit = next((each for each in reversed(audits) if each.answered), audits[-1] if audits else None)
    model, errors = error_chances(state, iteration), count_errors_left(store).get(None)
    check = _check(state, float(np.nansum(model.chances) + model.remainder.sum()), errors, audit)
    is_open = ~model.decided & (state.answers(model.keys) != Answer.UNSURE)
    askable = model.chances[is_open]
    fixes = float(-np.sort(-askable)[:ROUND].sum() * agreement(state)) + 0.0
    latest, checked = audits[-1] if audits else None, check.outcome != "unchecked"
    return Status(
        seen=decided(state, state.decided["seen"]),
        unseen=decided(state, ~state.decided["seen"]),
        disputed=len(state.disputed),
        errors=errors,
        found=_found(model.tagged[is_open][askable >= LIKELY]) if iteration else "",
        check=check.outcome,
        remarks=(
            _grounds(errors, audit),
            *list(blind_spots(state, iteration).values())[:SHOWN],
            *_not_learned(state, iteration),
            *_disputes(state),
        ),
        audit=audit,
        advice=next_step(state, iteration, latest, checked, check.finds_more),
        fixes_per_100=fixes,
        likeliest=Suggestions(
            state, select(store, state, iteration, {"limit": SHOWN}), iteration, store.root
        ),
    )


def decided(state: State, chosen: np.ndarray) -> Decided:
    """`chosen` is a mask over `State.decided`."""
    verdicts = state.decided[chosen]
    added, removed = (int(holds(keys, verdicts["key"]).sum()) for keys in (state.added, state.removed))
    return Decided(added, removed, len(verdicts) - added - removed)


def _check(state: State, expected: float, errors: ErrorsLeft | None, audit: Audit | None) -> Check:
    """`expected` is the model's own count of the errors. It steers the advice, and is never shown."""
    finds_more = errors is not None and expected < errors.low
    has_audit = audit and audit.answered >= min(QUICK_AUDIT, len(audit.questions))
    if errors is None or not audit or not has_audit or is_overtaken(audit, state):
        return Check("unchecked", finds_more)
    return Check("backed" if errors.low <= round(expected) <= errors.high else "contradicted", finds_more)


def _found(removals: np.ndarray) -> str:
    """From whether each open suggestion is a removal."""
    additions = counted((~removals).sum(), "addition")
    return (
        f"The model suggests {additions} and {counted(removals.sum(), 'removal')}. "
        "It cannot see errors that the given tags make consistently."
    )


def _grounds(errors: ErrorsLeft | None, audit: Audit | None) -> str:
    if errors:
        return (
            f"That is a 95% interval, from {counted(errors.answers, 'answer')} to randomly drawn questions, "
            "less what has been fixed since. More answers in an audit narrow it."
        )
    if audit and audit.remaining and not audit.outdated:
        return f"Only randomly drawn questions can tell. Go on with audit {audit.number}."
    return f"Only randomly drawn questions can tell. An audit of {QUICK_AUDIT} questions gives a first range."


def _not_learned(state: State, iteration: StoredIteration | None) -> list[str]:
    if iteration is None:
        return []
    remarks = []
    learned = current_tag_ids(iteration, state.given)[iteration.figures["learned"]]
    if len(others := np.setdiff1d(state.vocabulary, learned)):
        uses = np.isin(tags_of(state.wanted), others).sum()
        remarks.append(
            f"The model has not learned {counted(len(others), 'tag')}, in use {counted(uses, 'time')}."
        )
    if new := int(np.isin(audited_images(state), iteration.image_ids, invert=True).sum()):
        remarks.append(f"The model has not looked at {counted(new, 'image')}.")
    return remarks


def _disputes(state: State) -> list[str]:
    if not (count := len(state.disputed)):
        return []
    ties = (state.disputed["answer"] == Answer.UNSURE).sum()
    return [f"{counted(count, 'disputed pair')} to settle, of which {ties:,} tied: reviewers differ."]
