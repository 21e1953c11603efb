"""The best next step: the one that is expected to fix the most errors for each look, learning included."""

import math
from typing import NamedTuple

import numpy as np

from tagfix.audit.result import Audit
from tagfix.audit.spot_check import judged_suggestions, overclaims
from tagfix.checklist.rows import LEAST_CANDIDATES, checkable_tags, finished_images
from tagfix.keys import images_of, tags_of
from tagfix.review.open_pairs import open_pairs
from tagfix.store.current_pairs import LIKELY, current_tag_ids
from tagfix.store.iterations import StoredIteration
from tagfix.store.log import Answer
from tagfix.store.state import State
from tagfix.store.stored_pairs import StoredPairs
from tagfix.wording import counted, roughly

ROUND = 100
"""Verdicts: about ten minutes of a reviewer's time."""
ROUND_OF_IMAGES = 20
CHECKLIST_LOOKS = 2
"""Finishing an image takes about as long as so many single questions."""
SPOT_CHECK_LOOKS = 20
SURE = 0.9
WORTHWHILE = 0.25
"""Fixes for each look. With fewer, a reviewer mostly confirms what is there."""
LEARNING_RATE = 0.3
"""The errors that the model does not suspect fall like the number of looks to the power of minus this."""


class NextStep(NamedTuple):
    step: str
    """propose, learn, finish, teach, review, accept, disputes, audit or stop."""
    reason: str
    fixes_per_look: float = math.nan
    """What the step was chosen by. NaN for a step that fixes nothing itself."""


def next_step(
    state: State, iteration: StoredIteration | None, audit: Audit | None, checked: bool, finds_more: bool
) -> NextStep:
    """`audit` is the latest of the whole collection.

    checked: an audit has measured the tags as they stand.
    finds_more: it found more errors than the model expects.
    """
    if audit and audit.remaining and not audit.outdated:
        return NextStep("audit", f"Finish the audit, which has {counted(audit.remaining, 'question')} to go.")
    if not state.vocabulary:
        return NextStep("propose", "There are no tags yet. tagfix can name what the pictures show.")
    if iteration is None:
        return NextStep("learn", "Learn first, to get suggestions.")
    seen = state.decided[state.decided["seen"]]
    seen = seen[np.argsort(seen["position"])]
    tags, pairs = checkable_tags(state, iteration), open_pairs(state, iteration)
    if new := len(np.setdiff1d(tags, current_tag_ids(iteration, state.given))):
        return NextStep("learn", f"The model has not yet learned {counted(new, 'new tag')}.")

    finished = finished_images(state, tags)
    on_finished, suggested = finished[images_of(seen["key"])], seen["probability"] >= LIKELY
    # The model cannot see errors that the tags make consistently, so it is not trusted until it is tested.
    untested = max(1 - (~suggested).sum() / (ROUND_OF_IMAGES * LEAST_CANDIDATES), finds_more, 0)
    reach = LEARNING_RATE * len(iteration.image_ids) / (finished.sum() + ROUND_OF_IMAGES)
    askable = pairs.take(np.flatnonzero(np.isin(tags_of(pairs.keys), tags)))
    unfinished = state.catalog.images.listed & ~state.excluded & ~finished & bool(len(tags))
    finishing, unsuspected = _finishing(askable, unfinished, seen[on_finished], untested, reach)
    options = [
        finishing,
        _settling(state),
        *_suggestions(pairs.error, agreement(state), trusted=not unsuspected),
        _teaching(askable.error, seen[~on_finished & ~suggested][-2 * ROUND :], reach),
    ]
    best = max(options, key=lambda option: option.fixes_per_look)
    worthwhile = best.fixes_per_look >= WORTHWHILE

    unlearned = int((seen["position"] > iteration.position).sum())
    if unlearned >= ROUND and (worthwhile or not checked):
        return NextStep("learn", f"The model has not yet learned from {counted(unlearned, 'verdict')}.")
    only_doubt_is_left = best.step in ("finish", "teach") and not unsuspected and (pairs.error < LIKELY).all()
    if not checked and (not worthwhile or (only_doubt_is_left and audit is None)):
        reason = "The model has little more to offer, which does not mean that the tags are clean."
        return NextStep("audit", f"{reason} An audit's random questions measure that.")
    if worthwhile:
        return best
    return NextStep(
        "stop", "More verdicts would fix little. Export, and hand over the report with the audit's figures."
    )


