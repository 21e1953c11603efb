from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from colabeling_samples import make_truth, make_views
from tagfix.errors import Cancelled, TagfixError
from tagfix.methods.colabeling import training
from tagfix.methods.colabeling.method import CoLabelingMethod
from tagfix.model.contract import Labels, Model, Verdicts, View
from tagfix.model.learner import Learner
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.workers import Workers

pytestmark = pytest.mark.filterwarnings("error")

TRUTH = make_truth(shares=[0.7, 0.5, 0.3])
VIEWS = make_views(TRUTH)
FEW = TRUTH & (np.arange(600) < 80)[:, None]
UNTAGGED = ~FEW.any(1)
ALBUMS = np.arange(600) // 20
ALBUM_TAGS = ALBUMS[:, None] % 6 == np.arange(3)
ALBUM_TRUTH = ALBUM_TAGS & make_truth(shares=[0.6, 0.4, 1])
ALBUM_VIEWS = make_views(ALBUM_TRUTH)


def learn(given, views=VIEWS, mode="both", previous=None, only=None, jobs=1, progress=None, **labels):
    method = Learner(views, len(given), Settings(method="co-labeling", mode=mode))
    labels = Labels(sparse.csr_array(given), **labels)
    return method.iterate(labels, previous, Workers(jobs), progress or Progress(), only)


def presence(outcome, given):
    chances = given.astype(float)
    chances[outcome.pairs.rows, outcome.pairs.columns] = outcome.pairs.presence
    return chances


def answers(rows, column, present):
    return Verdicts(np.array(rows), np.full(len(rows), column), np.array(present), np.ones(len(rows), bool))


@pytest.mark.parametrize("names", [("image", "text"), ("image",)])
def test_tags_spread_to_the_untagged_images_with_honest_chances(names):
    outcome = learn(FEW, {name: VIEWS[name] for name in names})
    chances, truth = presence(outcome, FEW)[UNTAGGED], TRUTH[UNTAGGED]
    assert UNTAGGED[outcome.pairs.rows].all()
    assert ((chances > 0.5) == truth).mean() > 0.88
    assert chances[chances > 0.5].mean() == pytest.approx(truth[chances > 0.5].mean(), abs=0.08)
    assert (outcome.figures.view_quality[:, 0] > 0.9).all()
    assert (outcome.figures.weight_histogram.sum(1) == 600).all()
    assert outcome.figures.flips.sum() == (chances > 0.5).sum()


def test_each_view_has_its_own_honest_chance_and_none_where_it_is_lacking():
    pairs = learn(FEW).pairs
    text, truth = pairs.view_presence[:, 1], TRUTH[pairs.rows, pairs.columns]
    assert np.array_equal(np.isnan(text), ~VIEWS["text"].present[pairs.rows])
    assert text[text > 0.5].mean() == pytest.approx(truth[text > 0.5].mean(), abs=0.1)


@pytest.mark.parametrize("tags", [1, 2])
def test_a_few_examples_do_not_flood_a_collection_of_other_things(tags):
    truth = np.random.default_rng(0).integers(0, 10, (600, 1)) == np.arange(tags)
    given = truth & (truth.cumsum(0) <= 8)
    added = presence(learn(given, make_views(truth, noise=0.6)), given) > 0.5
    assert truth[added].mean() > 0.7
    assert added[truth].mean() > 0.6


def test_album_tags_are_removed_from_the_images_that_do_not_show_them():
    outcome = learn(ALBUM_TAGS, ALBUM_VIEWS, bags=ALBUMS)
    kept = presence(outcome, ALBUM_TAGS) > 0.5
    assert (kept == ALBUM_TRUTH)[ALBUM_TAGS].mean() > 0.92
    assert not kept[~ALBUM_TAGS].any()
    assert outcome.figures.wrong_rate == pytest.approx([0.4, 0.6, 0], abs=0.12)


@pytest.mark.parametrize(("mode", "changes"), [("both", {0, 1}), ("missing", {0}), ("wrong", {1})])
def test_a_tag_on_some_images_of_an_album_belongs_to_the_album_and_the_mode_holds(mode, changes):
    given = ALBUM_TAGS & (np.arange(600) % 2 == 0)[:, None]
    pairs = learn(given, ALBUM_VIEWS, mode, bags=ALBUMS).pairs
    assert set(given[pairs.rows, pairs.columns].astype(int)) == changes


def test_verdicts_are_fixed_in_every_candidate_and_in_the_outcome(monkeypatch):
    rows = [np.flatnonzero(UNTAGGED & (TRUTH[:, 0] == state))[0] for state in (False, True)]
    candidates, project = [], training.SemiSupervised.project
    monkeypatch.setattr(
        training.SemiSupervised, "project", lambda *a: candidates.append(project(*a)) or project(*a)
    )
    verdicts = answers(rows, 0, [True, False])
    outcome = learn(FEW, previous=learn(FEW), only=candidates.clear() or np.array([0]), verdicts=verdicts)
    assert presence(outcome, FEW)[rows, 0].tolist() == [1, 0]
    assert {tuple(candidate[rows]) for candidate in candidates} == {(True, False)}


