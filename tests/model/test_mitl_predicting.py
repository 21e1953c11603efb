import numpy as np
import pytest

from model.synthetic import learn, make_world
from tagfix.model.contract import NewImages
from tagfix.model.numerics import logit
from tagfix.progress import Progress
from tagfix.workers import Workers


@pytest.fixture(scope="module")
def learned():
    """The scorer is made as after a restart: from the stored pool alone."""
    truth = np.random.default_rng(5).random((1400, 5)) < 0.3
    truth[:, 4] = truth[:, 0] & truth[:, 1] | truth[:, 0] & truth[:, 4]
    world = make_world(truth=truth, blur=2.5, text=True)
    world.given[:, 2] = False
    known, new = world.rows(np.s_[:700]), world.rows(np.s_[700:])
    outcome = learn(known)
    return new, outcome, known.learner().method.scorer(known.labels(), outcome, Workers(1), Progress())


@pytest.mark.parametrize(
    ("used", "accuracy"), [(["image"], 0.87), (["text"], 0.83), (["image", "text"], 0.92)]
)
def test_new_images_are_tagged_from_any_views_with_calibrated_chances(learned, used, accuracy):
    new, _, scorer = learned
    predicted = scorer.predict(NewImages(700, {name: new.views[name] for name in used}))
    assert [name for name in predicted.view_presence if name != "neighbours"] == used
    assert np.isnan(predicted.presence[:, 2]).all()
    chances, truth = np.delete(predicted.presence, 2, axis=1), np.delete(new.truth, 2, axis=1)
    assert ((chances > 0.5) == truth).mean() > accuracy
    for side in (chances > 0.5, chances <= 0.5):
        assert chances[side].mean() == pytest.approx(truth[side].mean(), abs=0.06)


def test_the_collection_s_own_images_get_what_the_reviewer_sees(learned):
    _, outcome, scorer = learned
    again = scorer.pairs(outcome.pairs.rows, outcome.pairs.columns)
    by_key = np.argsort(again.keys)
    assert (
        np.abs(again.presence[by_key] - outcome.pairs.presence[np.argsort(outcome.pairs.keys)]).mean() < 0.01
    )


def test_a_tag_s_terms_leave_only_its_baseline(learned):
    pairs = learned[1].pairs
    for column in (0, 4):
        own = (pairs.columns == column) & (np.abs(logit(pairs.presence)) < 8)
        assert np.ptp(logit(pairs.presence[own]) - pairs.terms[own].sum(axis=1)) < 0.01
