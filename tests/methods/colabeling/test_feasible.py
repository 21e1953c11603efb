import numpy as np
import pytest

from tagfix.methods.colabeling.feasible import OPEN, Clustering, MultiInstance, SemiSupervised


def test_known_labels_stay_and_the_best_share_of_the_rest_is_positive():
    feasible = SemiSupervised(np.array([1, 0, OPEN, OPEN, OPEN, OPEN]))
    labels = feasible.project(np.array([-9.0, 9, 3, 1, 4, 2]), 0.5)
    assert labels.tolist() == [1, 0, 1, 0, 1, 0]


def test_every_positive_bag_gets_a_positive_and_a_negative_bag_none():
    feasible = MultiInstance(np.array([OPEN] * 6 + [0, 0]), np.array([0, 0, 0, 1, 1, 1, 2, 2]))
    labels = feasible.project(np.array([5.0, 6, 4, -3, -1, -2, 9, 9]), 0.5)
    assert labels.tolist() == [1, 1, 0, 0, 1, 0, 0, 0]


def test_a_known_positive_is_its_bags_witness_and_a_known_negative_is_none():
    feasible = MultiInstance(np.array([1, OPEN, 0, OPEN]), np.array([0, 0, 1, 1]))
    assert feasible.project(np.array([-5.0, 5, 9, -9]), 0.1).tolist() == [1, 0, 0, 1]


@pytest.mark.parametrize(("share", "positives"), [(0.3, 3), (0.001, 1), (0.999, 9)])
def test_a_clustering_has_its_share_and_no_empty_group(share, positives):
    labels = Clustering(np.full(10, OPEN)).project(np.arange(10.0), share)
    assert np.flatnonzero(labels).tolist() == list(range(10 - positives, 10))


@pytest.mark.parametrize(("picked", "expected"), [(False, 0.5), (True, 0.05)])
def test_the_labelled_share_stands_unless_the_examples_were_picked(picked, expected):
    random = np.random.default_rng(0)
    truth = np.r_[np.arange(40) < 20, random.random(2000) < 0.05]
    known = np.where(np.arange(len(truth)) < 40, truth, OPEN)
    scores = 4 * truth + random.standard_normal(len(truth))
    assert SemiSupervised(known, picked=picked).open_share(known == 1, scores) == pytest.approx(
        expected, rel=0.35
    )


@pytest.mark.parametrize("share", [0.2, 0.6, 1])
def test_the_share_within_bags_is_recovered(share):
    random = np.random.default_rng(0)
    inside = np.arange(4000) < 2000
    scores = 3 * (inside & (random.random(4000) < share)) + random.standard_normal(4000)
    feasible = MultiInstance(np.where(inside, OPEN, 0), np.arange(4000) // 20)
    assert feasible.open_share(inside, scores) == pytest.approx(share, abs=0.05)
