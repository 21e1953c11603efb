"""Dense views as their main components, which is both faster and more accurate with few labels."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from tagfix.methods.colabeling.problem import Matrix
from tagfix.model.contract import View
from tagfix.model.numerics import principal_axes, unit_rows

COMPONENTS = 128
SAMPLE = 4000
BLOCK = 8192
EMPHASIS = 0.15
"""Each component is scaled by this power of its variance: the large ones carry the meaning."""


class Components(NamedTuple):
    """Both are empty for a sparse view, which is used as it is."""

    centre: np.ndarray
    axes: np.ndarray


def fit_components(view: View, rows: np.ndarray, random: np.random.Generator) -> Components:
    """Find the axes of a sample of the rows, by subspace iteration."""
    if sparse.issparse(view.features):
        return Components(np.zeros(0, np.float32), np.zeros((0, 0), np.float32))
    sample = view.features[sample_rows(rows[view.present[rows]], SAMPLE, random)].astype(np.float32)
    centre = sample.mean(axis=0)
    sample = unit_rows(sample - centre)
    axes = random.standard_normal((sample.shape[1], min(*sample.shape, COMPONENTS + 32)), np.float32)
    for _ in range(2):
        axes = np.linalg.qr(sample.T @ (sample @ axes))[0]
    variances, axes = principal_axes(sample, axes)
    return Components(centre, (axes * variances**EMPHASIS)[:, COMPONENTS - 1 :: -1])


def reduce(view: View, components: Components, rows: np.ndarray | None = None) -> Matrix:
    """The rows (by default all) at unit length, with zeros where the view is lacking."""
    if not components.centre.size:
        return sparse.csr_array(view.features if rows is None else view.features[rows], dtype=np.float32)
    rows = np.arange(len(view.present)) if rows is None else rows
    reduced = np.empty((len(rows), components.axes.shape[1]), np.float32)
    for start in range(0, len(rows), BLOCK):
        block = rows[start : start + BLOCK]
        centred = view.features[block].astype(np.float32) - components.centre
        reduced[start : start + BLOCK] = unit_rows(centred @ components.axes) * view.present[block, None]
    return reduced


def sample_rows(rows: np.ndarray, most: int, random: np.random.Generator) -> np.ndarray:
    return rows if len(rows) <= most else np.sort(random.choice(rows, most, replace=False))
