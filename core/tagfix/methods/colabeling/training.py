"""Co-Labeling for one tag of a collection: which labels are known, the training, and the chances."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from tagfix.methods.colabeling.chances import POOLED, fit_line, shift_to_share, view_lines
from tagfix.methods.colabeling.components import sample_rows
from tagfix.methods.colabeling.feasible import OPEN, MultiInstance, SemiSupervised, share_like
from tagfix.methods.colabeling.problem import Matrix
from tagfix.methods.colabeling.rounds import Fit, Recipe, colabel
from tagfix.methods.colabeling.scorer import Scorer
from tagfix.methods.colabeling.weighting import fill_gaps, neutral_scores, weigh_views
from tagfix.model.contract import Verdicts
from tagfix.model.features.groups import Groups

FEWEST_EXAMPLES = 2
MOST_POSITIVES, MOST_NEGATIVES, MOST_OPEN = 2000, 3000, 6000
"""How many rows of each kind are sampled for training. Reviewed rows all take part."""
SHARE_ANSWERS = 60
FIRST_RANK = 0.75
TESTED_TAGS = 30
"""The commonest tags tell whether the tagged images are typical."""


@dataclass(frozen=True)
class Shared:
    features: list[Matrix]
    present: np.ndarray
    given: sparse.csc_array
    tagged: np.ndarray
    verdicts: Verdicts
    bags: np.ndarray | None
    mode: str
    seed: int
    recipe: Recipe
    twins: Groups
    picked: bool = False
    """The tagged images were picked as examples, and are no fair sample of the collection."""


class States(NamedTuple):
    """One tag's labels, over all images."""

    given: np.ndarray
    assumed: np.ndarray
    """1, 0 or OPEN, by the given tags alone."""
    known: np.ndarray
    """The same with the verdicts."""
    reviewed: np.ndarray
    seen: np.ndarray


@dataclass(frozen=True)
class Trained:
    """The arrays cover the training rows."""

    rows: np.ndarray
    feasible: SemiSupervised | MultiInstance
    fit: Fit
    counts: np.ndarray
    """How many known truths each row stands for."""
    seen: np.ndarray
    in_album: np.ndarray | None
    album_shift: float
    """What sampling took from the log odds of being in one of the tag's albums."""


def states_of(shared: Shared, column: int) -> States:
    given, reviewed, seen = np.zeros((3, len(shared.tagged)), bool)
    given[shared.given.indices[shared.given.indptr[column] : shared.given.indptr[column + 1]]] = True
    if shared.bags is None:
        assumed = np.where(shared.tagged, given, OPEN).astype(np.int8)
    else:
        assumed = np.where(np.isin(shared.bags, shared.bags[given]), OPEN, 0).astype(np.int8)
    mine = shared.verdicts.columns == column
    rows, known = shared.verdicts.rows[mine], assumed.copy()
    known[rows], reviewed[rows], seen[rows] = shared.verdicts.present[mine], True, shared.verdicts.seen[mine]
    return States(given, assumed, known, reviewed, seen)


def leaders(shared: Shared, states: States) -> np.ndarray:
    """For each image, the twin that trains for its group: the one of which most is known.

    The others share its held-out score, so that none is scored by a copy of itself.
    """
    telling = states.known != (OPEN if shared.bags is None else 0)
    return shared.twins.leaders(4 * states.reviewed + 2 * telling + (states.known == 1))


def were_picked(shared: Shared) -> bool:
    """Whether clearly too few untagged images resemble each tag's examples for the tags' shares.

    Five dogs and five cats do not make a collection half dogs.
    """
    usable = np.asarray(shared.present.any(axis=1))
    others = sample_rows(
        np.flatnonzero(usable & ~shared.tagged), MOST_OPEN, np.random.default_rng(shared.seed)
    )
    untagged = [view[others] for view in shared.features]
    ratios, variance = [], 0.0
    for column in np.argsort(-np.diff(shared.given.indptr), kind="stable")[:TESTED_TAGS]:
        rows = shared.given[:, [column]].indices
        share, rows = len(rows) / max(shared.tagged.sum(), 1), rows[usable[rows]][:MOST_POSITIVES]
        if len(rows) >= FEWEST_EXAMPLES:
            own, their = np.zeros(len(rows)), np.zeros(len(others))
            for view, rest in zip(shared.features, untagged, strict=True):
                examples = view[rows]
                total = examples.sum(axis=0)
                own += (examples @ total - (examples * examples).sum(axis=1)) / (len(rows) - 1)
                their += rest @ total / len(rows)
            ratios.append(np.log(share_like(own, their) / share))
            variance += 1 / len(rows)
    return bool(sum(ratios) < -2 * np.sqrt(variance))


