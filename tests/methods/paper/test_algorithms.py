"""The paper's Algorithms 1 to 3, on examples small enough to work out by hand."""

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit

from tagfix.methods.paper.one_tag import draw_sample
from tagfix.methods.paper.reweighting import complete_missing, correct_wrong, joint_opinion
from tagfix.methods.paper.sigmoid import fit_sigmoid
from tagfix.methods.paper.step import Rules, learn_step, split_thirds
from tagfix.model.contract import View


def test_the_opinion_is_the_sum_of_the_chances_less_one():
    presence = np.array([[0.9, 0.8], [0.2, 0.5], [0.9, np.nan], [np.nan, 0.3], [np.nan, np.nan]])
    np.testing.assert_allclose(joint_opinion(presence), [0.7, -0.3, 0.8, -0.4, np.nan])


@pytest.mark.parametrize(
    ("opinion", "weight", "expected"),
    [
        (0.8, 1, 1),
        (-0.75, -0.9, -1),
        (0.6, 1, 0.6),
        (0.9, 0.5, 0.9),
        (-0.9, 1, -0.9),
        (0.7, 1, 0.7),
        (0.9, 0.7, 0.9),
        (0.9, 0, 0.9),
    ],
)
def test_algorithm_2(opinion, weight, expected):
    assert correct_wrong(np.array([opinion]), np.array([weight]), 0.7) == [expected]


def test_algorithm_3():
    opinion = np.array([-0.9, -0.5, -0.1, 0.8, 0.4, -0.95, -0.95, 0.9])
    weights = np.array([1, 1, 0.2, 1, 1, -1, 0, -1])
    updated = complete_missing(opinion, weights, np.arange(8) < 5, 0.7, 0.3)
    np.testing.assert_allclose(updated, [0, 0.15, 0.3, 1, 0.4, -1, -0.95, 0.9])


def test_algorithm_3_where_the_doubted_opinions_are_equal():
    updated = complete_missing(np.array([-0.4, -0.4, 0.5]), np.ones(3), np.ones(3, bool), 0.7, 0.3)
    np.testing.assert_allclose(updated, [0.15, 0.15, 0.5])


def test_the_sigmoid_meets_the_shares_of_positives():
    # At −1 one weight in four is positive. At 1 three are, and a weight of 0 counts a half.
    scores = np.repeat([-1.0, 1.0], 4)
    slope, offset = fit_sigmoid(scores, np.array([0.1, -1, -0.5, -1, 1, 0.2, 1, 0]))
    np.testing.assert_allclose(expit([offset - slope, offset + slope]), [1 / 4, 7 / 8], atol=2e-3)


def test_the_sigmoid_stays_finite_on_separated_scores_and_on_none():
    assert 3 < fit_sigmoid(np.array([-1.0, 1.0]), np.array([-1, 1]))[0] < 10
    assert fit_sigmoid(np.zeros(0), np.zeros(0)).tolist() == [0, 0]


def test_algorithm_1():
    # Both views put six positives at 1 and six negatives at −1, so the widest margin is f(x) = x.
    # The last two images are outside the training set, and tagged against their features.
    x = np.array([1] * 6 + [-1] * 6 + [1, -1], np.float32)
    weights = np.array([1.0] * 6 + [-1] * 6 + [-1, 1])
    view, rules = View(x[:, None], np.ones(14, bool)), Rules(neighbours=1)
    no_tags = sparse.csr_array((14, 1), dtype=bool)
    classifier, training = learn_step(
        view, view, no_tags, np.arange(12), weights, rules, np.random.default_rng(0)
    )
    assert sorted(weights[training]) == [-1] * 4 + [1] * 4
    np.testing.assert_allclose([classifier.a, classifier.b], [[1, 0], [1, 0]], atol=0.02)

    presence = classifier.presence(classifier.scores(view, view))[:, :2]
    first = rules.reweigh(presence, weights, weights > 0)
    assert np.array_equal(first[:12], weights[:12])
    assert 0.99 < first[12] < 1 and -1 < first[13] < -0.99
    assert np.array_equal(rules.reweigh(presence, first, weights > 0), x)


def test_the_thirds_part_the_rows_anew_each_time():
    rows, weights, random = np.arange(5, 35), np.repeat([1, -1], [11, 29]), np.random.default_rng(0)
    training, held_out = split_thirds(rows, weights, random)
    assert sorted([*training, *held_out]) == rows.tolist()
    assert (len(held_out), np.sum(weights[held_out] > 0)) == (10, 2)
    assert set(held_out) != set(split_thirds(rows, weights, random)[1])


@pytest.mark.parametrize(("keeps_given", "without_weight"), [(False, 0), (True, 10)])
def test_the_first_negatives_are_as_many_as_the_positives(keeps_given, without_weight):
    tagged, nobody = np.arange(100) < 10, np.zeros(0, int)
    rows, unweighted = draw_sample(tagged, np.ones(100, bool), nobody, keeps_given, np.random.default_rng(0))
    assert (tagged[rows].sum(), len(rows), len(unweighted)) == (10, 20 + without_weight, without_weight)
    assert not tagged[unweighted].any()
