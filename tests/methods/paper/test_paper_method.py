from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from tagfix.errors import Cancelled, TagfixError
from tagfix.methods.paper import PaperMitl, one_tag
from tagfix.model.contract import KEPT_ERROR, Labels, Model, Verdicts, View
from tagfix.model.learner import Learner
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.workers import Workers

IMAGES = 300
random = np.random.default_rng(0)
TRUTH = random.random((IMAGES, 4)) < 0.5
GIVEN = TRUTH ^ (random.random(TRUTH.shape) < 0.12)
PIXELS = (TRUTH @ random.normal(size=(4, 16)) + 0.5 * random.normal(size=(IMAGES, 16)) + 5).astype(np.float16)
WORDS = np.repeat(TRUTH, 5, axis=1) & (random.random((IMAGES, 20)) < 0.6)
VIEWS = {
    "image": View(PIXELS, np.ones(IMAGES, bool)),
    "text": View(sparse.csr_array(WORDS / np.sqrt(WORDS.sum(1, keepdims=True).clip(1))), WORDS.any(1)),
}
IMAGE_ONLY = {"image": VIEWS["image"]}
LABELS = Labels(sparse.csr_array(GIVEN))


def run(views=VIEWS, labels=LABELS, iterations=2, previous=None, only=None, jobs=1, **settings):
    method = Learner(views, labels.given.shape[0], Settings(method="mitl-paper", **settings))
    for _ in range(iterations):
        previous = method.iterate(labels, previous, Workers(jobs), Progress(), only)
    return previous


def presence(outcome, given=GIVEN):
    chances = given.astype(np.float32)
    chances[outcome.pairs.rows, outcome.pairs.columns] = outcome.pairs.presence
    return chances


def errors(tags):
    return np.sum(tags != TRUTH)


@pytest.mark.parametrize(("views", "names"), [(VIEWS, ("image", "text")), (IMAGE_ONLY, ("image", "tags"))])
def test_most_errors_are_put_right(views, names):
    # These tags say nothing about each other, and the paper's R would tie the pixels to that noise.
    outcome = run(views, iterations=3, coupling=None if "text" in views else 0.1)
    assert (outcome.step, outcome.views) == (3, names)
    assert errors(presence(outcome) > 0.5) < errors(GIVEN) / 2
    assert (outcome.figures.view_quality[:, 0] > 0.75).all()
    assert (outcome.figures.weight_histogram.sum(1) == IMAGES).all()


def test_a_tag_is_no_evidence_for_itself():
    outcome = run(IMAGE_ONLY)
    assert not outcome.model.tag_by_tag["normal_b"][np.arange(4), :, np.arange(4)].any()
    assert (outcome.figures.view_quality[:, 1] < 0.65).all()


def test_the_missing_mode_only_adds():
    given = TRUTH & GIVEN
    chances = presence(run(labels=Labels(sparse.csr_array(given)), mode="missing"), given)
    assert (chances[given] == 1).all()
    assert errors(chances > 0.5) < errors(given) * 0.7


def test_the_wrong_mode_shows_the_removals_of_the_same_learning():
    assert np.array_equal(presence(run(iterations=3, mode="wrong")), presence(run(iterations=3)) * GIVEN)


def test_each_iteration_trains_on_the_weights_that_the_last_one_left(monkeypatch):
    trained_on, learn_step = [], one_tag.learn_step

    def spy(a, b, tags, rows, weights, *rest):
        trained_on.append(weights.copy())
        return learn_step(a, b, tags, rows, weights, *rest)

    third = run(iterations=3)
    monkeypatch.setattr(one_tag, "learn_step", spy)
    run(previous=third, iterations=1)
    np.testing.assert_allclose((1 + np.transpose(trained_on)) / 2, presence(third), atol=KEPT_ERROR)


@pytest.mark.parametrize("mode", ["both", "missing", "wrong"])
def test_verdicts_pin_their_weights(mode):
    rows = np.arange(40)
    verdicts = Verdicts(rows, np.zeros(40, int), ~TRUTH[rows, 0], rows % 2 == 0)
    chances = presence(run(labels=replace(LABELS, verdicts=verdicts), mode=mode))
    assert np.array_equal(chances[rows, 0], verdicts.present)


