"""The bag of 500 visual words that the MITL paper uses."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from tagfix.cores import limit_threads
from tagfix.encoders.cache import fingerprint, written_whole
from tagfix.encoders.encoding import Encoder, Unreadable, read_pixels
from tagfix.errors import import_extra
from tagfix.progress import Progress
from tagfix.workers import Workers

WORDS = 500
SIDE = 256
DESCRIPTOR_WIDTH = 128
SAMPLED_IMAGES = 600
SAMPLED_DESCRIPTORS = 50_000
CLUSTERING_ROUNDS = 12
FITTED_KEY = "sift_codebook"


@dataclass(frozen=True)
class Sift(Encoder):
    name = "sift"
    width = WORDS
    seconds = 0.045
    codebook: np.ndarray

    @property
    def space(self) -> str:
        return f"sift 1 {fingerprint(self.codebook.tobytes())}"

    def encode(self, source: Path) -> np.ndarray:
        counts = np.bincount(_nearest(_descriptors(source), self.codebook), minlength=WORDS)
        return np.sqrt(counts / max(1, counts.sum()))


def stored_codebook(cache: Path) -> np.ndarray:
    """All zeros if none was fitted yet."""
    path, empty = cache / FITTED_KEY, np.zeros((WORDS, DESCRIPTOR_WIDTH), "<f4")
    whole = path.exists() and path.stat().st_size == empty.nbytes
    return np.fromfile(path, empty.dtype).reshape(empty.shape) if whole else empty


def fit_codebook(paths: Mapping[str, Path], cache: Path, workers: Workers, progress: Progress) -> np.ndarray:
    """Cluster the descriptors of a sample of the images, which are given by digest.

    The result is kept: a new codebook for every added image would mean encoding all of them again.
    """
    import_extra("cv2", "sift", "--image-view sift")
    sample = [paths[digest] for digest in sorted(paths)[:SAMPLED_IMAGES]]
    found = workers.map(_sample_descriptors, SAMPLED_DESCRIPTORS // max(1, len(sample)), sample)
    codebook = np.zeros((WORDS, DESCRIPTOR_WIDTH), "<f4")
    descriptors = np.concatenate([codebook[:0], *progress.track("Choosing visual words", found, len(sample))])
    if len(descriptors) < WORDS:  # Too few to cluster, and too poor to keep.
        codebook[: len(descriptors)] = descriptors
        return codebook
    # Not scikit-learn's k-means: on macOS its OpenMP library and faiss's abort when both run in a process.
    codebook[:] = np.random.default_rng(0).choice(descriptors, WORDS, replace=False)
    with limit_threads(1):
        for _ in progress.track("Clustering visual words", range(CLUSTERING_ROUNDS), CLUSTERING_ROUNDS):
            nearest = _nearest(descriptors, codebook)
            for word in np.unique(nearest):
                codebook[word] = descriptors[nearest == word].mean(axis=0)
    with written_whole(cache / FITTED_KEY) as file:
        file.write(codebook.tobytes())
    return codebook


def _nearest(descriptors: np.ndarray, codebook: np.ndarray) -> np.ndarray:
    return (descriptors @ codebook.T - (codebook**2).sum(axis=1) / 2).argmax(axis=1)


def _sample_descriptors(count: int, path: Path) -> np.ndarray:
    try:
        return np.random.default_rng(0).permutation(_descriptors(path))[:count]
    except Unreadable:  # It is reported when it is encoded.
        return np.zeros((0, DESCRIPTOR_WIDTH), np.float32)


def _descriptors(path: Path) -> np.ndarray:
    """RootSIFT at the image's keypoints, with the image at one size so that counts compare."""
    cv2 = import_extra("cv2", "sift", "--image-view sift")
    cv2.setNumThreads(1)  # The workers supply the threads.
    image = read_pixels(path, SIDE).convert("L")
    scale = SIDE / max(image.size)
    size = max(8, round(image.width * scale)), max(8, round(image.height * scale))
    grey = np.asarray(image.resize(size, Image.Resampling.BICUBIC))
    _, found = cv2.SIFT_create(contrastThreshold=0.02).detectAndCompute(grey, None)
    if found is None:
        return np.zeros((0, DESCRIPTOR_WIDTH), np.float32)
    return np.sqrt(found / found.sum(axis=1, keepdims=True).clip(1))
