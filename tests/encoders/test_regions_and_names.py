"""SigLIP 2's path from pixels and names to what the model gets, on a tiny random model."""

import unicodedata

import numpy as np
import pytest
from PIL import Image

from encoders import tiny_models
from tagfix.encoders import everyday_names, name_vectors, names, plain_words
from tagfix.encoders.pretrained import Siglip2, Siglip2Text
from tagfix.errors import Cancelled
from tagfix.model.features.regions import Regions, pack, packed_type
from tagfix.model.numerics import unit_rows
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.workers import Workers

ALL = np.s_[:]


@pytest.fixture
def chosen(tmp_path, monkeypatch):
    tiny_models.isolate(tmp_path, monkeypatch)
    monkeypatch.setattr(names, "everyday_names", lambda: everyday_names()[:60])
    folder = tiny_models.siglip2(tmp_path / "models", monkeypatch)
    return {"image_views": ("classic", "siglip2"), "model_dir": str(folder)}


@pytest.mark.parametrize("width", [64, 768])
def test_packed_regions_keep_their_direction(width):
    chance = np.random.default_rng(0)
    vectors = unit_rows(chance.normal(size=(5, 1, width)) + chance.normal(size=(5, 49, width)))
    vectors[0] = vectors[0, 0]  # A blank picture's regions do not differ.
    unpacked = Regions.of(pack(3 * vectors)).vectors(ALL)
    assert (unit_rows(unpacked) * vectors).sum(axis=2).min() > 0.95
    np.testing.assert_allclose(np.linalg.norm(unpacked, axis=2), 1, atol=0.1)
    np.testing.assert_allclose(unpacked[0], vectors[0], atol=1e-3)


def test_a_pictures_regions_take_under_16_kilobytes():
    assert packed_type(Siglip2.regions, Siglip2.width).itemsize + 2 * Siglip2.width < 16_000


def test_a_whole_picture_can_be_its_only_region():
    regions = Regions(np.eye(3, dtype=np.float16), np.array([2, -1, 0]))
    assert regions.count == 1 and regions.present.tolist() == [True, False, True]
    assert regions.take(np.array([2, 0])).vectors(ALL).tolist() == [[[1, 0, 0]], [[0, 0, 1]]]
    assert regions.sample(10).tolist() == [[0, 0, 1], [1, 0, 0]]


def test_regions_run_row_by_row(album, chosen):
    picture = Image.new("RGB", (224, 224), "grey")
    picture.save(album.root / "plain.png")
    picture.paste("red", (5 * 32, 1 * 32, 6 * 32, 2 * 32))
    picture.save(album.root / "marked.png")
    plain, marked = album.build(["plain.png", "marked.png"], **chosen).regions.vectors(ALL)
    assert np.linalg.norm(marked - plain, axis=1).argmax() == 1 * 7 + 5


def test_regions_follow_the_images_without_a_second_copy(album, chosen):
    first = album.build(album.pictures(range(3)), **chosen)
    again = album.build(["2.png", "gone.png", *album.pictures([7]), "0.png"], **chosen)
    assert again.regions.places.tolist() == [2, -1, 3, 0] and isinstance(again.regions.stored, np.memmap)
    np.testing.assert_array_equal(again.regions.vectors([3, 0]), first.regions.vectors([0, 2]))
    assert again.views["siglip2"].features.shape == (4, Siglip2.width)
    assert [file.name for file in album.cache.glob("*/regions*")] == ["regions"]
    assert album.build(["0.png"]).regions is None


@pytest.mark.parametrize("kept", [0, 0.55])
def test_regions_that_were_cut_short_are_completed(album, chosen, kept):
    paths = album.pictures(range(4))
    expected = album.build(paths, **chosen).regions.vectors(ALL)
    (file,) = album.cache.glob("*/regions")
    file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    np.testing.assert_array_equal(album.build(paths[::-1], **chosen).regions.vectors(ALL), expected[::-1])


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("Hot_Dog", "hot dog"),
        ("dog,cat", "dog cat"),
        ("rock&roll", "rock roll"),
        ("animals|dog (breed)", "animals dog breed"),
        ("a+b=c<eos>", "a b c eos"),
        ("Bird’s-eye", "bird's eye"),
        ("犬、猫・鳥", "犬 猫 鳥"),
        ("ｺｰﾋｰ", "コーヒー"),
        (unicodedata.normalize("NFD", "Straße_Tür"), "straße tür"),
        ("कुत्ता", "कुत्ता"),
        ("^_^", ""),
    ],
)
def test_punctuation_neither_joins_nor_erases_words(name, words):
    assert plain_words(name) == words


def test_a_name_with_no_letter_says_nothing(album, chosen):
    tags = ["dog,cat", "Dog cat", "sea", "^_^", "2019", ""]
    vectors, _ = name_vectors(tags, Settings(**chosen), album.cache, Workers(2), Progress())
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), [1, 1, 1, 0, 0, 0], atol=1e-3)
    assert (vectors[0] == vectors[1]).all() and (vectors[0] != vectors[2]).any()


def test_the_built_in_names_are_encoded_once_for_all_projects(tmp_path, chosen, monkeypatch):
    asked, encode = [], Siglip2Text.encode
    monkeypatch.setattr(Siglip2Text, "encode", lambda self, text: asked.append(text) or encode(self, text))
    stopping = Progress(lambda stage, done, total: done and stopping.cancel())
    with pytest.raises(Cancelled):
        name_vectors([], Settings(**chosen), tmp_path / "one", Workers(1), stopping)
    _, everyday = name_vectors([], Settings(**chosen), tmp_path / "one", Workers(1), Progress())
    assert everyday.shape == (60, Siglip2.width) and asked.count("a photo of person") == 1
    asked.clear()
    name_vectors(["private name"], Settings(**chosen), tmp_path / "two", Workers(1), Progress())
    assert asked == ["a photo of private name"]
    assert not (tmp_path / "one").exists() and len(Siglip2Text().store(tmp_path / "two")) == 1


def test_a_users_cache_that_cannot_be_written_leaves_the_names_to_the_project(tmp_path, chosen):
    (tmp_path / "user-cache").write_text("a file in the way")
    _, everyday = name_vectors([], Settings(**chosen), tmp_path / "project", Workers(1), Progress())
    assert everyday.any(axis=1).all() and len(Siglip2Text().store(tmp_path / "project")) == 60


def test_the_built_in_names_differ_from_each_other():
    assert len(set(map(plain_words, everyday_names())) - {""}) == len(everyday_names()) >= 1000
