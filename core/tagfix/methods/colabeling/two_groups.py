"""Divides images into two groups, with no label to go by."""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit

from tagfix.errors import TagfixError
from tagfix.methods.colabeling.chances import two_humps, view_lines
from tagfix.methods.colabeling.components import fit_components, reduce, sample_rows
from tagfix.methods.colabeling.feasible import OPEN, Clustering
from tagfix.methods.colabeling.problem import view_scores
from tagfix.methods.colabeling.rounds import Recipe, colabel
from tagfix.methods.colabeling.scorer import Scorer
from tagfix.methods.colabeling.weighting import fill_gaps, neutral_scores
from tagfix.model.contract import Prediction, View

MOST_ROWS = 4000
"""The groups are found in a sample of this size, and the other images are classified."""


def split_in_two(
    views: Mapping[str, View],
    rows: np.ndarray,
    seed: int,
    share: float | None = None,
    recipe: Recipe | None = None,
) -> Prediction:
    """Each row's chance of being in the second group, as one column; NaN for a row with no view.

    `share` is the second group's part of the rows. Without it the cleanest cut decides, and the second
    group is the smaller.
    """
    views = {name: view for name, view in views.items() if view.present[rows].sum() > 1}
    if not views:
        raise TagfixError("a split needs two images or more that have a view in common")
    random = np.random.default_rng(seed)
    features = [reduce(view, fit_components(view, rows, random), rows) for view in views.values()]
    present = np.column_stack([view.present[rows] for view in views.values()])
    sample = sample_rows(np.flatnonzero(present.any(axis=1)), MOST_ROWS, random)
    feasible = Clustering(np.full(len(sample), OPEN), share)
    fit = colabel([view[sample] for view in features], present[sample], feasible, recipe or Recipe(), random)

    joint = fill_gaps(fit.scores) @ fit.view_weights
    line = two_humps(joint, fit.share)
    lines = view_lines(fit.scores, expit(line[0] * joint + line[1]))
    scorer = Scorer(fit.view_weights, neutral_scores(fit.scores), line, lines)
    scores = view_scores(features, present, fit.classifiers)
    scores[sample] = fit.scores
    by_view = scorer.view_chances(scores)
    return Prediction(
        expit(scorer.odds(scores))[:, None], {name: by_view[:, [v]] for v, name in enumerate(views)}
    )
