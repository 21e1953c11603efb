"""Collections of any size, mixed from Corel5k. They measure cost only, never quality."""

import json
import os
import zipfile
from pathlib import Path

import numpy as np
from numpy.lib import format as npy
from scipy import sparse

import datasets

BLOCK = 20_000
MIX = (0.6, 0.4)


def mixed(photos: int, images: int) -> np.ndarray:
    """For each image, the two photos that it is mixed from."""
    return np.random.default_rng(0).integers(photos, size=(2, images))


def path_of(number: int) -> str:
    return f"{number // 1000:04}/{number:07}.jpg"


def make(data: Path, folder: Path, images: int, tags: int | None = None, photos: bool = False) -> Path:
    """Write metadata.jsonl and features.npz once, and with `photos` link each image to its first photo."""
    if (folder / "metadata.jsonl").exists():
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    corel = datasets.load("corel5k-mixed", 1, data)
    features = corel.features().astype(np.float32)
    names, truth = _split_keywords(corel, features, tags) if tags else (corel.tags, corel.truth)
    first, second = mixed(len(features), images)
    paths = [path_of(number) for number in range(images)]
    lines = []
    with zipfile.ZipFile(folder / "features.npz", "w") as archive:
        with archive.open("ids.npy", "w") as file:
            npy.write_array(file, np.array(paths))
        with archive.open("features.npy", "w", force_zip64=True) as file:
            shape = (images, features.shape[1])
            npy.write_array_header_1_0(file, {"descr": "<f2", "fortran_order": False, "shape": shape})
            for start in range(0, images, BLOCK):
                a, b = first[start : start + BLOCK], second[start : start + BLOCK]
                file.write((MIX[0] * features[a] + MIX[1] * features[b]).astype("<f2").tobytes())
                given = sparse.lil_array(datasets.add_noise(truth[a] | truth[b], "mixed", start))
                lines += [
                    json.dumps({"file_name": path, "tags": [names[column] for column in columns]}) + "\n"
                    for path, columns in zip(paths[start : start + BLOCK], given.rows, strict=True)
                ]
    if photos:
        _link_photos(corel, folder, paths, first)
    (folder / "metadata.jsonl").write_text("".join(lines), "utf-8")
    return folder


def _split_keywords(
    corel: datasets.Benchmark, features: np.ndarray, tags: int
) -> tuple[list[str], np.ndarray]:
    """Each keyword becomes several, by clustering its photos; a commoner keyword becomes more."""
    from sklearn.cluster import KMeans

    counts = corel.truth.sum(0)
    parts = np.ones(len(counts), int)
    for _ in range(tags - len(counts)):
        parts[np.argmax(counts / parts)] += 1
    names, truth = [], np.zeros((len(features), tags), bool)
    for keyword, holders, count in zip(corel.tags, corel.truth.T, parts, strict=True):
        clusters = KMeans(count, n_init=1, random_state=0).fit_predict(features[holders])
        truth[np.flatnonzero(holders), len(names) + clusters] = True
        names += [f"{keyword} {part + 1}" for part in range(count)]
    return names, truth


def _link_photos(corel: datasets.Benchmark, folder: Path, paths: list[str], photos: np.ndarray) -> None:
    with zipfile.ZipFile(corel.folder / "images.zip") as archive:
        archive.extractall(folder / ".photos")
    for path, photo in zip(paths, photos, strict=True):
        (folder / path).parent.mkdir(exist_ok=True)
        os.link(folder / ".photos" / corel.images[photo], folder / path)
