"""Where each image lies on the map, and which group it belongs to."""

import math
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial import KDTree

from tagfix.errors import TagfixError
from tagfix.likeness.space import Space
from tagfix.progress import Progress

STAGE = "Laying out the map"
LEAST_FOR_TSNE = 5
POLL_SECONDS = 0.1


def lay_out(space: Space, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """(images, 2) positions from 0 to 1, and a group number for each image."""
    progress.step(STAGE)
    landmarks = space.points[space.landmarks]
    if len(np.unique(landmarks, axis=0)) < LEAST_FOR_TSNE:
        # So few kinds of picture have no neighbourhoods to show: each gets a place on a circle.
        groups = np.unique(space.points, axis=0, return_inverse=True)[1]
        angles = 2 * np.pi * groups / (groups.max() + 1)
        return 0.5 + np.stack([np.cos(angles), np.sin(angles)], axis=1) / 2, groups
    laid_out = _tsne(landmarks, progress).astype(float)
    positions = _beside_their_neighbours(space, laid_out)
    count = math.ceil(math.sqrt(len(landmarks)))
    groups = fcluster(linkage(laid_out, "ward"), count, "maxclust")[KDTree(laid_out).query(positions)[1]] - 1
    positions -= (positions.min(axis=0) + positions.max(axis=0)) / 2
    return 0.5 + positions / np.ptp(positions, axis=0).max(), groups


def _beside_their_neighbours(space: Space, laid_out: np.ndarray) -> np.ndarray:
    """The other images go near their nearest landmark, moved towards the next ones, but never far.

    A plain mean would put an image between two islands, where nothing resembles it.
    """
    spacing = np.median(KDTree(laid_out).query(laid_out, [LEAST_FOR_TSNE - 1])[0])
    neighbours = laid_out[space.nearest_landmarks]
    pulls = neighbours - neighbours[:, :1]
    pulls /= np.maximum(np.linalg.norm(pulls, axis=2, keepdims=True) / (2 * spacing + 1e-9), 1)
    jitter = np.random.default_rng(0).normal(0, spacing / 4, (len(neighbours), 2))
    positions = neighbours[:, 0] + pulls.mean(axis=1) + jitter
    positions[space.landmarks] = laid_out
    return np.asarray(positions)


def _tsne(points: np.ndarray, progress: Progress) -> np.ndarray:
    with tempfile.TemporaryDirectory(prefix="tagfix-map-") as folder:
        np.save(file := Path(folder, "points.npy"), points)
        # The child finds its modules where this process does, and never in the working folder.
        settings = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "PYTHONSAFEPATH": "1"}
        # One thread: on a busy machine, more of them only wait for each other.
        settings |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        command = [sys.executable, "-m", "tagfix.likeness.tsne", str(file)]
        with subprocess.Popen(command, env=os.environ | settings, stderr=subprocess.PIPE) as child:
            complaints = b""
            try:
                while child.returncode is None:
                    progress.step(STAGE)
                    with suppress(subprocess.TimeoutExpired):
                        complaints = child.communicate(timeout=POLL_SECONDS)[1]
            finally:
                child.kill()
        if child.returncode:
            cause = complaints.decode(errors="replace").strip().rpartition("\n")[2]
            raise TagfixError(f"the map could not be laid out: {cause or f'exit status {child.returncode}'}")
        return np.asarray(np.load(file))
