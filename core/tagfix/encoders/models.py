"""Finds the pretrained models in the user's folder, or on the Hugging Face Hub at a fixed revision."""

import hashlib
import os
import threading
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

from tagfix.errors import TagfixError
from tagfix.progress import Progress


class Published(NamedTuple):
    repository: str
    revision: str
    checksums: dict[str, str]
    """The SHA-256 of each file that is needed."""
    alternative: str = "--image-view classic"
    """The option that does without this model."""


DINOV2 = Published(
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    {"model.safetensors": "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"},
)
SIGLIP = Published(
    "google/siglip-base-patch16-224",
    "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    {
        "model.safetensors": "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
        "tokenizer.json": "c6e405cb7c670d56636a9402c81023a55bc6c3c53d89cf02b92f5c5005bfe920",
    },
)
MINILM = Published(
    "Xenova/all-MiniLM-L6-v2",
    "751bff37182d3f1213fa05d7196b954e230abad9",
    {
        "onnx/model.onnx": "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
        "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    },
    alternative="--text-view tfidf",
)


def models_folder() -> Path:
    """Where the assembled graphs are kept, for all of the user's projects."""
    return Path(os.environ.get("TAGFIX_CACHE") or platformdirs.user_cache_dir("tagfix", False)) / "models"


def fetch(model: Published, name: str, model_dir: str | None, progress: Progress) -> Path:
    """One of the model's files, checked to be the published one: cached features rely on that."""
    path = _in_folder(model, name, Path(model_dir)) if model_dir else _download(model, name, progress)
    intact = _checksum(path) == model.checksums[name]
    if not intact and not model_dir:
        # The cached path is a link, so deleting it would only bring the same damaged blob back.
        path = _download(model, name, progress, again=True)
        intact = _checksum(path) == model.checksums[name]
    if not intact:
        raise TagfixError(
            f"{path.resolve()}: not the {name} of {model.repository} at revision {model.revision}: "
            f"delete it and download it again, name another --model-dir, or use {model.alternative}"
        )
    return path


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _in_folder(model: Published, name: str, folder: Path) -> Path:
    for place in (model.repository, model.repository.partition("/")[2], ""):
        if (path := folder.expanduser() / place / name).is_file():
            return path
    raise TagfixError(
        f"{folder}: holds no {name}: point --model-dir at a copy of {model.repository}, "
        f"or use {model.alternative}"
    )


def _download(model: Published, name: str, progress: Progress, again: bool = False) -> Path:
    import huggingface_hub
    from huggingface_hub.utils import tqdm

    megabytes = [0, 0]
    result: Future[Any] = Future()

    class Meter(tqdm):
        """Takes the place of the client's progress bar, which would print."""

        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})

        def update(self, n: float = 1) -> None:
            self.n += n
            megabytes[:] = max(megabytes[0], int(self.n) // 10**6), int(self.total or 0) // 10**6

    def download() -> None:
        try:
            result.set_result(
                huggingface_hub.hf_hub_download(
                    model.repository, name, revision=model.revision, tqdm_class=Meter, force_download=again
                )
            )
        except Exception as error:  # The client's errors differ with its version and its transport.
            result.set_exception(error)

    # On a thread of its own, so that Cancel need not wait for a stalled connection.
    threading.Thread(target=download, name="tagfix-download", daemon=True).start()
    while not wait([result], timeout=0.2).done:
        progress.step(f"Downloading {model.repository} (MB)", min(megabytes), megabytes[1])
    if error := result.exception():
        cause = getattr(error, "strerror", None) or type(error).__name__
        raise TagfixError(
            f"cannot download {model.repository} ({cause}): check the connection, "
            f"name a folder that holds it with --model-dir, or use {model.alternative}"
        ) from error
    return Path(result.result())
