import numpy as np
import pytest

from model.synthetic import World, dense, errors_left, learn, make_world, presence
from tagfix.model.features.twins import twins_in
from tagfix.progress import Progress
from tagfix.workers import Workers

SCENES = 400


def with_bursts(shots=3, **how):
    """Each scene has detail of its own, and its shots were tagged together."""
    world, random = make_world(images=SCENES, **how), np.random.default_rng(5)
    features = np.hstack([world.views["image"].features, 1.5 * random.normal(size=(SCENES, 96))])
    scenes = np.repeat(np.arange(SCENES), shots)
    shaken = features[scenes] + 0.2 * random.normal(size=(len(scenes), 128))
    return World(world.truth[scenes], world.given[scenes], {"image": dense(shaken)}), scenes


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-3, 0), (1, 50)])
def test_bursts_are_found_in_features_of_any_scale(scale, shift):
    world, scenes = with_bursts()
    twins = twins_in(dense(world.views["image"].features * scale + shift), 0, Workers(1), Progress())
    assert np.array_equal(twins.ids[:, None] == twins.ids, scenes[:, None] == scenes)


def test_images_of_one_subject_are_no_twins():
    twins = twins_in(make_world(blur=0.5).views["image"], 0, Workers(1), Progress())
    assert len(twins.grouped) < 0.1 * len(twins.ids)  # The groups are loose, so a few pairs may meet.


def test_an_error_that_a_whole_burst_shares_is_found():
    world, _ = with_bursts()
    single, _ = with_bursts(shots=1)
    assert errors_left(learn(world), world) < errors_left(learn(single), single) + 0.08 < 0.5
    assert errors_left(learn(world, assume={"twins": False}), world) > 0.8


def test_co_labeling_does_not_let_a_twin_vouch_either():
    world, _ = with_bursts(tags=2, wrong=0)
    outcomes = (learn(world, method="co-labeling", assume={"twins": holds}) for holds in (True, False))
    held_out, vouched = (errors_left(outcome, world) for outcome in outcomes)
    assert held_out < min(vouched, 0.7)


def test_twins_mend_each_other_where_no_view_sees_the_tag():
    world, _ = with_bursts(shots=4, blur=1000, wrong=0, missing=0)
    world.given = world.truth & (np.random.default_rng(0).random(world.truth.shape) > 0.15)
    assert errors_left(learn(world), world) < 0.5


def test_a_verdict_speaks_for_a_twin():
    world, _ = with_bursts()
    firsts, columns = np.nonzero((world.given != world.truth)[::3])
    outcome = learn(world, verdicts=world.verdicts(3 * firsts, columns))
    assert ((presence(outcome, world) > 0.5) == world.truth)[3 * firsts + 1, columns].mean() > 0.95
