"""The choice of a device, with a pretended GPU that computes on the CPU and fails on request."""

import numpy as np
import onnxruntime
import pytest

from encoders import tiny_models
from tagfix.encoders import device_name, runtime
from tagfix.encoders.pretrained import Dinov2
from tagfix.errors import TagfixError

CUDA = "CUDAExecutionProvider"


@pytest.fixture
def card(tmp_path, monkeypatch):
    class Card(onnxruntime.InferenceSession):
        fault = None

        def __init__(self, model, options, providers, **more):
            super().__init__(model, options, [runtime.CPU], **more)
            self.asked = providers

        def get_providers(self):
            return [runtime.CPU] if self.fault == "falls back" else self.asked

        def run(self, *arguments):
            (output,) = super().run(*arguments)
            fault = self.fault if self.asked[0] == CUDA else None
            if fault == "raises":
                raise RuntimeError("out of memory")
            return [output * {"overflows": np.nan, "miscalculates": 0}.get(fault, 1)]

    tiny_models.isolate(tmp_path, monkeypatch)
    monkeypatch.setattr(onnxruntime, "InferenceSession", Card)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [CUDA, runtime.CPU])
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: print("Failed to load libcudnn.so"))
    runtime.provider.cache_clear()
    yield Card
    runtime.provider.cache_clear()


def test_a_gpu_that_works_is_used_in_half_precision(card, capsys):
    assert (device_name(), Dinov2().precision) == ("GPU (CUDA)", "float16")
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("fault", ["falls back", "raises", "overflows", "miscalculates"])
def test_a_gpu_that_fails_its_test_leaves_the_work_to_the_cpu(card, fault):
    card.fault = fault
    assert (device_name(), Dinov2().precision) == ("CPU", "int8")


def test_the_gpu_can_be_turned_off(card, monkeypatch):
    monkeypatch.setenv("TAGFIX_DEVICE", "CPU")
    assert device_name() == "CPU"


@pytest.mark.parametrize(("fault", "cause"), [("raises", "out of memory"), ("overflows", "overflow")])
def test_a_gpu_that_fails_later_is_named_and_nothing_is_cached(
    card, album, tmp_path, monkeypatch, fault, cause
):
    folder = tiny_models.dinov2(tmp_path / "models", monkeypatch)
    assert device_name() == "GPU (CUDA)"
    card.fault = fault
    with pytest.raises(TagfixError, match=f"{cause}.*TAGFIX_DEVICE=cpu"):
        album.build(album.pictures([0]), image_views=("dinov2",), model_dir=str(folder))
    assert not len(Dinov2().store(album.cache))
