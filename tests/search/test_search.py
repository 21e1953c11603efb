"""Search by examples, with an encoder that needs no model, and by words, with SigLIP where it is at hand."""

import threading

import numpy as np
import pytest
from PIL import Image, ImageDraw

import tagfix
from tagfix.encoders import pretrained
from tagfix.encoders.classic import Classic
from tagfix.errors import FeaturesNeeded
from tagfix.search.index import SearchIndex
from tagfix_app.cli.app import run_command

COLOURS = {"red": (220, 20, 20), "green": (20, 170, 40), "blue": (20, 40, 220)}
CLASSIC = {"image_views": ("classic",)}


def disc(path, colour, size=20):
    image = Image.new("RGB", (96, 96), "white")
    ImageDraw.Draw(image).ellipse((48 - size, 48 - size, 48 + size, 48 + size), COLOURS[colour])
    image.save(path)
    return path


@pytest.fixture
def photos(tmp_path):
    (folder := tmp_path / "photos").mkdir()
    for colour in COLOURS:
        for size, tag in ((36, "small"), (40, "large")):
            disc(folder / f"{colour}-{tag}.png", colour, size).with_suffix(".txt").write_text(f"{tag}, disc")
    return folder


@pytest.fixture
def project(photos):
    with tagfix.open(photos, jobs=1) as project:
        yield project


def test_the_cost_is_named_before_anything_is_encoded(project):
    with pytest.raises(FeaturesNeeded, match=r"siglip2 features: for 6 images.*--encode") as raised:
        project.search("a dog on a beach")
    assert raised.value.seconds > 0 and not list(project.folder.glob("cache/*"))


def test_an_example_may_be_of_the_collection_or_any_file(project, tmp_path):
    found = project.search(like="red-small.png", encode=True, **CLASSIC)
    assert found.paths()[:2] == ["red-small.png", "red-large.png"] and len(found) == 6
    assert found.scores[0] == pytest.approx(1, abs=1e-3) and (np.diff(found.scores) <= 0).all()
    assert found[0].tags == ("small", "disc")
    outside = disc(tmp_path / "other.png", "blue", 38)
    assert {path[:4] for path in project.search(like=outside, limit=2, **CLASSIC).paths()} == {"blue"}
    both = project.search(like=[outside, project.root / "red-large.png"], where="small", **CLASSIC)
    assert both.paths()[2:] == ["green-small.png"]


def test_supplied_features_are_searched_too(project, photos, tmp_path):
    ids = sorted(path.name for path in photos.glob("*.png"))
    np.savez(tmp_path / "f.npz", ids=ids, features=[[1.0, "large" in name] for name in ids])
    views = {"image": str(tmp_path / "f.npz")}
    assert all("large" in path for path in project.search(like="red-large.png", limit=3, views=views).paths())
    with pytest.raises(tagfix.TagfixError, match="has no row in"):
        project.search(like=disc(tmp_path / "other.png", "red"), views=views)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "either words or --like"),
        ({"words": "dog", "like": "red-small.png"}, "either words or --like"),
        ({"like": "nowhere.png"}, "no image of the collection"),
        ({"like": __file__}, "test_search.py"),
        ({"like": "red-small.png", "where": '"open'}, "quote"),
        ({"like": "red-small.png", "limit": -1}, "limit"),
    ],
)
def test_a_search_that_cannot_be_made_says_why(project, arguments, cause):
    with pytest.raises(tagfix.TagfixError, match=cause):
        project.search(encode=True, **arguments, **CLASSIC)


def test_a_search_during_a_run_uses_what_is_encoded_so_far(project, photos, monkeypatch):
    project.search(like="red-small.png", encode=True, **CLASSIC)
    disc(photos / "new.png", "red", 30)
    project.refresh()
    encode, reached, go_on = Classic.encode, threading.Event(), threading.Event()

    def held(self, source):
        reached.set()
        assert go_on.wait(20)
        return encode(self, source)

    monkeypatch.setattr(Classic, "encode", held)
    run = threading.Thread(target=lambda: project.search(like="red-small.png", encode=True, **CLASSIC))
    run.start()
    assert reached.wait(20)
    notes = []
    found = project.search(like="red-small.png", progress=tagfix.Progress(on_note=notes.append), **CLASSIC)
    assert len(found) == 6 and "1 of 7 images" in notes[0] and run.is_alive()
    go_on.set()
    run.join()
    assert len(project.search(like="red-small.png", **CLASSIC)) == 7


def test_a_searchs_model_does_not_push_out_that_of_a_run(monkeypatch):
    loads = []
    monkeypatch.setattr(pretrained, "_loaded", {})
    for kind in (pretrained.Dinov2, pretrained.SiglipText):
        monkeypatch.setattr(kind, "load", lambda self, progress: loads.append(self.name))
    for encoder in [pretrained.Dinov2(), pretrained.SiglipText().resident()] * 2:
        encoder.loaded()
    assert loads == ["dinov2", "siglip-text"]


def test_every_finite_float16_is_widened_exactly():
    numbers = np.arange(2**16, dtype=np.uint16).view(np.float16)
    numbers = numbers[np.isfinite(numbers)]
    found = SearchIndex(numbers[:, None], np.arange(len(numbers))).dot(np.ones(1))
    assert np.array_equal(found, numbers.astype(np.float32))


def test_the_command_prints_images_and_scores(photos, capsys):
    assert run_command(["search", str(photos), "a", "red", "disc"]) == 1
    assert "--encode" in capsys.readouterr().err
    like = ["--like", "blue-large.png", "--image-view", "classic", "--limit", "2"]
    assert run_command(["search", str(photos), *like]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [line.split(",")[0] for line in lines] == ["image", "blue-large.png", "blue-small.png"]


def test_words_find_their_images(photos):
    for file in photos.glob("*-small.*"):
        file.unlink()
    with tagfix.open(photos, jobs=1) as project:
        try:
            found = project.search("a green circle", encode=True)
        except tagfix.TagfixError as error:
            if "cannot download" not in str(error):
                raise
            pytest.skip(str(error))
        assert found[0].path == "green-large.png"
        assert project.search("Red_Circle")[0].path == "red-large.png"
        assert project.search(like="blue-large.png")[0].path == "blue-large.png"
