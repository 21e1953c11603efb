"""Runs the models on ONNX Runtime, on a GPU where one works."""

import io
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout, suppress
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime

from tagfix.encoders.encoding import Unreadable
from tagfix.errors import TagfixError

CPU = "CPUExecutionProvider"
DIRECTML = "DmlExecutionProvider"
DEVICES = {"CUDAExecutionProvider": "GPU (CUDA)", DIRECTML: "GPU (DirectML)", CPU: "CPU"}
USE_CPU = "set TAGFIX_DEVICE=cpu"

onnxruntime.disable_telemetry_events()
onnxruntime.set_default_logger_severity(4)


@cache
def provider() -> str:
    """A GPU build offers its provider even with no card, driver or cuDNN, so each is tried first."""
    if os.environ.get("TAGFIX_DEVICE", "").lower() == "cpu":
        return CPU
    offered = (each for each in onnxruntime.get_available_providers() if each in DEVICES and each != CPU)
    return next(filter(_works, offered), CPU)


def best_precision() -> str:
    return "int8" if provider() == CPU else "float16"


class Network:
    """A loaded graph, which threads may share."""

    def __init__(self, model: Path | bytes) -> None:
        with _gpu_errors():
            self._session = _session(model, provider())
        self._turn = threading.Lock() if provider() == DIRECTML else nullcontext()

    def __call__(self, **inputs: np.ndarray) -> np.ndarray:
        with self._turn, _gpu_errors():
            output = self._session.run(None, inputs)[0]
        if not np.isfinite(output).all():
            raise Unreadable(f"its features overflow on the {DEVICES[provider()]}: {USE_CPU}")
        return output


def _works(gpu: str) -> bool:
    """Whether it computes the same as the CPU, on a small graph with the encoders' kinds of layer."""
    from tagfix.encoders.towers import device_test

    pixels = {"input": np.random.default_rng(0).integers(0, 256, (32, 32, 3), np.uint8)}
    expected = _session(device_test("float32").SerializeToString(), CPU).run(None, pixels)[0]
    # ONNX Runtime prints what it cannot load, and its errors share no narrower base.
    with suppress(Exception), redirect_stdout(io.StringIO()):
        if gpu != DIRECTML:
            onnxruntime.preload_dlls()
        found = _session(device_test("float16").SerializeToString(), gpu).run(None, pixels)[0]
        return bool(np.linalg.norm(found - expected) < 0.05 * np.linalg.norm(expected))
    return False


def _session(model: Path | bytes, on: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # The workers supply the threads, so that one decodes while another infers.
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = on != DIRECTML
    providers = list(dict.fromkeys([on, CPU]))
    session = onnxruntime.InferenceSession(model, options, providers, enable_fallback=False)
    # Older releases ignore that keyword, and would go on with the CPU under the GPU's name.
    session.disable_fallback()
    if session.get_providers()[0] != on:
        raise RuntimeError(f"{on} did not start")
    return session


@contextmanager
def _gpu_errors() -> Iterator[None]:
    """A card that passed the test can still fail, as when another program fills its memory."""
    try:
        yield
    except Exception as error:
        if provider() == CPU:
            raise
        cause = str(error).strip().partition("\n")[0]
        raise TagfixError(
            f"the {DEVICES[provider()]} failed ({cause}): close other programs that use it and run again, "
            f"or {USE_CPU}"
        ) from error