def test_images_may_lack_either_view_or_both():
    has_pixels = np.arange(IMAGES) % 4 > 0
    outcome = run(VIEWS | {"image": View(PIXELS * has_pixels[:, None], has_pixels)})
    present = np.column_stack([has_pixels, VIEWS["text"].present])
    assert np.array_equal(~np.isnan(outcome.pairs.view_presence), present[outcome.pairs.rows])
    blind = ~present.any(1)
    assert blind.any() and np.array_equal(presence(outcome)[blind], GIVEN[blind])
    assert errors(presence(outcome) > 0.5) < errors(GIVEN)


def test_a_rare_tag_and_a_universal_one_are_left_alone():
    given = np.column_stack([GIVEN, np.arange(IMAGES) == 0, np.ones(IMAGES, bool)])
    outcome = run(labels=Labels(sparse.csr_array(given)))
    assert outcome.figures.learned.tolist() == [True] * 4 + [False] * 2
    assert outcome.pairs.columns.max() == 3
    assert np.isnan(outcome.figures.missing_rate[4:]).all()
    assert np.isnan(PaperMitl.predict(outcome.model, VIEWS).presence[:, 4:]).all()


def test_one_tag_and_no_text():
    outcome = run(IMAGE_ONLY, Labels(sparse.csr_array(GIVEN[:, :1])))
    assert np.mean((presence(outcome, GIVEN[:, :1]) > 0.5) == TRUTH[:, :1]) > 0.93


def test_only_the_tags_asked_for_are_relearned():
    before = run()
    after = run(previous=before, iterations=1, only=np.array([2]))
    whole = run(previous=before, iterations=1)
    assert np.array_equal(presence(after), np.where(np.arange(4) == 2, presence(whole), presence(before)))
    assert np.array_equal(after.figures.flips, np.where(np.arange(4) == 2, whole.figures.flips, 0))


def test_changed_features_start_over():
    again = run(previous=replace(run(), model=Model()), iterations=1, only=np.array([0]))
    assert again.step == 1
    assert np.array_equal(presence(again), presence(run(iterations=1)))


def test_the_result_depends_on_the_seed_and_not_on_the_jobs():
    assert np.array_equal(presence(run()), presence(run(jobs=2)))
    assert not np.array_equal(presence(run()), presence(run(seed=1)))


@pytest.mark.parametrize(
    "setting", [{"neighbours": 1}, {"coupling": 0.0}, {"sure_weight": 0.95}, {"doubted_weight": 0.05}]
)
def test_u_r_e_and_c_take_effect(setting):
    assert not np.array_equal(presence(run(mode="missing", **setting)), presence(run(mode="missing")))


@pytest.mark.parametrize("names", [["image"], ["text"], ["image", "text"]])
def test_either_view_predicts_alone(names):
    prediction = PaperMitl.predict(run().model, {name: VIEWS[name] for name in names})
    assert list(prediction.view_presence) == names
    assert np.mean((prediction.presence > 0.5) == TRUTH) > 0.85


@pytest.mark.parametrize("views", [VIEWS, IMAGE_ONLY])
def test_predicting_the_collection_repeats_the_outcome(views):
    outcome = run(views, iterations=3)
    predicted = PaperMitl.predict(outcome.model, views, given=LABELS.given).presence
    np.testing.assert_allclose(predicted, presence(outcome), atol=KEPT_ERROR)


def test_predicting_from_a_view_that_was_not_learned():
    with pytest.raises(TagfixError, match="learned from the view image"):
        PaperMitl.predict(run(IMAGE_ONLY).model, {"text": VIEWS["text"]})


def test_a_third_view_is_named_and_cancelling_stops_the_work():
    notes = []
    progress = Progress(on_note=notes.append)
    progress.cancel()
    with pytest.raises(Cancelled):
        PaperMitl({"own": VIEWS["image"]} | VIEWS, Settings()).iterate(LABELS, None, Workers(1), progress)
    assert "leaves out own" in notes[0]
