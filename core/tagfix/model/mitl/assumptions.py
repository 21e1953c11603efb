"""Decides whether the tags are classes, whether the tagger was selective, and who looked at what."""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from tagfix.model.assumptions import LEAST_VERDICTS, Assumption, settle

EXCLUSIVE_SHARE = 0.01
"""Where at most this share of the tagged images has a second tag, the tags are classes."""
CHECKED_EXCLUSIVE_SHARE = 0.1
"""They are not, once so many of the images on which two tags were checked have both."""
UNLOOKED = 0.05
"""The chance that an untagged image was looked at, where only the user or the verdicts say that it is low."""
SELECTIVE_ALONE = 0.25
SELECTIVE_UNEVENNESS = 0.1
"""Tagging is selective if many tags stand alone on their image, and the chance of giving a true tag
varies with the tagger's diligence by more than this share of itself."""
SELECTIVE_VERDICTS = 20
DECISIVE_SUPPORT = 5.0


def of_classes(
    given: sparse.csr_array, answers: sparse.csr_array, overrides: Mapping[str, bool]
) -> Assumption:
    counts = np.diff(given.indptr)
    tagged, several = np.sum(counts > 0), np.sum(counts > 1)
    guess = len(np.unique(given.indices)) > 1 and several <= EXCLUSIVE_SHARE * tagged
    # A yes beside an unreviewed class may be half of a replacement, so only two confirmed tags count.
    confirmed, checked = (answers > 0).sum(axis=1) > 1, np.diff(answers.indptr) > 1
    added = ((answers > 0) > (given > 0)).sum(axis=1) > 0
    removed = (answers < 0).multiply(given).sum(axis=1) > 0
    # Additions that keep coming without their removals are no replacements either.
    kept_both = added & ~removed & (counts > 0)
    objection = None
    if guess and (
        confirmed.sum() >= max(LEAST_VERDICTS, CHECKED_EXCLUSIVE_SHARE * checked.sum())
        or (
            kept_both.sum() >= 4 * LEAST_VERDICTS
            and removed.sum() < CHECKED_EXCLUSIVE_SHARE * kept_both.sum()
        )
    ):
        objection = f"verdicts gave {np.sum(confirmed | kept_both):,} images several tags"
    reason = f"{several:,} of the {tagged:,} tagged images have more than one tag"
    return settle("classes", overrides, guess, reason, objection)


def of_untagged(
    given: sparse.csr_array, answers: sparse.csr_array, overrides: Mapping[str, bool]
) -> tuple[Assumption, float]:
    """Also the chance that somebody considered an image that has no tags."""
    counts = np.diff(given.indptr)
    looked_at, untagged = _looked_at(counts), counts == 0
    # If they were never looked at, many of the questions about them get a yes.
    asked = answers[np.flatnonzero(untagged)].data
    objection = None
    if looked_at < 0.5 and len(asked) >= SELECTIVE_VERDICTS and np.mean(asked > 0) < UNLOOKED:
        objection = f"only {np.sum(asked > 0):,} of {len(asked):,} verdicts on untagged images found a tag"
    reason = (
        f"{untagged.sum():,} images have no tags, and the other images' numbers of tags "
        f"explain about {looked_at * untagged.sum():,.0f} of them"
    )
    found = settle(
        "unlooked",
        overrides,
        looked_at < 0.5,
        reason if untagged.any() else "every image has a tag",
        objection,
    )
    if found.holds != (looked_at < 0.5):
        looked_at = UNLOOKED if found.holds else 1.0
    return found, looked_at


def of_tagger(
    alone: float, unevenness: float, verdicts: int, support: float, overrides: Mapping[str, bool]
) -> Assumption:
    """`support` is the verdicts' log-likelihood with a selective tagger, less that with another."""
    guess = alone > SELECTIVE_ALONE and unevenness > SELECTIVE_UNEVENNESS
    reason = f"{alone:.0%} of the tags stand alone on their image"
    if alone > SELECTIVE_ALONE:
        reason += ", and some images were tagged far more fully than others" if guess else ", but evenly so"
    overturned = (-support if guess else support) > DECISIVE_SUPPORT
    return settle(
        "selective", overrides, guess, reason, f"{verdicts:,} verdicts fit that better" * overturned
    )


def _looked_at(counts: np.ndarray) -> float:
    """Fit a Poisson law to the tagged images' numbers of tags, and see how many zeros it explains."""
    tagged = counts[counts > 0]
    untagged = len(counts) - len(tagged)
    if not untagged or tagged.sum() == len(tagged):
        return 1.0
    rate = mean = tagged.mean()
    for _ in range(200):
        rate = -mean * np.expm1(-rate)
    return float(np.clip(len(tagged) * np.exp(-rate) / -np.expm1(-rate) / untagged, 1e-4, 1))
