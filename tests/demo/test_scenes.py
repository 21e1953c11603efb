import json

import numpy as np
import pytest
from sklearn.linear_model import RidgeCV
from sklearn.metrics import roc_auc_score

from encoders.conftest import Album
from tagfix.demo.scenes import TAGS, draw_collection
from tagfix.errors import TagfixError


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_both_kinds_of_error_are_planted_and_each_view_can_learn_the_tags(tmp_path):
    album = Album(tmp_path)
    truth = draw_collection(album.root, count=120)
    rows = [json.loads(line) for line in (album.root / "metadata.jsonl").read_text().splitlines()]
    true = np.array([[tag in truth[row["file_name"]] for tag in TAGS] for row in rows])
    given = np.array([[tag in row["tags"] for tag in TAGS] for row in rows])
    assert 0.1 < (true & ~given).sum() / true.sum() < 0.3
    assert 0.02 < (given & ~true).sum() / true.sum() < 0.1
    views = album.build(
        list(truth), [row["text"] for row in rows], [tuple(row["tags"]) for row in rows]
    ).views
    for features, least in [(views["image"].features, 0.95), (views["text"].features.toarray(), 0.75)]:
        ridge = RidgeCV([1], scoring="r2", store_cv_results=True).fit(features.astype(float), given)
        assert roc_auc_score(true, ridge.cv_results_[..., 0]) > least


def test_the_seed_decides_the_collection(tmp_path):
    for name, seed in [("a", 1), ("b", 1), ("c", 2)]:
        draw_collection(tmp_path / name, seed, count=3)
    assert contents(tmp_path / "a") == contents(tmp_path / "b") != contents(tmp_path / "c")


def test_an_interrupted_drawing_is_completed(tmp_path):
    draw_collection(tmp_path, count=3)
    whole = contents(tmp_path)
    (tmp_path / "scene-0003.jpg").unlink()
    draw_collection(tmp_path, count=3)
    assert contents(tmp_path) == whole


@pytest.mark.parametrize("name", ["metadata.jsonl", "scene-0001.jpg"])
def test_the_users_files_are_never_overwritten(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(TagfixError, match="new or empty folder"):
        draw_collection(tmp_path, count=3)
    assert contents(tmp_path) == {name: b"mine"}
