import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from model.synthetic import World, dense, errors_left, learn, make_world, presence
from tagfix.model import batch
from tagfix.model.contract import KEPT_ERROR, View
from tagfix.model.features import projection


def test_most_errors_are_found_with_honest_chances():
    world = make_world(images=800, blur=2.2, text=True)
    outcome = learn(world)
    assert outcome.views == ("image", "text", "tags", "neighbours")
    assert errors_left(outcome, world) < 0.35
    doubt = np.abs(presence(outcome, world) - world.given)
    # Only a few probes are kept under the limit, for the informative questions.
    assert 0 < (doubt[doubt > 0] < KEPT_ERROR).mean() < 0.1
    assert doubt[doubt > 0.5].mean() == pytest.approx(
        (world.given != world.truth)[doubt > 0.5].mean(), abs=0.06
    )
    assert (outcome.figures.weight_histogram.sum(axis=1) == 800).all()
    assert outcome.figures.flips.tolist() == (doubt > 0.5).sum(axis=0).tolist()


def test_each_tag_gets_its_own_rates():
    missing, wrong = np.array([0, 0, 0.25, 0.5, 0.7]), np.array([0, 0.15, 0, 0.05, 0])
    world = make_world(images=900, missing=missing, wrong=wrong)
    figures, right = learn(world).figures, (world.given & world.truth).sum(axis=0)
    assert figures.missing_rate == pytest.approx(1 - right / world.truth.sum(axis=0), abs=0.06)
    assert figures.wrong_rate == pytest.approx(1 - right / world.given.sum(axis=0), abs=0.06)


@pytest.mark.parametrize("blur", [1.2, 3, 1000])
def test_clean_tags_are_left_alone_however_weak_the_features(blur):
    world = make_world(missing=0, wrong=0, blur=blur)
    assert ((presence(learn(world), world) > 0.5) != world.given).sum() < 0.02 * world.given.sum()


def test_a_view_of_noise_is_known_as_such():
    world = make_world()
    world.views["noise"] = dense(np.random.default_rng(1).normal(size=(400, 8)))
    outcome = learn(world)
    quality = dict(zip(outcome.views, outcome.figures.view_quality.mean(axis=0), strict=True))
    assert quality["image"] > 0.8 > 0.6 > quality["noise"]
    assert errors_left(outcome, world) < 0.2


def test_untagged_images_get_suggestions():
    world = make_world(images=600, tags=10, missing=0, wrong=0)
    world.given[100:] = False
    assert errors_left(learn(world), world) < 0.3


def test_careless_taggers_are_told_from_sparse_images():
    world = make_world(images=700, tags=10, missing=np.linspace(0, 0.9, 700)[:, None], wrong=0)
    assert errors_left(learn(world), world) < 0.2


def test_one_tag_vouches_for_another():
    truth = np.random.default_rng(2).random((600, 4)) < 0.3
    world = make_world(truth=truth, missing=0.25, wrong=0)
    world.truth = np.column_stack([truth, truth[:, 0]])
    world.given = np.column_stack([world.given, truth[:, 0]])
    world.views = {}
    outcome = learn(world)
    assert outcome.views == ("tags",)
    assert errors_left(outcome, world, np.s_[:, 0]) < 0.1


@pytest.mark.parametrize(("rivals", "left"), [(4, 0.15), (1, 0.85)], ids=["at random", "always as the same"])
def test_a_misfiled_image_moves_to_exactly_one_class(rivals, left):
    random = np.random.default_rng(3)
    classes = random.integers(5, size=400)
    world = make_world(truth=np.eye(5, dtype=bool)[classes], blur=0.8)
    world.given = np.eye(5, dtype=bool)[
        np.where(random.random(400) < 0.15, (classes + 1 + random.integers(rivals, size=400)) % 5, classes)
    ]
    outcome = learn(world)
    assert "tags" not in outcome.views
    assert errors_left(outcome, world) < left
    assert presence(outcome, world).sum(axis=1).max() < 1 + 2 * KEPT_ERROR


def test_an_image_without_the_first_view_is_judged_by_the_others():
    world = make_world(images=600, text=True, wrong=0)
    readable = np.arange(600) >= 150
    world.views["image"] = dense(world.views["image"].features, readable)
    outcome = learn(world)
    assert (np.isnan(outcome.pairs.view_presence[:, 0]) == ~readable[outcome.pairs.rows]).all()
    assert errors_left(outcome, world, ~readable) < 0.7
    assert errors_left(outcome, world, readable) < 0.2


