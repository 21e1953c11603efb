from dataclasses import fields

import numpy as np
import pytest
from scipy import sparse

from model.synthetic import errors_left, learn, make_world, presence
from tagfix.errors import Cancelled
from tagfix.model import evidence
from tagfix.model.contract import KEPT_ERROR, Labels, Verdicts
from tagfix.model.evidence.mss2k import Mss2k
from tagfix.model.questions import informative_order
from tagfix.progress import Progress
from tagfix.workers import Workers


def assert_same(one, other):
    for part in fields(one):
        np.testing.assert_array_equal(getattr(one, part.name), getattr(other, part.name))


def test_jobs_and_restarts_do_not_change_the_result():
    world = make_world(tags=12, text=True)
    method = world.learner()
    in_one_go = learn(world, learn(world, learner=method), learner=method)
    restarted = learn(world, learn(world, jobs=3), jobs=2)
    assert restarted.step == 2
    assert_same(in_one_go.pairs, restarted.pairs)
    assert_same(in_one_go.figures, restarted.figures)
    assert in_one_go.figures.flips.sum() < 0.01 * world.given.sum()


def test_the_next_iteration_trains_the_classifiers_on_the_new_weights(monkeypatch):
    world = make_world(blur=3)
    first = learn(world)
    assert not np.array_equal(presence(first, world), presence(learn(world, first), world))
    monkeypatch.setattr(evidence, "KINDS", [kind for kind in evidence.KINDS if kind is not Mss2k])
    fresh, continued = (presence(learn(world, previous), world) for previous in (None, first))
    # Each iteration keeps other probes under that limit.
    assert fresh == pytest.approx(continued, abs=KEPT_ERROR)


@pytest.mark.parametrize("seen", [True, False])
def test_a_verdict_pins_its_pair_against_all_evidence(seen):
    world = make_world(images=300)
    rows, columns = np.nonzero(world.truth & world.given)
    verdicts = Verdicts(rows[:2], columns[:2], np.zeros(2, bool), np.full(2, seen))
    outcome = learn(world, verdicts=verdicts, mode="missing")
    assert presence(outcome, world)[rows[:2], columns[:2]].tolist() == [0, 0]
    assert errors_left(outcome, world, ~world.given) < 0.2


def test_seen_verdicts_reveal_what_the_given_tags_hide():
    # Only the obvious half of each tag's images was tagged, which looks like a clean, narrower tag.
    strength = np.random.default_rng(0).normal(size=(800, 4))
    world = make_world(truth=strength > 0)
    world.given = strength > 0.7
    world.views["image"].features[:, :4] = strength
    world.views["image"].features[:, 4:] = 0
    outcome = learn(world)
    assert errors_left(outcome, world) > 0.8
    rows, columns = np.arange(120), np.arange(120) % 4
    assert (
        errors_left(learn(world, outcome, verdicts=world.verdicts(rows, columns)), world, np.s_[120:]) < 0.6
    )
    in_bulk = learn(world, outcome, verdicts=world.verdicts(rows, columns, seen=False))
    assert errors_left(in_bulk, world, np.s_[120:]) > 0.7


def test_a_tag_is_taught_by_verdicts_alone():
    world = make_world()
    world.given[:, 1] = False
    outcome = learn(world, verdicts=world.verdicts(np.arange(80), 1))
    assert errors_left(outcome, world, np.s_[80:, 1]) < 0.5


@pytest.mark.parametrize("restarted", [False, True])
def test_one_tag_is_learned_again_and_the_others_stay(restarted):
    world = make_world(blur=2)
    method = world.learner()
    first, verdicts = learn(world, learner=method), world.verdicts(np.arange(60), 3)
    second = learn(world, first, learner=None if restarted else method, only=np.array([3]), verdicts=verdicts)
    others, after = [0, 1, 2, 4], presence(second, world)
    np.testing.assert_array_equal(after[:, others], presence(first, world)[:, others])
    np.testing.assert_array_equal(second.figures.missing_rate[others], first.figures.missing_rate[others])
    np.testing.assert_array_equal(after[:60, 3], world.truth[:60, 3])
    whole = presence(learn(world, first, verdicts=verdicts), world)
    assert np.abs(after - whole)[:, 3].mean() < 0.02


def test_a_cancelled_iteration_leaves_the_method_usable():
    world, steps = make_world(images=150), []
    labels = Labels(sparse.csr_array(world.given))
    expected = world.learner().iterate(labels, None, Workers(1), Progress(lambda *s: steps.append(s)))
    method = world.learner()
    for stage in dict.fromkeys(stage for stage, _, _ in steps):

        def cancel(reached, done, total, stage=stage):
            if reached == stage:
                raise Cancelled

        with pytest.raises(Cancelled):
            method.iterate(labels, None, Workers(1), Progress(cancel))
    assert_same(learn(world, learner=method).pairs, expected.pairs)


def test_questions_are_drawn_by_doubt():
    errors = np.repeat([0.5, 0.1, 0.99], 3000)
    order = informative_order(errors, errors, None, seed=1)
    assert sorted(order) == list(range(9000))
    assert informative_order(errors, errors, 600, seed=1).tolist() == order[:600].tolist()
    assert np.bincount(order[:600] // 3000) / 600 == pytest.approx([0.71, 0.26, 0.03], abs=0.05)
    assert informative_order(errors, errors, 600, seed=2).tolist() != order[:600].tolist()
    assert not len(informative_order(errors[:0], errors[:0], 5, seed=1))


def test_a_probe_is_asked_like_a_toss_up_but_a_pair_that_verdicts_settled_is_not():
    errors, first_errors = np.repeat([0.5, 0.001, 0.001], 3000), np.repeat([0.5, 0.001, 0.4], 3000)
    asked = informative_order(errors, first_errors, 600, seed=1)
    assert np.bincount(asked // 3000, minlength=3) / 600 == pytest.approx([0.5, 0.5, 0], abs=0.05)
