"""DINOv2's path from download to features, on a tiny random model; the real ones where they are at hand."""

import json
import pickle

import huggingface_hub
import numpy as np
import pytest
from PIL import Image
from tokenizers import Tokenizer
from tokenizers.models import WordLevel
from tokenizers.pre_tokenizers import Whitespace

from encoders import tiny_models
from tagfix.encoders import device_name, models, pretrained
from tagfix.encoders.pretrained import Dinov2, MiniLm
from tagfix.errors import TagfixError
from tagfix.progress import Progress

DINOV2 = {"image_views": ("dinov2",)}


@pytest.fixture(autouse=True)
def fresh_and_offline(tmp_path, monkeypatch):
    tiny_models.isolate(tmp_path, monkeypatch)


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    return tiny_models.dinov2(tmp_path / "models", monkeypatch)


def test_a_model_that_cannot_be_had_names_both_ways_out(album, tmp_path):
    with pytest.raises(
        TagfixError, match=r"facebook/dinov2-small.*HF_HUB_OFFLINE.*--model-dir.*--image-view classic"
    ):
        album.build(album.pictures([0]), **DINOV2)
    with pytest.raises(TagfixError, match=r"empty: holds no model.*--model-dir.*--image-view classic"):
        album.build(["0.png"], model_dir=str(tmp_path / "empty"), **DINOV2)


def test_other_weights_are_refused(album, tiny):
    (tiny / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(TagfixError, match=r"model\.safetensors: not the .* of facebook/dinov2-small"):
        album.build(album.pictures([0]), model_dir=str(tiny), **DINOV2)


def test_a_damaged_download_is_fetched_again(album, tiny, monkeypatch):
    blob, whole = tiny / "model.safetensors", (tiny / "model.safetensors").read_bytes()
    blob.write_bytes(b"damaged")

    def download(*names, force_download, **options):
        if force_download:
            blob.write_bytes(whole)
        return str(blob)

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *names, revision: str(blob))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    assert album.build(album.pictures([0]), **DINOV2).views["image"].present.all()


def test_a_tokenizers_own_padding_and_length_are_ignored(tmp_path, monkeypatch):
    tokenizer = Tokenizer(WordLevel({"[PAD]": 0, "dog": 1, "[SEP]": 2}, "dog"))
    tokenizer.pre_tokenizer = Whitespace()
    settings = json.loads(tokenizer.to_str())
    settings["truncation"] = {
        "direction": "Right",
        "max_length": 128,
        "strategy": "LongestFirst",
        "stride": 0,
    }
    settings["padding"] = {"strategy": {"Fixed": 128}, "direction": "Right", "pad_to_multiple_of": None}
    settings["padding"] |= {"pad_id": 0, "pad_type_id": 0, "pad_token": "[PAD]"}
    (tmp_path / "tokenizer.json").write_text(json.dumps(settings))
    monkeypatch.setattr(models, "fetch", lambda *arguments: tmp_path / "tokenizer.json")
    tokenize = MiniLm().load_tokenizer(Progress())
    assert (tokenize("dog dog", 256), len(tokenize("dog " * 400, 256))) == ([1, 1], 256)


def test_a_model_folder_is_needed_once_and_the_device_is_said(album, tiny):
    paths = album.pictures(range(9))
    together = album.build(paths, model_dir=str(tiny.parent), jobs=2, **DINOV2).views["image"].features
    assert album.notes == [f"facebook/dinov2-small runs on the {device_name()}"]
    album.cache = album.cache.with_name("other")
    alone = album.build(paths[5:6], **DINOV2).views["image"].features
    np.testing.assert_array_equal(alone[0], together[5])


def test_a_damaged_graph_is_assembled_again(album, tiny):
    path, encoder = album.root / album.pictures([0])[0], Dinov2(str(tiny))
    expected = encoder.encode(path)
    next(models.models_folder().glob("*.onnx")).write_bytes(b"damaged")
    pretrained._loaded.clear()
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(encoder)).encode(path), expected)


@pytest.mark.parametrize("size", [(80, 60), (1, 1), (3000, 2), (2, 3000)])
def test_every_precision_takes_every_shape_and_they_agree(album, tiny, size):
    with Image.open(album.root / album.pictures([0])[0]) as image:
        image.resize(size).save(path := album.root / "shaped.png")
    exact, half, eight = (Dinov2(str(tiny), bits).encode(path) for bits in ("float32", "float16", "int8"))
    assert np.linalg.norm(half - exact) < 0.005 * np.linalg.norm(exact)
    assert np.linalg.norm(eight - exact) < 0.05 * np.linalg.norm(exact)