def test_relearning_one_tag_leaves_the_others_as_they_were():
    first, rows = learn(FEW), np.flatnonzero(UNTAGGED)[:60]
    verdicts = answers(rows, 1, TRUTH[rows, 1])
    second = learn(FEW, previous=first, only=np.array([1]), verdicts=verdicts)
    changed = (presence(first, FEW) != presence(second, FEW))[rows[-1] + 1 :].any(0)
    assert changed.tolist() == [False, True, False]
    assert (second.step, second.figures.flips[1] < first.figures.flips[1]) == (2, True)
    afresh = learn(FEW, previous=replace(first, model=Model()), only=np.array([1]))
    assert np.array_equal(presence(afresh, FEW), presence(first, FEW))


def test_the_result_does_not_depend_on_the_number_of_jobs():
    assert np.array_equal(presence(learn(FEW, jobs=3), FEW), presence(learn(FEW), FEW))


def test_images_left_out_of_the_sample_are_scored_too(monkeypatch):
    for name, most in ("MOST_OPEN", 150), ("MOST_NEGATIVES", 25), ("MOST_POSITIVES", 15):
        monkeypatch.setattr(training, name, most)
    assert ((presence(learn(FEW), FEW) > 0.5) == TRUTH)[UNTAGGED].mean() > 0.85


@pytest.mark.parametrize(
    ("names", "right"), [(("image", "text"), 0.88), (("image",), 0.86), (("text",), 0.7)]
)
def test_new_images_are_tagged_from_any_views(names, right):
    truth = make_truth(shares=[0.7, 0.5, 0.3], seed=7)
    views = {name: make_views(truth, seed=8)[name] for name in names}
    predicted = CoLabelingMethod.predict(learn(FEW).model, views)
    has = np.any([view.present for view in views.values()], 0)
    assert tuple(predicted.view_presence) == names
    assert ((predicted.presence > 0.5) == truth)[has].mean() > right
    assert np.isnan(predicted.presence[~has]).all()


def test_new_images_are_not_taken_to_be_in_an_album():
    model = learn(ALBUM_TAGS, ALBUM_VIEWS, bags=ALBUMS).model
    predicted = CoLabelingMethod.predict(model, make_views(ALBUM_TRUTH, seed=8))
    assert ((predicted.presence > 0.5) == ALBUM_TRUTH).mean() > 0.92


def test_predicting_with_the_given_tags_matches_the_outcome():
    outcome = learn(FEW)
    predicted = CoLabelingMethod.predict(outcome.model, VIEWS, given=sparse.csr_array(FEW))
    assert np.abs(predicted.presence - presence(outcome, FEW)).mean() < 0.02


def test_a_tag_with_one_example_is_not_learned():
    given = np.column_stack([FEW, np.arange(600) == 0])
    outcome = learn(given)
    assert outcome.figures.learned.tolist() == [True, True, True, False]
    assert np.isnan(outcome.figures.missing_rate[3])
    assert np.isnan(CoLabelingMethod.predict(outcome.model, VIEWS).presence[:, 3]).all()


@pytest.mark.parametrize(
    ("given", "options", "note"),
    [
        (np.ones_like(TRUTH), {}, "every image has tags"),
        (FEW, {"mode": "wrong"}, "only adds"),
        (FEW, {"bags": np.zeros(600, int)}, "one album"),
    ],
)
def test_it_says_why_it_has_nothing_to_suggest(given, options, note):
    notes = []
    assert not len(learn(given, progress=Progress(on_note=notes.append), **options).pairs.rows)
    assert note in notes[0]


def test_it_can_be_cancelled_and_refuses_what_it_cannot_learn():
    progress = Progress()
    progress.cancel()
    with pytest.raises(Cancelled):
        learn(FEW, progress=progress)
    with pytest.raises(TagfixError, match="no tags"):
        learn(FEW[:, :0])
    with pytest.raises(TagfixError, match="no image has any features"):
        learn(FEW, {"image": View(np.zeros((600, 4)), np.zeros(600, bool))})


def test_tiny_and_degenerate_collections_give_valid_chances():
    for seed in range(120):
        random = np.random.default_rng(seed)
        images, tags = random.integers(1, 14), random.integers(1, 4)
        given = random.random((images, tags)) < random.choice([0, 0.2, 0.5, 1])
        views = make_views(given, seed, noise=random.choice([0, 1]))
        present = (random.random(images) < 0.8) | (np.arange(images) == 0)
        views["image"] = View(views["image"].features * present[:, None], present)
        rows, columns = np.nonzero(random.random(given.shape) < random.choice([0, 0.3, 1]))
        verdicts = Verdicts(rows, columns, *(random.random((2, len(rows))) < 0.5))
        bags = random.integers(0, random.integers(1, 6), images) if seed % 2 else None
        outcome = learn(given, views, verdicts=verdicts, bags=bags)
        chances = presence(outcome, given)
        assert ((chances >= 0) & (chances <= 1)).all(), seed
        assert np.array_equal(chances[rows, columns], verdicts.present), seed
        predicted = CoLabelingMethod.predict(outcome.model, views).presence
        assert np.isfinite(predicted[present][:, outcome.figures.learned]).all(), seed
