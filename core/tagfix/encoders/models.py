"""Finds the pretrained models in the user's folder, or on the Hugging Face Hub at a fixed revision."""

import hashlib
import os
import threading
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

from tagfix.encoders.cache import fingerprint
from tagfix.errors import Cancelled, TagfixError
from tagfix.progress import Progress


class ModelUnavailable(TagfixError):
    """A model can be neither found nor downloaded."""


class ModelFile(NamedTuple):
    size: int
    sha256: str


class Published(NamedTuple):
    """A model on the Hub, with those of its files that tagfix needs."""

    repository: str
    revision: str
    files: dict[str, ModelFile]
    alternative: str = "--image-view classic"
    """The option that does without this model."""


DINOV2 = Published(
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    {
        "model.safetensors": ModelFile(
            88_249_960, "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
        )
    },
)
SIGLIP = Published(
    "google/siglip-base-patch16-224",
    "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    {
        "model.safetensors": ModelFile(
            812_672_320, "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8"
        ),
        "tokenizer.json": ModelFile(
            2_399_357, "c6e405cb7c670d56636a9402c81023a55bc6c3c53d89cf02b92f5c5005bfe920"
        ),
    },
)
SIGLIP2 = Published(
    "google/siglip2-base-patch16-224",
    "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    {
        "model.safetensors": ModelFile(
            1_500_800_904, "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b"
        ),
        "tokenizer.json": ModelFile(
            34_363_039, "cb9140fae3ac5122c972d37adf83e1248471a38147ad76f8215c8872c6fd8322"
        ),
    },
    alternative="--image-view dinov2",
)
MINILM = Published(
    "Xenova/all-MiniLM-L6-v2",
    "751bff37182d3f1213fa05d7196b954e230abad9",
    {
        "onnx/model.onnx": ModelFile(
            90_387_606, "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e"
        ),
        "tokenizer.json": ModelFile(
            711_661, "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0"
        ),
    },
    alternative="--text-view tfidf",
)
IMAGE_MODELS = {"dinov2": DINOV2, "siglip": SIGLIP, "siglip2": SIGLIP2}


def models_folder() -> Path:
    """Where all of the user's projects keep what is made from the models alone, such as their graphs."""
    return Path(os.environ.get("TAGFIX_CACHE") or platformdirs.user_cache_dir("tagfix", False)) / "models"


def missing_bytes(model: Published, model_dir: str | None) -> int:
    """The size of the files that are not in `model_dir` or, without one, not downloaded yet."""
    return sum(file.size for name, file in model.files.items() if not _find(model, name, model_dir))


def is_in_folder(kind: str, model_dir: str) -> bool:
    """Whether the folder holds all of this image encoder's model."""
    return not missing_bytes(IMAGE_MODELS[kind], model_dir)


def fetch_model(kind: str, model_dir: str | None, progress: Progress) -> None:
    """Get all the files of this image encoder's model now, or raise `ModelUnavailable`."""
    for name in IMAGE_MODELS[kind].files:
        fetch(IMAGE_MODELS[kind], name, model_dir, progress)


def fetch(model: Published, name: str, model_dir: str | None, progress: Progress) -> Path:
    """One of the model's files, checked to be the published one: cached features rely on that."""
    path = _find(model, name, model_dir)
    if path and _is_intact(path, model.files[name]):
        return path
    if not model_dir:
        # The cached path is a link, so deleting it would only bring the same damaged blob back.
        path = _download(model, name, progress, again=path is not None)
        if _is_intact(path, model.files[name]):
            return path
    elif not (path := path or next(iter(_in_folder(model, name, model_dir)), None)):
        raise ModelUnavailable(
            f"{model_dir}: holds no {name}: point --model-dir at a copy of {model.repository}, "
            f"or use {model.alternative}"
        )
    raise ModelUnavailable(
        f"{path.resolve()}: not the {name} of {model.repository} at revision {model.revision}: "
        f"delete it and download it again, name another --model-dir, or use {model.alternative}"
    )


def _find(model: Published, name: str, model_dir: str | None) -> Path | None:
    if model_dir:
        # The models' files have the same names, so the size tells which model a folder holds.
        found = _in_folder(model, name, model_dir)
        return next((path for path in found if path.stat().st_size == model.files[name].size), None)
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(model.repository, name, revision=model.revision)
    return Path(cached) if isinstance(cached, str) else None


def _in_folder(model: Published, name: str, folder: str) -> list[Path]:
    subfolders = model.repository, model.repository.partition("/")[2], ""
    return [path for each in subfolders if (path := Path(folder, each, name).expanduser()).is_file()]


def _is_intact(path: Path, published: ModelFile) -> bool:
    """A file that has passed is not read again until it changes, since a gigabyte takes seconds."""
    status = path.stat()
    state = f"{path.resolve()} {status.st_size} {status.st_mtime_ns} {published.sha256}"
    passed = models_folder() / "checked" / fingerprint(state)
    with suppress(OSError):
        if passed.exists():
            return True
    with path.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != published.sha256:
            return False
    with suppress(OSError):
        passed.parent.mkdir(parents=True, exist_ok=True)
        passed.touch()
    return True


def _download(model: Published, name: str, progress: Progress, again: bool) -> Path:
    import huggingface_hub
    from huggingface_hub.utils import tqdm

    received, total = 0, model.files[name].size
    partial_files: list[Path] = []
    stopped = threading.Event()
    result: Future[Any] = Future()

    class Meter(tqdm):
        """Takes the place of the client's progress bar, which would print."""

        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})
            # The client holds its lock by now, so these are this download's and those of killed ones.
            partial_files.extend(_partial_files(model))

        def update(self, n: float = 1) -> None:
            nonlocal received
            if stopped.is_set():
                raise Cancelled
            self.n += n
            received = min(max(received, int(self.n)), total)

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
    try:
        while not wait([result], timeout=0.2).done:
            progress.step(f"Downloading {model.repository} (MB)", received // 10**6, total // 10**6)
    finally:
        stopped.set()
        for path in partial_files:
            with suppress(OSError):  # Windows refuses while it is open: the next download removes it.
                path.unlink()
    if error := result.exception():
        raise ModelUnavailable(
            f"cannot download {model.repository} {_cause_and_remedy(error)}, "
            f"name a folder that holds it with --model-dir, or use {model.alternative}"
        ) from error
    return Path(result.result())


def _partial_files(model: Published) -> list[Path]:
    """Those that the client gave a random name, and so never resumes."""
    from huggingface_hub import constants

    folder = Path(constants.HF_HUB_CACHE, f"models--{model.repository.replace('/', '--')}", "blobs")
    return list(folder.glob("*.*.incomplete"))


def _cause_and_remedy(error: BaseException) -> str:
    from huggingface_hub import constants

    if constants.HF_HUB_OFFLINE:
        return "(HF_HUB_OFFLINE or TRANSFORMERS_OFFLINE is set): unset it"
    # The client reports every failure to reach the Hub as a file that its cache lacks.
    while error.__cause__:
        error = error.__cause__
    cause = getattr(error, "strerror", None) or str(error).strip().partition("\n")[0] or type(error).__name__
    return f"({cause}): check the connection and the free space"
