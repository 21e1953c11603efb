"""Each behaviour that earns F1, on data that switches it on. Switched off, it must do clearly worse."""

import numpy as np
import pytest

from model.synthetic import (
    World,
    assumed,
    crowd_for,
    dense,
    errors_left,
    learn,
    make_world,
    names_for,
    presence,
    scenes_world,
    text_view,
)
from tagfix.model import evidence
from tagfix.model.contract import UserScores
from tagfix.model.evidence.diligence import Diligence
from tagfix.model.evidence.names import NameMatch
from tagfix.model.evidence.neighbours import NeighbourVote
from tagfix.model.evidence.other_tags import OtherTags
from tagfix.model.evidence.regions import RegionRidge
from tagfix.model.evidence.ridge import Ridge
from tagfix.model.numerics import sigmoid


@pytest.fixture
def without(monkeypatch):
    def leave_out(*kinds):
        monkeypatch.setattr(evidence, "KINDS", [kind for kind in evidence.KINDS if kind not in kinds])

    return leave_out


def iterated(world, labels, count=3):
    learner, outcome = world.learner(), None
    for _ in range(count):
        outcome = learn(world, outcome, learner=learner, labels=labels)
    return outcome


def test_a_selective_tagger_is_recognised_and_the_less_obvious_tags_are_found(without):
    random = np.random.default_rng(0)
    strength, diligence = random.normal(size=(2500, 6)), random.normal(size=(2500, 1))
    truth = strength > 0.5
    given = truth & (random.random(truth.shape) < sigmoid(-4.2 + 1.6 * strength + diligence))
    words = random.random((2500, 60)) < 0.15 * sigmoid(1.5 * diligence)
    features = np.hstack([strength + 0.3 * random.normal(size=truth.shape), random.normal(size=(2500, 10))])
    world = World(truth, given, {"image": dense(features), "text": text_view(words)})
    outcome = learn(world)
    assert assumed(outcome)["selective"]
    assert errors_left(outcome, world) < 0.45
    assert errors_left(learn(world, assume={"selective": False}), world) > errors_left(outcome, world) + 0.1
    without(Diligence)
    assert errors_left(learn(world), world) > errors_left(outcome, world) + 0.1


def test_an_even_tagger_of_sparse_tags_is_not_taken_for_selective():
    truth = np.random.default_rng(1).random((1500, 8)) < 0.12
    assert not assumed(learn(make_world(truth=truth, wrong=0.005, text=True)))["selective"]


def test_images_that_nobody_looked_at_do_not_count_as_negatives():
    world = make_world(images=1500, tags=10, missing=0, wrong=0)
    world.given[60:] = False
    assert errors_left(learn(world), world) < 0.35
    assert errors_left(learn(world, assume={"unlooked": False}), world) > 0.45


def test_the_regression_finds_what_is_spread_over_many_features(without):
    world = make_world(images=600, tags=20, blur=1)
    left = errors_left(learn(world), world)
    without(Ridge)
    assert left < errors_left(learn(world), world) - 0.05


def test_the_neighbours_find_what_no_plane_can(without):
    random = np.random.default_rng(2)
    places = random.normal(size=(800, 3))
    world = make_world(truth=places * np.roll(places, 1, axis=1) > 0)
    world.views = {"image": dense(places)}
    assert errors_left(learn(world), world) < 0.4
    without(NeighbourVote)
    assert errors_left(learn(world), world) > 0.6


def test_the_other_tags_find_what_the_features_blur(without):
    truth = np.repeat(np.random.default_rng(3).random((800, 4)) < 0.3, 3, axis=1)
    world = make_world(truth=truth, blur=12)
    left = errors_left(learn(world), world)
    without(OtherTags)
    assert left < errors_left(learn(world), world) - 0.15


def test_rare_tags_borrow_from_the_common_ones():
    rates = np.append(np.full(6, 0.25), np.full(30, 0.012))
    world = make_world(truth=np.random.default_rng(4).random((1000, 36)) < rates, wrong=0, blur=0.5)
    assert errors_left(learn(world), world, np.s_[:, 6:]) < 0.6


@pytest.mark.parametrize("kind", [NameMatch, RegionRidge])
def test_the_regions_find_what_the_whole_picture_hides(without, kind):
    world = make_world(images=500, tags=6, blur=1000, truth=np.random.default_rng(5).random((500, 6)) < 0.2)
    without(*{NameMatch, RegionRidge} - {kind})
    assert errors_left(learn(world, labels=world.labels(names=names_for(world.truth))), world) < 0.4


def test_names_that_mean_nothing_do_no_harm():
    world = make_world(blur=2)
    names = names_for(np.random.default_rng(6).random(world.truth.shape) < 0.3)
    outcome = learn(world, labels=world.labels(names=names))
    assert errors_left(outcome, world) < errors_left(learn(world), world) + 0.06
    assert np.isnan(outcome.figures.seen_by_name).all()


def test_verdicts_speak_for_similar_images():
    world, random = scenes_world(), np.random.default_rng(7)
    assert errors_left(learn(world), world) > 0.9
    verdicts = world.verdicts(
        *np.unravel_index(random.permutation(world.truth.size)[:300], world.truth.shape)
    )
    assert errors_left(learn(world, verdicts=verdicts), world) < 0.3


def test_a_users_scores_find_errors_that_follow_the_content():
    world = scenes_world()
    logits = 4 * (2.0 * world.truth - 1) + np.random.default_rng(8).normal(size=world.truth.shape)
    labels = world.labels(scores={"mine": UserScores(np.arange(6), logits)})
    assert errors_left(learn(world, labels=labels), world) < 0.2


def test_classes_are_cleaned_better_as_classes():
    random = np.random.default_rng(9)
    classes = random.integers(6, size=600)
    world = make_world(truth=np.eye(6, dtype=bool)[classes], blur=1.5)
    world.given = np.eye(6, dtype=bool)[
        np.where(random.random(600) < 0.3, random.integers(6, size=600), classes)
    ]
    assert (
        errors_left(learn(world), world) < errors_left(learn(world, assume={"classes": False}), world) - 0.02
    )


def one_class(truth, accuracies, random):
    classes = truth.shape[1]
    wrong = (truth.argmax(axis=1) + 1 + random.integers(classes - 1, size=len(truth))) % classes
    return np.eye(classes, dtype=bool)[
        np.where(random.random(len(truth)) < accuracies, truth.argmax(axis=1), wrong)
    ]


def many_tags(truth, accuracies, random):
    draws, accuracies = random.random(truth.shape), accuracies[:, None]
    return np.where(truth, draws < accuracies, draws > 0.6 + 0.4 * accuracies)


@pytest.mark.parametrize("answer", [one_class, many_tags])
def test_hearing_each_annotator_beats_their_vote(answer):
    random = np.random.default_rng(10)
    truth = np.eye(5, dtype=bool)[random.integers(5, size=600)] if answer is one_class else None
    world = make_world(images=600, truth=truth, blur=4)
    annotations = crowd_for(world, answer, [0.95, 0.9, 0.9, 0.45, 0.4, 0.35, 0.3])
    outcome = iterated(world, world.labels(annotations=annotations))
    assert errors_left(outcome, world) < min(errors_left(learn(world), world) - 0.15, 0.65)
    doubt = np.abs(presence(outcome, world) - world.given)
    assert doubt[doubt > 0.5].mean() == pytest.approx(
        (world.given != world.truth)[doubt > 0.5].mean(), abs=0.15
    )
