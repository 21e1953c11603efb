"""Runs the models on ONNX Runtime, on a GPU where one works."""

import threading
from contextlib import nullcontext, suppress
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime

from tagfix.encoders.cache import written_whole
from tagfix.encoders.models import Published, fetch, models_folder
from tagfix.progress import Progress

CPU = "CPUExecutionProvider"
DIRECTML = "DmlExecutionProvider"
DEVICES = {"CUDAExecutionProvider": "GPU (CUDA)", DIRECTML: "GPU (DirectML)", CPU: "CPU"}
GRAPH_VERSION = 1
"""Raise it when graph.py or towers.py change what is computed: it keys the graphs and the features."""

onnxruntime.disable_telemetry_events()
onnxruntime.set_default_logger_severity(4)


@cache
def provider() -> str:
    """A GPU build offers its provider even with no card or driver, so each is tried on a small graph."""
    for offered in onnxruntime.get_available_providers():
        if offered in DEVICES and offered != CPU:
            from tagfix.encoders.onnx_graph import Graph

            if offered != DIRECTML:
                onnxruntime.preload_dlls()
            probe = Graph("float32", 1, "none").model("input", np.float32, [1], "input").SerializeToString()
            with suppress(Exception):  # ONNX Runtime's errors share no narrower base.
                if _session(probe, offered).get_providers()[0] == offered:
                    return offered
    return CPU


def best_precision() -> str:
    return "int8" if provider() == CPU else "float16"


def _session(model: Path | bytes, on: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # The workers supply the threads, so that one decodes while another infers.
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = on != DIRECTML
    providers = list(dict.fromkeys([on, CPU]))
    return onnxruntime.InferenceSession(model, options, providers, enable_fallback=False)


class Network:
    """A loaded graph, which threads may share."""

    def __init__(self, model: Path | bytes) -> None:
        self._session = _session(model, provider())
        self._turn = threading.Lock() if provider() == DIRECTML else nullcontext()

    def __call__(self, **inputs: np.ndarray) -> np.ndarray:
        with self._turn:
            return self._session.run(None, inputs)[0]


def load_tower(
    model: Published, tower: str, precision: str, model_dir: str | None, progress: Progress
) -> Network:
    """Assembled from the publisher's weights on first use, and again if the stored graph is damaged."""
    path = models_folder() / f"{tower}-{model.revision[:12]}-{precision}-{GRAPH_VERSION}.onnx"
    with suppress(Exception):
        return Network(path)
    from tagfix.encoders.towers import TOWERS

    weights = fetch(model, "model.safetensors", model_dir, progress)
    progress.step(f"Preparing {model.repository}")
    graph = TOWERS[tower](weights, precision).SerializeToString()
    # A home folder that cannot be written costs only this time again.
    with suppress(OSError), written_whole(path) as file:
        file.write(graph)
    return Network(graph)
