import numpy as np
import pytest

import tagfix
from tagfix.likeness import layout, space
from tagfix.model.contract import View

KINDS = 4


@pytest.fixture
def kinds(opened, tmp_path):
    """Four kinds of picture in turn, of which the first has a tag. The last image has no features."""
    names = [f"{number:03}.png" for number in range(201)]
    project = opened({name: ["first"] * (number % KINDS == 0) for number, name in enumerate(names)})
    features = np.eye(8)[np.arange(200) % KINDS] + np.random.default_rng(0).normal(0, 0.05, (200, 8))
    np.savez(tmp_path / "features.npz", ids=names[:200], features=features)
    project.run(1, views={"image": tmp_path / "features.npz"})
    return project


def kind_of(paths):
    return np.array([int(path[:3]) % KINDS for path in paths])


def test_similar_images_lie_together_also_those_that_only_follow_a_sample(kinds, monkeypatch):
    monkeypatch.setattr(space, "LANDMARKS", 80)
    kinds.exclude(["000.png"])
    shown = kinds.map()
    kind = kind_of(shown.images.paths())
    assert len(kind) == 199
    assert (shown.positions.min(), shown.positions.max()) == pytest.approx((0, 1))
    distances = np.linalg.norm(shown.positions[:, None] - shown.positions, axis=2)
    assert (kind[np.argsort(distances)[:, :10]] == kind[:, None]).all()
    assert all(len(set(kind[shown.groups == group])) == 1 for group in set(shown.groups))
    assert (shown.tagged("first") == (kind == 0)).all()
    assert (shown.matching("-first") == (kind != 0)).all()
    monkeypatch.setattr(layout, "_tsne", None)
    assert (kinds.map().positions == shown.positions).all()


def test_the_map_can_be_cancelled_while_it_is_laid_out(kinds):
    stages = []
    progress = tagfix.Progress(
        lambda stage, *_: stages.append(stage) or (len(stages) > 1 and progress.cancel())
    )
    with pytest.raises(tagfix.Cancelled):
        kinds.map(progress=progress)
    assert stages == [layout.STAGE] * 2


def test_the_order_by_likeness_keeps_each_kind_together(kinds):
    paths = list(kinds.images(order="similar").paths())
    assert paths.pop() == "200.png"
    assert np.count_nonzero(np.diff(kind_of(paths))) == KINDS - 1


def test_a_tags_suggestions_take_the_same_order(learned):
    likely, similar = (learned.suggestions(tag="cat", order=order) for order in ("likely", "similar"))
    images = {each.image for each in likely}
    assert [each.image for each in similar] == [
        p for p in learned.images(order="similar").paths() if p in images
    ]


@pytest.mark.parametrize("rows", [[[1, 0]], [[1, 0], [1, 0]], [[1, 0], [0, 1], [1, 0]]], ids=len)
def test_a_handful_of_images_have_a_map_too(rows):
    few = space.Space.of(np.arange(len(rows)), {"image": View(np.array(rows), np.ones(len(rows), bool))})
    positions, groups = layout.lay_out(few, tagfix.Progress())
    assert len(np.unique(positions, axis=0)) == len(set(groups)) == len(np.unique(rows, axis=0))
    assert sorted(few.ranks) == list(range(len(rows)))