def _fixes(chances: np.ndarray) -> np.ndarray:
    """What a look at each pair is worth. A suggestion counts half, since it could also be accepted unseen."""
    return np.minimum(chances, LIKELY)


def _surprises(verdicts: np.ndarray) -> float:
    """How often they overruled the model beyond what it expected, less one standard deviation."""
    chances = np.nan_to_num(verdicts["probability"])
    changed = (verdicts["answer"] == Answer.YES) != verdicts["given"]
    expected = np.minimum(chances, 1 - chances).sum()
    return float(max((changed != (chances >= LIKELY)).sum() - expected - math.sqrt(expected + 1), 0))


def _finishing(
    pairs: StoredPairs, unfinished: np.ndarray, verdicts: np.ndarray, untested: float, reach: float
) -> tuple[NextStep, float]:
    """Also gives the errors on an image that the model does not suspect. Each teaches it `reach` more."""
    if not unfinished.any():
        return NextStep("finish", "", 0), 0
    images = images_of(verdicts["key"])
    latest = list(dict.fromkeys(images[::-1].tolist()))[: 2 * ROUND_OF_IMAGES]
    measured = _surprises(verdicts[np.isin(images, latest)]) / max(len(latest), 1)
    unsuspected = max(measured, untested)
    fixes = np.bincount(images_of(pairs.keys), _fixes(pairs.error), len(unfinished))[unfinished]
    # The next images are doubtful ones, but spread over the collection.
    suspected = fixes @ fixes / max(fixes.sum(), 1e-9)
    if measured >= untested and measured:
        reason = "The last images held errors that the model did not suspect. More of them will teach it."
    elif untested:
        reason = "Check all the tags of some typical images. That shows the model what the tags leave out."
    else:
        reason = "The doubtful tags gather on some images, so one look settles several."
    worth = (suspected + unsuspected * (1 + reach)) / CHECKLIST_LOOKS
    return NextStep("finish", reason, float(worth)), unsuspected


def _settling(state: State) -> NextStep:
    count = len(state.disputed)
    reason = f"Reviewers differ on {counted(count, 'pair')}. Your verdict settles each."
    return NextStep("disputes", reason, LIKELY if count else 0)


def agreement(state: State) -> float:
    """How many of the claimed fixes came true in the last rounds, if clearly fewer did."""
    judged = judged_suggestions(state)
    judged = judged[np.argsort(judged["position"])[-2 * ROUND :]]
    agreed = ((judged["answer"] == Answer.YES) != judged["given"]).sum()
    return float(agreed / judged["probability"].sum()) if overclaims(judged) else 1.0


def _suggestions(chances: np.ndarray, agreed: float, trusted: bool) -> list[NextStep]:
    """Reviewing them, and accepting the sure ones. A model that is still being surprised will improve."""
    likely, sure = chances[chances >= LIKELY], chances[chances >= SURE]
    reason = f"Review the {counted(len(likely), 'open suggestion')}, the likeliest first."
    options = [NextStep("review", reason, LIKELY * agreed if len(likely) else 0)]
    if trusted and agreed == 1 and len(sure) > 2 * ROUND:
        reason = (
            f"{len(sure):,} suggestions are {SURE:.0%} likely or more, with about "
            f"{counted(roughly((1 - sure).sum()), 'mistake')} expected. Spot-check and accept them."
        )
        options.append(NextStep("accept", reason, float(_fixes(sure).sum() / SPOT_CHECK_LOOKS)))
    return options


def _teaching(chances: np.ndarray, verdicts: np.ndarray, reach: float) -> NextStep:
    """The questions are drawn by their doubt. `verdicts` are the latest on such pairs."""
    doubt = chances * (1 - chances)
    suspected = doubt @ _fixes(chances) / max(doubt.sum(), 1e-9)
    # One answer says less about a kind of picture than a whole checklist does.
    unsuspected = _surprises(verdicts) / max(len(verdicts), 1) * (1 + reach / CHECKLIST_LOOKS)
    worth = float(suspected + unsuspected) if len(chances) else 0
    return NextStep("teach", "The doubtful pairs hold many errors, and your answers teach the model.", worth)
