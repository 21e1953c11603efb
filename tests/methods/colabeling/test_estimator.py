import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score
from sklearn.svm import LinearSVC

from colabeling_samples import make_truth, make_views, matrices
from tagfix import CoLabeling

TRUTH = make_truth(shares=[0.5])[:, 0]
X = matrices(make_views(TRUTH[:, None]))
Y = np.full(len(TRUTH), -1)
Y[np.flatnonzero(TRUTH)[:4]], Y[np.flatnonzero(~TRUTH)[:4]] = 1, 0


@pytest.mark.parametrize("teachers", ["all", "others"])
@pytest.mark.parametrize("strategy", [1, 2, 3])
def test_unlabelled_rows_lift_a_weak_view_above_an_svm(strategy, teachers):
    model = CoLabeling(strategy=strategy, teachers=teachers).fit(X, Y)
    svm = LinearSVC().fit(X[1][Y >= 0].toarray(), Y[Y >= 0]).decision_function(X[1].toarray())
    assert roc_auc_score(TRUTH, model.decision_function([None, X[1]])) > roc_auc_score(TRUTH, svm) + 0.1
    assert model.score(X, TRUTH) > 0.88
    assert (model.labels_[Y >= 0] == Y[Y >= 0]).all()
    assert strategy == 1 or model.n_iter_ < 10


def test_it_finds_the_positives_in_bags():
    bags = np.arange(600) // 10
    truth = (bags < 30) & TRUTH
    labels = CoLabeling().fit_predict(matrices(make_views(truth[:, None])), bags < 30, bags.astype(str))
    assert (labels == truth)[:300].mean() > 0.88
    assert not labels[300:].any()


def test_it_clusters_without_labels():
    labels = CoLabeling(share=0.5).fit_predict(X)
    assert labels.sum() == 300
    assert abs((labels == TRUTH).mean() - 0.5) > 0.38


def test_a_view_of_noise_gets_little_weight():
    noise = np.random.default_rng(5).standard_normal((600, 20))
    weights = CoLabeling().fit([*X, noise], np.where(np.arange(600) < 150, TRUTH, -1)).view_weights_
    assert weights.sum() == pytest.approx(1)
    assert weights[2] < weights[0] / 3


def test_one_view_will_do():
    assert CoLabeling().fit(X[:1], Y).score(X[:1], TRUTH) > 0.88


def test_the_reference_solver_gives_the_same_classifier():
    pytest.importorskip("cvxpy")
    views, y = [view[:60] for view in X], Y[:60]
    fast, exact = (CoLabeling(solver=name, max_iter=2).fit(views, y) for name in ("descent", "cvxpy"))
    assert np.corrcoef(fast.decision_function(X), exact.decision_function(X))[0, 1] > 0.99


def test_it_keeps_to_scikit_learns_conventions():
    model = CoLabeling(strategy=2, random_state=3)
    with pytest.raises(NotFittedError):
        model.predict(X)
    assert np.array_equal(clone(model).fit(X, Y).decision_function(X), model.fit(X, Y).decision_function(X))
    with pytest.raises(ValueError, match="view 0 has 3 features"):
        model.predict([X[0][:, :3], None])
    with pytest.raises(ValueError, match="fit saw 2"):
        model.predict(X[:1])


@pytest.mark.parametrize(
    ("settings", "arguments", "cause"),
    [
        ({"strategy": 4}, (X, Y), "strategy"),
        ({"share": 1}, (X, Y), "share"),
        ({"max_iter": 0}, (X, Y), "max_iter"),
        ({}, (X[0], Y), "list of matrices"),
        ({}, ([X[0], X[1][:5]], Y), "numbers of rows"),
        ({}, ([X[0], None], Y), "every view"),
        ({}, (X, Y[:5]), "each of the 600"),
        ({}, (X, 2 * Y), "y must hold"),
        ({}, (X, 0 * Y), "needs a positive"),
        ({}, (X, TRUTH, np.arange(600) // 10), "same for all the rows of a bag"),
    ],
)
def test_bad_input_is_named(settings, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        CoLabeling(**settings).fit(*arguments)
