"""SigLIP 2 joins a new project unasked. Tiny random models stand in for the published ones."""

import numpy as np
import pytest
from PIL import Image

import tagfix
from encoders import tiny_models
from tagfix.encoders import ModelUnavailable, models, names
from tagfix.learning import default_views, features, runner

BOTH = ("dinov2", "siglip2")


@pytest.fixture
def model_dir(tmp_path, monkeypatch):
    tiny_models.isolate(tmp_path, monkeypatch)
    few = names.everyday_names()[:20]
    monkeypatch.setattr(names, "everyday_names", lambda: few)
    tiny_models.dinov2(tmp_path / "models", monkeypatch)
    tiny_models.siglip2(tmp_path / "models", monkeypatch)
    return tmp_path / "models"


@pytest.fixture
def project(collection):
    folder = collection({f"{number}.png": ["dog" if number % 2 else "cat"] for number in range(12)})
    for number in range(12):
        pixels = np.random.default_rng(number).integers(0, 256, (8, 8, 3), np.uint8)
        Image.fromarray(pixels).save(folder / f"{number}.png")
    with tagfix.open(folder, jobs=1) as project:
        yield project


def test_suggestions_come_from_dinov2_first_and_improve(project, model_dir, monkeypatch):
    monkeypatch.setattr(runner, "SHORT_WAIT_SECONDS", 0)
    monkeypatch.setattr(features, "LONG_WAIT_SECONDS", 0)
    monkeypatch.setattr(features, "FIRST_SAMPLE", 6)
    seen, notes = [], []

    def learned():
        seen.append(("siglip2" in project.iterations[-1].views, project.iterations[-1].sampled))

    project.run(1, model_dir=model_dir, progress=tagfix.Progress(on_learned=learned, on_note=notes.append))
    assert seen == [(False, 6), (False, 12), (True, 12), (True, None)]
    assert len(project.iterations) == 1 and project.settings.image_views == BOTH
    assert any("will improve with SigLIP 2" in note for note in notes)
    assert project.advice() is None


def test_a_failed_download_keeps_the_first_result_and_is_tried_again(project, model_dir, monkeypatch):
    tries, notes = [], []

    def fail(*arguments):
        tries.append(arguments)
        raise ModelUnavailable("cannot download")

    monkeypatch.setattr(runner, "fetch_model", fail)
    project.run(1, model_dir=model_dir, progress=tagfix.Progress(on_note=notes.append))
    project.run(1)
    assert project.iterations[-1].settings.image_views == ("dinov2",) and len(tries) == 1
    assert any("without SigLIP 2" in note and "cannot download" in note for note in notes)
    monkeypatch.setattr(runner, "fetch_model", models.fetch_model)
    assert project.run(2)[-1].settings.image_views == BOTH


def test_chosen_views_stay(project, model_dir):
    project.run(1, model_dir=model_dir, image_views=("dinov2",))
    assert project.run(1)[0].settings.image_views == ("dinov2",)


def test_a_model_folder_without_siglip2_is_respected(project, model_dir):
    assert project.run(1, model_dir=model_dir / "dinov2-small")[0].settings.image_views == ("dinov2",)


def test_supplied_image_features_are_respected(project, model_dir, tmp_path):
    np.savez(tmp_path / "own.npz", ids=[f"{number}.png" for number in range(12)], features=np.eye(12))
    (made,) = project.run(1, model_dir=model_dir, views={"image": tmp_path / "own.npz"})
    assert "siglip2" not in made.views


def test_a_large_collection_is_offered_siglip2_with_its_cost(project, model_dir, monkeypatch):
    assert project.advice() is None
    monkeypatch.setattr(default_views, "MOST_IMAGES", 11)
    assert "--image-view dinov2 --image-view siglip2; under a minute and a download" in project.advice()
    assert project.run(1, model_dir=model_dir)[0].settings.image_views == ("dinov2",)