@pytest.mark.parametrize(("mode", "given"), [("missing", False), ("wrong", True)])
def test_a_mode_keeps_one_kind_of_change(mode, given):
    world = make_world(wrong=0.1)
    outcome = learn(world, mode=mode)
    assert set(world.given[outcome.pairs.rows, outcome.pairs.columns]) == {given}
    assert errors_left(outcome, world, world.given == given) < 0.3


def test_a_tag_with_two_unlike_examples_gets_modest_chances():
    world = make_world(images=200)
    world.given[:, 2] = np.arange(200) < 2
    outcome = learn(world)
    assert outcome.figures.learned.all()
    assert np.abs(presence(outcome, world) - world.given)[:, 2].max() < 0.6


def test_a_small_collection_with_many_wrong_tags_is_cleaned():
    worlds = [make_world(images=200, wrong=0.1, seed=seed) for seed in range(3)]
    assert np.mean([errors_left(learn(world), world) for world in worlds]) < 0.45


@pytest.mark.parametrize("seed", range(3))
def test_useless_features_leave_a_small_collection_alone(seed):
    world = make_world(images=100, blur=1000, seed=seed)
    assert ((presence(learn(world), world) > 0.5) != world.given).sum() <= 0.02 * world.given.sum()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(25))
def test_tiny_collections_and_useless_views_change_next_to_nothing(seed):
    random = np.random.default_rng(seed)
    images, tags = random.choice([1, 5, 8, 20]), random.choice([1, 2, 4])
    given = random.random((images, tags)) < random.choice([0, 0.5, 0.5, 1])
    everyone = np.ones(images, bool)
    views = {
        "image": dense(random.normal(size=(images, 50)), random.random(images) < random.choice([0, 0.5, 1])),
        "constant": dense(np.ones((images, 3))),
        "text": View(sparse.csr_array((images, 0), dtype=np.float32), ~everyone),
    }
    world = World(given, given, {name: view for name, view in views.items() if random.random() < 0.7})
    outcome = learn(world, learn(world))
    # An image without tags may never have been looked at, so it may get the common ones.
    assert (np.abs(presence(outcome, world) - given)[given.any(axis=1)] < 0.6).all()
    assert np.isfinite(outcome.pairs.presence).all()
    assert np.isfinite(outcome.figures.wrong_rate[outcome.figures.learned]).all()


def test_the_ways_of_a_large_collection_give_the_same_suggestions(monkeypatch):
    world = make_world(images=1100, text=True)
    small = presence(learn(world), world)
    monkeypatch.setattr(projection, "FLOAT32_IMAGES", 0)
    monkeypatch.setattr(batch, "BLOCK_PAIRS", 1)
    assert presence(learn(world), world) == pytest.approx(small, abs=0.03)


def test_the_index_finds_nearly_the_exact_neighbours():
    # A process of its own, since on macOS faiss cannot share one with scikit-learn's OpenMP.
    script = """
import numpy as np
from model.synthetic import make_world
from tagfix.model.features import neighbours, projection
from tagfix.progress import Progress
from tagfix.workers import Workers

work = Workers(2), Progress()
view = projection.project(make_world(images=3000).views["image"], 0, *work)
exact = neighbours.find_neighbours(view.reduced, view.present, 0, *work).rows
neighbours.EXACT_IMAGES = 0
first, second = (neighbours.find_neighbours(view.reduced, view.present, 0, *work).rows for _ in range(2))
assert (first != np.arange(3000)[:, None]).all() and (first == second).all()
assert (exact[:, :, None] == first[:, None, :]).any(axis=2).mean() > 0.9
"""
    subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[1], check=True)


def test_with_useless_features_tags_that_often_go_together_do_no_harm():
    random = np.random.default_rng(0)
    scene = np.arange(1500) % 5
    truth = random.random((1500, 30)) < np.where(scene[:, None] == np.arange(30) % 5, 0.55, 0.01)
    world = make_world(truth=truth, missing=0.3, wrong=0.005, blur=1000)
    changed = np.abs(presence(learn(world), world) - world.given) > 0.5
    mistaken = world.given != truth
    assert (changed & ~mistaken).sum() - (changed & mistaken).sum() < 0.05 * mistaken.sum()
