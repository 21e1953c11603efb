"""One pass of the paper's Algorithm 1, for one tag."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from tagfix.methods.mss2k.descent import solve
from tagfix.methods.mss2k.problem import Plane, Problem, couple
from tagfix.methods.mss2k.tag_neighbours import nearest_by_tags
from tagfix.methods.paper.reweighting import complete_missing, correct_wrong, joint_opinion
from tagfix.methods.paper.sigmoid import fit_sigmoid
from tagfix.model.contract import View

TOLERANCE = 0.01


@dataclass(frozen=True, kw_only=True)
class Rules:
    """The paper gives u and R. For e, c and the SVM's C it gives no value."""

    neighbours: int = 4
    coupling: float = 1.2
    sure_weight: float = 0.7
    doubted_weight: float = 0.3
    cost: float = 1.0
    keeps_given: bool = False
    """Algorithm 3 instead of Algorithm 2."""

    def reweigh(self, presence: np.ndarray, weights: np.ndarray, given: np.ndarray) -> np.ndarray:
        """The next weights. An image that has neither view keeps its weight."""
        opinion = joint_opinion(presence)
        if self.keeps_given:
            updated = complete_missing(opinion, weights, given, self.sure_weight, self.doubted_weight)
        else:
            updated = correct_wrong(opinion, weights, self.sure_weight)
        return np.where(np.isnan(opinion), weights, updated)


class Classifier(NamedTuple):
    """Each view's plane, with the bias last, and the sigmoids of view a, view b and their mean."""

    a: np.ndarray
    b: np.ndarray
    sigmoids: np.ndarray

    def scores(self, a: View, b: View) -> np.ndarray:
        """Images × 3, in the order of the sigmoids. NaN where a view is lacking."""
        score_a, score_b = (
            np.where(view.present, Plane(plane[:-1], plane[-1]).scores(view.features), np.nan)
            for view, plane in ((a, self.a), (b, self.b))
        )
        return np.column_stack([score_a, score_b, (score_a + score_b) / 2])

    def presence(self, scores: np.ndarray) -> np.ndarray:
        return expit(scores * self.sigmoids[:, 0] + self.sigmoids[:, 1])


def learn_step(
    a: View,
    b: View,
    tags: sparse.csr_array,
    rows: np.ndarray,
    weights: np.ndarray,
    rules: Rules,
    random: np.random.Generator,
    column: int | None = None,
) -> tuple[Classifier, np.ndarray]:
    """Train on two thirds of `rows`, and fit the sigmoids on the rest. Also gives the rows trained on.

    `weights` has an entry for every image, and `column` is the tag's own, if `tags` holds it.
    """
    training, held_out = split_thirds(rows, weights, random)
    seed = int(random.integers(2**31))
    near = nearest_by_tags(tags[training], rules.neighbours, seed, column)
    coupling = couple(*near, rules.coupling, rules.cost, rules.cost)
    cost_a, cost_b = (rules.cost * view.present[training] for view in (a, b))
    problem = Problem(a.features, b.features, training, weights[training], coupling, cost_a, cost_b)
    solution = solve(problem, tolerance=TOLERANCE, seed=seed)
    plane_a, plane_b = (np.append(plane.normal, np.float32(plane.bias)) for plane in (solution.a, solution.b))
    classifier = Classifier(plane_a, plane_b, np.zeros((3, 2), np.float32))
    held_views = (View(view.features[held_out], view.present[held_out]) for view in (a, b))
    for sigmoid, scores in zip(classifier.sigmoids, classifier.scores(*held_views).T, strict=True):
        scored = ~np.isnan(scores)
        sigmoid[:] = fit_sigmoid(scores[scored], weights[held_out][scored])
    return classifier, training


def split_thirds(
    rows: np.ndarray, weights: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Two thirds and one third at random, of each sign alike, so that a rare tag is found in both."""
    shuffled = random.permutation(rows)
    by_sign = shuffled[np.argsort(np.sign(weights[shuffled]), kind="stable")]
    held_out = np.arange(len(rows)) % 3 == 2
    return by_sign[~held_out], by_sign[held_out]
