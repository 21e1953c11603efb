"""DINOv2's path from download to features, on a tiny random model; the real ones where they are at hand."""

import hashlib
import json
import pickle
import threading

import huggingface_hub.constants
import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import save_file
from tokenizers import Tokenizer
from tokenizers.models import WordLevel
from tokenizers.pre_tokenizers import Whitespace

from tagfix.encoders import device_name, models, pretrained, runtime
from tagfix.encoders.pretrained import Dinov2, MiniLm
from tagfix.errors import Cancelled, TagfixError
from tagfix.progress import Progress

WIDTH = 64
DINOV2 = {"image_views": ("dinov2",)}


@pytest.fixture(autouse=True)
def fresh_and_offline(tmp_path, monkeypatch):
    monkeypatch.setenv("TAGFIX_CACHE", str(tmp_path / "user-cache"))
    monkeypatch.setattr(pretrained, "_loaded", {})
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    """A folder with a DINOv2 of one narrow layer, which passes for the published one."""
    layers = dict.fromkeys(["norm1", "norm2"], (WIDTH,))
    layers |= {f"attention.attention.{part}": (WIDTH, WIDTH) for part in ("query", "key", "value")}
    layers |= {"attention.output.dense": (WIDTH, WIDTH), "mlp.fc1": (96, WIDTH), "mlp.fc2": (WIDTH, 96)}
    layers = {f"encoder.layer.0.{name}": shape for name, shape in layers.items()}
    layers |= {"layernorm": (WIDTH,), "embeddings.patch_embeddings.projection": (WIDTH, 3, 14, 14)}
    shapes = {f"{name}.weight": shape for name, shape in layers.items()}
    shapes |= {f"{name}.bias": shape[:1] for name, shape in layers.items()}
    shapes |= {f"encoder.layer.0.layer_scale{number}.lambda1": (WIDTH,) for number in (1, 2)}
    shapes |= {"embeddings.cls_token": (1, 1, WIDTH), "embeddings.position_embeddings": (1, 26, WIDTH)}
    chance = np.random.default_rng(0)
    weights = {name: chance.normal(0, 0.3, shape).astype(np.float32) for name, shape in shapes.items()}
    (folder := tmp_path / "models" / "dinov2-small").mkdir(parents=True)
    save_file(weights, file := folder / "model.safetensors")
    monkeypatch.setitem(models.DINOV2.checksums, file.name, hashlib.sha256(file.read_bytes()).hexdigest())
    monkeypatch.setattr(Dinov2, "width", 2 * WIDTH)
    return folder


def test_a_model_that_cannot_be_had_names_both_ways_out(album, tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "empty"))
    with pytest.raises(TagfixError, match=r"facebook/dinov2-small.*--model-dir.*--image-view classic"):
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


def test_a_stalled_download_shows_its_progress_and_can_be_cancelled(album, monkeypatch, capfd):
    released = threading.Event()

    def stall(*names, revision, tqdm_class, force_download):
        tqdm_class(total=88_000_000, initial=0).update(5_000_000)
        released.wait(10)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", stall)
    progress = Progress(lambda stage, done, total: (done, total) == (5, 88) and progress.cancel())
    with pytest.raises(Cancelled):
        album.build(album.pictures([0]), progress=progress, **DINOV2)
    released.set()
    assert capfd.readouterr() == ("", "")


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


@pytest.mark.filterwarnings("ignore:Specified provider")
@pytest.mark.parametrize("works", [False, True])
def test_a_gpu_is_used_in_half_precision_only_if_it_starts(monkeypatch, works):
    offered = ["CUDAExecutionProvider", runtime.CPU]
    monkeypatch.setattr(runtime, "provider", runtime.provider.__wrapped__)
    monkeypatch.setattr(runtime.onnxruntime, "get_available_providers", lambda: offered)
    monkeypatch.setattr(runtime.onnxruntime, "preload_dlls", lambda: None)
    monkeypatch.setattr(
        runtime.onnxruntime.InferenceSession, "get_providers", lambda self: offered[not works :]
    )
    assert (device_name(), Dinov2().precision) == (("GPU (CUDA)", "float16") if works else ("CPU", "int8"))
