"""The paper's two views, chosen from a collection's and scaled to unit length."""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from tagfix.model.contract import View

OTHER_TAGS = "tags"


def choose_views(views: Mapping[str, View]) -> tuple[str, str]:
    """The image and the text. Further views, and then the other tags, stand in for one that is lacking."""
    usable = [name for name, view in views.items() if view.present.any() and view.features.shape[1]]
    names = [*sorted(usable, key=lambda name: (name != "image", name != "text")), OTHER_TAGS]
    return names[0], names[1]


def centre_of(view: View) -> np.ndarray:
    """The mean row. A sparse view has none, so that it stays sparse."""
    if not isinstance(view.features, np.ndarray):
        return np.zeros(0, np.float32)
    return (view.features.sum(axis=0, dtype=float) / view.present.sum()).astype(np.float32)


def scaled(view: View, centre: np.ndarray) -> View:
    if not isinstance(view.features, np.ndarray):
        return View(view.features.astype(np.float32), view.present)
    rows = np.subtract(view.features, centre, dtype=np.float32, order="C")
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    rows *= np.divide(view.present, lengths, out=np.zeros_like(lengths), where=lengths > 0)[:, None]
    return View(rows, view.present)


def other_tags(tags: sparse.csr_array, column: int) -> View:
    """Each image's tags but one, as a view. An image with no other tag lacks it."""
    features = tags.astype(np.float32)
    features.data[features.indices == column] = 0
    features.eliminate_zeros()
    counts = np.diff(features.indptr)
    features.data /= np.sqrt(np.repeat(counts, counts))
    return View(features, counts > 0)


def lacking(images: int, width: int) -> View:
    return View(sparse.csr_array((images, width), dtype=np.float32), np.zeros(images, bool))
