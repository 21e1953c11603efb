"""What every method owes the engine."""

import numpy as np
import pytest
from scipy import sparse

from model.synthetic import World, errors_left, learn, make_world, presence
from tagfix.errors import Cancelled
from tagfix.methods import METHOD_CLASSES, method_class
from tagfix.model.contract import Labels, Verdicts
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.workers import Workers


@pytest.fixture(params=METHOD_CLASSES)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def world():
    return make_world(images=200, tags=3, wrong=0, blur=0.8, text=True)


def run(name, world, previous=None, mode="both", **arguments):
    return learn(world, previous, method=name, mode=mode, **arguments)


def test_it_keeps_each_pair_once_with_a_chance_and_leaves_fewer_errors(name, world):
    outcome = run(name, world)
    pairs = outcome.pairs
    assert len(set(zip(pairs.rows, pairs.columns, strict=True))) == len(pairs.rows)
    assert ((pairs.presence >= 0) & (pairs.presence <= 1)).all()
    assert pairs.view_presence.shape == (len(pairs.rows), len(outcome.views))
    assert outcome.step == 1 and outcome.figures.learned.all()
    assert errors_left(outcome, world) < 1


def test_the_number_of_jobs_changes_nothing(name, world):
    np.testing.assert_array_equal(*(presence(run(name, world, jobs=jobs), world) for jobs in (1, 2)))


def test_a_verdict_stands(name, world):
    rows = [np.flatnonzero(world.truth[:, 0] & world.given[:, 0])[0], np.flatnonzero(~world.truth[:, 0])[0]]
    verdicts = Verdicts(np.array(rows), np.zeros(2, int), np.array([False, True]), np.ones(2, bool))
    assert presence(run(name, world, verdicts=verdicts), world)[rows, 0].tolist() == [0, 1]


def test_only_the_asked_kind_of_change_is_made(name, world):
    assert (presence(run(name, world, mode="missing"), world)[world.given] == 1).all()


def test_one_tag_is_learned_again_and_the_others_stay(name, world):
    first = run(name, world)
    again = run(name, world, first, only=np.array([1]), verdicts=world.verdicts(np.arange(40), 1))
    before, after = presence(first, world), presence(again, world)
    assert (before[:, [0, 2]] == after[:, [0, 2]]).all() and (after[:40, 1] == world.truth[:40, 1]).all()


def test_an_empty_tag_and_a_tag_on_every_image_do_no_harm(name, world):
    given = np.column_stack([world.given, np.zeros(200, bool), np.ones(200, bool)])
    odd = World(given, given, world.views)
    assert ((presence(run(name, odd), odd) > 0.5) == given)[:, 3:].all()


def test_its_scorer_says_of_the_collection_what_the_iteration_said(name, world):
    learner = world.learner(method=name)
    outcome = learn(world, learner=learner)
    scorer, pairs = learner.method.scorer(world.labels(), outcome, Workers(1), Progress()), outcome.pairs
    again = scorer.pairs(pairs.rows, pairs.columns)
    assert np.abs(again.presence[np.argsort(again.keys)] - pairs.presence).mean() < 0.05


def test_it_can_be_stopped(name, world):
    progress = Progress(lambda *_: progress.cancel())
    method = method_class(name)(world.views, Settings(method=name))
    with pytest.raises(Cancelled):
        method.iterate(Labels(sparse.csr_array(world.given)), None, Workers(1), progress)
