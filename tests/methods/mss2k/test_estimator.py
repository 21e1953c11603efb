import sys

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.svm import SVC

from tagfix.errors import TagfixError
from tagfix.methods.mss2k.estimator import MSS2K

random = np.random.default_rng(0)
Y = np.tile([1, -1], 60)
A, B = ((random.normal(size=(120, width)) + 0.8 * Y[:, None]) / 3 for width in (8, 6))
TAGS = random.random((120, 5)) < 0.3


def test_either_view_predicts_alone_and_both_by_their_mean():
    model = MSS2K().fit((A[:80], B[:80]), Y[:80], TAGS[:80])
    passed = (A[80:], None), (None, B[80:]), (A[80:], B[80:])
    assert all(model.score(views, Y[80:]) >= 0.9 for views in passed)
    a, b, both = map(model.decision_function, passed)
    np.testing.assert_allclose(both, (a + b) / 2, atol=1e-6)


def test_without_coupling_each_view_is_an_svm():
    model = MSS2K(coupling=0, cost_b=3, tol=1e-5).fit((A, B), Y)
    for normal, view, cost in zip(model.coef_, (A, B), (1, 3), strict=True):
        np.testing.assert_allclose(normal, SVC(kernel="linear", C=cost).fit(view, Y).coef_[0], atol=0.02)


def test_both_solvers_reach_the_same_objective():
    pytest.importorskip("cvxpy")
    y = Y * np.linspace(0, 1, 120)
    fast, reference = (MSS2K(solver=name).fit((A, B), y, TAGS) for name in ("descent", "cvxpy"))
    assert fast.objective_ == pytest.approx(reference.objective_, rel=1e-3)


def test_lists_sparse_matrices_and_booleans_give_the_same_model():
    plain = MSS2K().fit((A, B), Y, TAGS)
    other = MSS2K().fit([A.tolist(), sparse.coo_matrix(B)], Y > 0, sparse.csc_matrix(TAGS.astype(int)))
    assert other.objective_ == pytest.approx(plain.objective_, rel=1e-3)
    assert np.array_equal(other.predict((A, B)), plain.predict((A, B)) > 0)


def test_a_clone_keeps_the_parameters_and_repeats_the_fit():
    model = MSS2K(neighbours=2).set_params(coupling=0.3).fit((A, B), Y, TAGS)
    copy = clone(model)
    assert copy.get_params() == model.get_params()
    with pytest.raises(NotFittedError):
        copy.predict((A, B))
    assert np.array_equal(copy.fit((A, B), Y, TAGS).coef_[0], model.coef_[0])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((A, Y), "pair of matrices"),
        (((A, None), Y), "both views"),
        (((A, B[:5]), Y), "view b has 5"),
        (((A, B * np.nan), Y), "view b contains NaN"),
        (((A, B), Y[:5]), "one weight for each of the 120"),
        (((A, B), 2 * Y), "between -1 and 1"),
        (((A, B), (Y + 1) // 2), "0/1 labels as booleans"),
        (((A, B), Y, TAGS[:5]), "other_tags has 5 rows"),
    ],
)
def test_bad_data_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        MSS2K().fit(*arguments)


@pytest.mark.parametrize(
    ("name", "bad"),
    [("solver", "smo"), ("cost_a", 0), ("coupling", np.nan), ("neighbours", 1.5), ("tol", "1")],
)
def test_bad_parameters_are_named(name, bad):
    with pytest.raises(ValueError, match=name):
        MSS2K(**{name: bad}).fit((A, B), Y)


def test_swapped_views_are_noticed():
    with pytest.raises(ValueError, match="view a has 6 features, and fit saw 8"):
        MSS2K().fit((A, B), Y).predict((B, A))


def test_stopping_early_warns():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        MSS2K(max_iter=1).fit((A, B), Y)


def test_the_reference_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "cvxpy", None)
    with pytest.raises(TagfixError, match="'reference' extra"):
        MSS2K(solver="cvxpy").fit((A, B), Y)
