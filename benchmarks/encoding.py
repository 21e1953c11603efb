"""Features from 12-megapixel JPEGs, beside plain transformers, and what the speed costs in quality.

The peer needs `pip install torch transformers`. With --quality, all of MIRFLICKR is encoded twice, which
takes about half an hour of one core; --features DIR keeps the results for the next time.
"""

import argparse
import hashlib
import io
import statistics
import tempfile
import time
import zipfile
from collections.abc import Callable
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image

import datasets
import tagfix
from tagfix.cores import available_cores
from tagfix.encoders import ViewInput, build_views, device_name
from tagfix.encoders.encoding import encode_all
from tagfix.encoders.models import DINOV2
from tagfix.encoders.pretrained import Dinov2
from tagfix.workers import Workers

PHOTO_SIZE = (4032, 3024)
TILE = 504
PEER_BATCH = 8
SEEDS = (1, 2, 3)


def make_photos(data: Path, folder: Path, count: int) -> list[Path]:
    """Mosaics of enlarged Corel5k photos with sensor noise, since decoding time follows the file's size."""
    chance = np.random.default_rng(0)
    noise = chance.normal(0, 5, (TILE, TILE, 3)).astype(np.int16)
    with zipfile.ZipFile(data / "corel5k" / "images.zip") as archive:
        sources = [Image.open(io.BytesIO(archive.read(name))) for name in archive.namelist()[::50]]
    enlarged = (np.asarray(source.convert("RGB").resize((TILE, TILE))) for source in sources)
    tiles = [Image.fromarray((pixels + noise).clip(0, 255).astype(np.uint8)) for pixels in enlarged]
    paths = [folder / f"{number}.jpg" for number in range(count)]
    for path in paths:
        photo = Image.new("RGB", PHOTO_SIZE)
        for x in range(0, photo.width, TILE):
            for y in range(0, photo.height, TILE):
                photo.paste(tiles[chance.integers(len(tiles))], (x, y))
        photo.save(path, quality=92)
    return paths


def encode_with_tagfix(paths: list[Path]) -> None:
    """As a first run does it: hash, decode, infer and store."""
    digests = [hashlib.sha256(path.read_bytes()).hexdigest() for path in paths]
    count = len(paths)
    photos = ViewInput(paths[0].parent, [path.name for path in paths], digests, [""] * count, [()] * count)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache:
        built = build_views(photos, tagfix.Settings(), Path(cache), Workers(), tagfix.Progress())
        assert built.views["image"].present.all()


def load_peer() -> Callable[[list[Path]], None]:
    """The model card's code, in batches and without gradients."""
    import torch
    import transformers

    torch.set_num_threads(available_cores())
    processor = transformers.AutoImageProcessor.from_pretrained(DINOV2.repository, revision=DINOV2.revision)
    model = transformers.AutoModel.from_pretrained(DINOV2.repository, revision=DINOV2.revision)

    @torch.inference_mode()
    def encode(paths: list[Path]) -> None:
        for start in range(0, len(paths), PEER_BATCH):
            images = [Image.open(path).convert("RGB") for path in paths[start : start + PEER_BATCH]]
            model(**processor(images=images, return_tensors="pt"))

    return encode


def measure(data: Path, count: int = 48, repeats: int = 3) -> dict[str, float | None]:
    """Images a second, as the median of alternating rounds with the models loaded.

    `transformers` and `ratio` are None where the peer is not installed.
    """
    encoders = {"tagfix": encode_with_tagfix}
    if find_spec("torch") and find_spec("transformers"):
        encoders["transformers"] = load_peer()
    rates: dict[str, list[float]] = {name: [] for name in encoders}
    with tempfile.TemporaryDirectory() as folder:
        paths = make_photos(data, Path(folder), count)
        megabytes = statistics.mean(path.stat().st_size for path in paths) / 1e6
        for encode in encoders.values():
            encode(paths[:2])
        for _ in range(repeats):
            for name, encode in encoders.items():
                start = time.perf_counter()
                encode(paths)
                rates[name].append(count / (time.perf_counter() - start))
    ours = statistics.median(rates["tagfix"])
    peer = statistics.median(rates["transformers"]) if "transformers" in rates else None
    return {"tagfix": ours, "transformers": peer, "ratio": peer and ours / peer, "megabytes": megabytes}


def measure_quality(data: Path, features: Path) -> dict[str, list[float]]:
    """F1 after a default run on mirflickr-mixed, for each noise seed, with the default and the full model."""
    encoders = {"default": Dinov2(), "full224": Dinov2(precision="float32", patches=(224 // 14) ** 2)}
    scores = {}
    for name, encoder in encoders.items():
        if not (file := features / f"mirflickr-dinov2-{name}.npz").exists():
            _encode_collection(datasets.load("mirflickr-mixed", SEEDS[0], data), encoder, file)
        scores[name] = [_f1_after(datasets.load("mirflickr-mixed", seed, data), file) for seed in SEEDS]
    return scores


def _encode_collection(benchmark: datasets.Benchmark, encoder: Dinov2, file: Path) -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder, images = Path(name), benchmark.images
        benchmark.lay_out(folder, images=True)
        view, _ = encode_all(
            encoder, images, lambda row: folder / images[row], "", folder, Workers(), tagfix.Progress()
        )
        file.parent.mkdir(parents=True, exist_ok=True)
        np.savez(file, ids=images, features=view.features)


def _f1_after(benchmark: datasets.Benchmark, features: Path) -> float:
    rows = {image: row for row, image in enumerate(benchmark.images)}
    change = np.zeros(benchmark.given.shape)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        benchmark.lay_out(Path(folder))
        with tagfix.open(folder) as project:
            project.run(views={"image": features})
            for found in project.suggestions():
                change[rows[found.image], benchmark.tags.index(found.tag)] = found.probability
    return benchmark.score(change)["f1_after"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--photos", type=int, default=48)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--quality", action="store_true", help="measure F1 instead of speed")
    parser.add_argument("--features", type=Path, help="a folder that keeps the two encodings")
    options = parser.parse_args()
    if options.quality:
        with tempfile.TemporaryDirectory() as folder:
            scores = measure_quality(options.data, options.features or Path(folder))
        print(f"F1 after on mirflickr-mixed, seeds {SEEDS}, and the mean")
        for name, values in scores.items():
            print(f"{name:10}", *(f"{value:.4f}" for value in [*values, statistics.mean(values)]))
        return
    result = measure(options.data, options.photos, options.repeats)
    print(f"12-megapixel JPEGs of {result['megabytes']:.1f} MB, {available_cores()} cores, images a second")
    print(f"tagfix on the {device_name()}: {result['tagfix']:.1f}")
    if result["ratio"]:
        resizer = "torchvision" if find_spec("torchvision") else "Pillow"
        print(
            f"transformers {version('transformers')}, resizing with {resizer}: {result['transformers']:.1f}"
        )
        print(f"ratio: {result['ratio']:.1f}")
    else:
        print("transformers: not installed")


if __name__ == "__main__":
    main()
