import numpy as np
import pytest
from scipy import sparse

from model.synthetic import learn, make_world, presence
from tagfix.errors import TagfixError
from tagfix.model.contract import Model
from tagfix.model.mitl import Mitl


@pytest.fixture(scope="module")
def learned():
    truth = np.random.default_rng(5).random((1400, 5)) < 0.3
    truth[:, 4] = truth[:, 0] & truth[:, 1] | truth[:, 0] & truth[:, 4]
    world = make_world(truth=truth, blur=2.5, text=True)
    world.given[:, 2] = False
    known, new = world.rows(np.s_[:700]), world.rows(np.s_[700:])
    return known, new, learn(known)


@pytest.mark.parametrize(
    ("used", "accuracy"), [(["image"], 0.87), (["text"], 0.83), (["image", "text"], 0.92)]
)
def test_new_images_are_tagged_from_any_views_with_calibrated_chances(learned, used, accuracy):
    _, new, outcome = learned
    predicted = Mitl.predict(outcome.model, {name: new.views[name] for name in used})
    assert list(predicted.view_presence) == used
    assert np.isnan(predicted.presence[:, 2]).all()
    chances, truth = np.delete(predicted.presence, 2, axis=1), np.delete(new.truth, 2, axis=1)
    assert ((chances > 0.5) == truth).mean() > accuracy
    for side in (chances > 0.5, chances <= 0.5):
        assert chances[side].mean() == pytest.approx(truth[side].mean(), abs=0.06)


def test_the_collection_s_own_images_get_what_the_reviewer_sees(learned):
    known, _, outcome = learned
    predicted = Mitl.predict(outcome.model, known.views, given=sparse.csr_array(known.given))
    assert np.nanmean(np.abs(predicted.presence - presence(outcome, known))) < 0.04
    by_tags, parent = predicted.view_presence["tags"][:, 4], known.given[:, 0]
    assert np.nanmean(by_tags[parent]) > np.nanmean(by_tags[~parent]) + 0.2


def test_the_model_survives_a_new_order_of_the_tags(learned):
    known, _, outcome = learned
    order = [4, 0, 3, 1, 2]
    moved = {
        name: np.concatenate([a[order], np.zeros_like(a[:1])]) for name, a in outcome.model.per_tag.items()
    }
    given = np.column_stack([known.given[:, order], np.zeros(700, bool)])
    before = Mitl.predict(outcome.model, known.views, given=sparse.csr_array(known.given))
    after = Mitl.predict(Model(outcome.model.shared, moved), known.views, given=sparse.csr_array(given))
    np.testing.assert_allclose(after.presence[:, :5], before.presence[:, order], atol=1e-4)
    np.testing.assert_allclose(
        after.view_presence["tags"][:, :5], before.view_presence["tags"][:, order], atol=1e-4
    )
    assert np.isnan(after.presence[:, 5]).all()


def test_a_view_that_was_not_learned_is_refused(learned):
    _, new, outcome = learned
    with pytest.raises(TagfixError, match="image or text"):
        Mitl.predict(outcome.model, {"sound": new.views["image"]})