def train_tag(shared: Shared, column: int) -> Trained | None:
    """None for a tag that has too few examples, or nothing to tell them from."""
    states = states_of(shared, column)
    usable = shared.present.any(axis=1) & (leaders(shared, states) == np.arange(len(shared.present)))
    random = np.random.default_rng(shared.seed)
    stands_for = np.zeros(len(shared.present))
    for state, most in ((1, MOST_POSITIVES), (0, MOST_NEGATIVES), (OPEN, MOST_OPEN)):
        group = np.flatnonzero(usable & ~states.reviewed & (states.known == state))
        sample = sample_rows(group, most, random)
        stands_for[sample] = len(group) / max(len(sample), 1)
    stands_for[usable & states.reviewed] = 1
    rows = np.flatnonzero(stands_for)
    known, assumed, stands_for = states.known[rows], states.assumed[rows], stands_for[rows]
    examples = known == 1 if shared.bags is None else known != 0
    if examples.sum() < FEWEST_EXAMPLES or examples.all():
        return None

    feasible: SemiSupervised | MultiInstance
    if shared.bags is None:
        typical = stands_for * (assumed != OPEN)
        # Verdicts tell no share: those images were asked about for their scores.
        share = np.average(known == 1, weights=typical) if typical[known == 1].any() else None
        picked = shared.picked or share is None or not typical[known == 0].any()
        feasible, in_album, shift = SemiSupervised(known, share, picked), None, 0.0
        seen = states.seen[rows]
        counts = np.maximum(typical, seen)
    else:
        feasible, inside = MultiInstance(known, shared.bags[rows]), assumed == OPEN
        # With the tag on every album, the verdicts alone calibrate.
        in_album = np.where(inside.all(), OPEN, inside)
        seen = states.seen[rows] & inside
        counts = seen.astype(float)
        shift = np.log(stands_for[inside].max(initial=1) / stands_for[~inside].max(initial=1))
    features = [view[rows] for view in shared.features]
    fit = colabel(features, shared.present[rows], feasible, shared.recipe, random)
    return Trained(rows, feasible, fit, counts, seen, in_album, shift)


def own_slope(trained: Trained, view_weights: np.ndarray) -> float:
    scores = _judged_scores(trained, fill_gaps(trained.fit.scores) @ view_weights)
    return fit_line(scores, trained.feasible.known == 1, trained.counts, in_album=trained.in_album)[0]


def calibrate(trained: Trained, view_weights: np.ndarray, pooled_slope: float) -> tuple[Scorer, float]:
    """The scorer, and the album offset of `fit_line`, which is infinite without albums."""
    fit, feasible = trained.fit, trained.feasible
    joint, is_open = fill_gaps(fit.scores) @ view_weights, feasible.known == OPEN
    judged, positive = _judged_scores(trained, joint), feasible.known == 1
    slope, intercept, offset = fit_line(
        judged, positive, trained.counts, pooled_slope, POOLED, trained.in_album
    )
    share = _corrected_share(trained, expit(slope * joint[is_open] + intercept)) if is_open.any() else None
    if share is not None:
        # The share enters as so many imagined answers, which real ones can outweigh.
        expected = expit(slope * joint + shift_to_share(slope * joint[is_open], share))
        counts = np.where(is_open, SHARE_ANSWERS / is_open.sum(), trained.seen)
        scores, targets = np.where(is_open, joint, judged), np.where(is_open, expected, positive)
        slope, intercept, _ = fit_line(scores, targets, counts, slope, POOLED)
    covered = np.ones(len(joint), bool) if trained.in_album is None else trained.in_album != 0
    lines = view_lines(fit.scores[covered], expit(slope * joint[covered] + intercept))
    scorer = Scorer(view_weights, neutral_scores(fit.scores[covered]), np.array([slope, intercept]), lines)
    has_outside = trained.in_album is not None and (trained.in_album == 0).any()
    return scorer, offset + trained.album_shift if has_outside else np.inf


def _judged_scores(trained: Trained, scores: np.ndarray) -> np.ndarray:
    """A known label leaks into its own last score, through the candidates of the rows that resemble it.

    The first score is free of that but weaker, so the last moves most of the way to the first one's rank.
    """
    if trained.in_album is not None:
        return scores
    first = fill_gaps(trained.fit.first_scores) @ weigh_views(trained.fit.evidence)
    return scores + FIRST_RANK * (np.sort(scores)[first.argsort().argsort()] - scores)


def _corrected_share(trained: Trained, chances: np.ndarray) -> float | None:
    """The open rows' share where the fitted line, which gives them these chances, overrates it."""
    share, fitted = trained.fit.share, min(chances.mean(), 0.999)
    if isinstance(trained.feasible, MultiInstance):
        # Albums pin the line down only where they are nearly pure.
        return share + share**3 * (fitted - share)
    return share if trained.feasible.picked else None
