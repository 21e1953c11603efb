"""What a reviewer sees of one tag: the chances of its pairs, and its figures."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from tagfix.methods.colabeling.chances import within_albums
from tagfix.methods.colabeling.feasible import OPEN
from tagfix.methods.colabeling.problem import view_scores
from tagfix.methods.colabeling.scorer import Scorer
from tagfix.methods.colabeling.training import Shared, Trained, calibrate, leaders, states_of
from tagfix.model.contract import KEPT_ERROR, Pairs, TagFigures
from tagfix.model.numerics import roc_auc
from tagfix.model.outcomes import in_mode


class Task(NamedTuple):
    column: int
    trained: Trained | None
    view_weights: np.ndarray
    pooled_slope: float


class Report(NamedTuple):
    pairs: Pairs
    figures: TagFigures
    model: dict[str, np.ndarray]
    """The tag's row of each array in `Model.per_tag`; none if it was not learned."""


def report_tag(shared: Shared, task: Task) -> Report:
    states, trained = states_of(shared, task.column), task.trained
    presence = states.given.astype(float)
    by_view = np.full(shared.present.shape, np.nan)
    quality = np.full(len(shared.features), np.nan)
    model = {}
    if trained is not None:
        scorer, album_offset = calibrate(trained, task.view_weights, task.pooled_slope)
        scores = view_scores(shared.features, shared.present, trained.fit.classifiers)
        scores[trained.rows] = trained.fit.scores
        shared_scores = scores[leaders(shared, states)]
        scores = np.where(np.isnan(scores) | np.isnan(shared_scores), scores, shared_scores)
        rows = np.flatnonzero((states.assumed == OPEN) & shared.present.any(axis=1))
        odds = scorer.odds(scores[rows])
        if shared.bags is None or not len(rows):
            presence[rows] = expit(odds)
        else:
            presence[rows] = within_albums(odds, shared.bags[rows], states.known[rows])
        presence = in_mode(presence, states.given, shared.mode)
        by_view = scorer.view_chances(scores)
        known = trained.feasible.known
        judged = known != OPEN if shared.bags is None else np.ones(len(known), bool)
        for place, column in enumerate(trained.fit.scores.T):
            scored = judged & ~np.isnan(column)
            quality[place] = roc_auc(column[scored], known[scored] != 0)
        model = scorer._asdict() | {"album_offset": np.array(album_offset)}
        model["rounds"] = np.array(len(trained.fit.objectives))
        model |= {f"classifier_{v}": weights for v, weights in enumerate(trained.fit.classifiers)}
    presence[states.reviewed] = states.known[states.reviewed]

    errors = np.abs(presence - states.given)
    kept = np.flatnonzero(errors >= KEPT_ERROR)
    columns = np.full(len(kept), task.column)
    pairs = Pairs(kept, columns, presence[kept].astype(np.float32), by_view[kept].astype(np.float32))
    scale = 1 if trained else np.nan
    figures = TagFigures(
        learned=np.array([trained is not None]),
        missing_rate=np.array([scale * errors[~states.given].sum() / max(presence.sum(), 1)]),
        wrong_rate=np.array([scale * errors[states.given].sum() / max(states.given.sum(), 1)]),
        view_quality=quality[None],
    )
    return Report(pairs, figures, model)


def stored_scorer(per_tag: dict[str, np.ndarray], column: int) -> Scorer:
    return Scorer(*(per_tag[name][column] for name in Scorer._fields))
