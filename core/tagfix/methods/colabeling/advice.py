"""Recognises the collections that Co-Labeling is for, and says how the methods compared on such a case."""

import numpy as np
from scipy import sparse

from tagfix.settings import Settings

FEW_TAGGED = 0.1
"""At most this share of the images has tags."""
CONSTANT = 0.9
"""At least this share of the given tags is on every image of its folder."""
SMALLEST_ALBUM = 5


def advise(given: sparse.csr_array, folders: np.ndarray, settings: Settings) -> str | None:
    """One sentence on what docs/benchmarks/co-labeling.md found, unless the settings already follow it."""
    tagged = given.sum(axis=1) > 0
    if settings.bags is not None or not tagged.any():
        return None
    if _has_album_tags(given, folders):
        return (
            "The tags seem to belong to whole folders: on that case in the benchmarks, --method co-labeling "
            "--bags folder did better than mitl at finding the images that really show a tag."
        )
    if tagged.mean() <= FEW_TAGGED and settings.method != "co-labeling":
        return (
            "Few of the images have tags: on that case in the benchmarks, --method co-labeling did better "
            "than mitl at ranking the untagged images."
        )
    return None


def _has_album_tags(given: sparse.csr_array, folders: np.ndarray) -> bool:
    sizes = np.bincount(folders)
    if (sizes >= SMALLEST_ALBUM).sum() < 2:
        return False
    membership = sparse.csr_array((np.ones(len(folders), int), (folders, np.arange(len(folders)))))
    uses = (membership @ given.astype(int)).tocoo()
    whole = (uses.data == sizes[uses.row]) & (uses.data >= SMALLEST_ALBUM)
    return bool(uses.data[whole].sum() >= CONSTANT * uses.data.sum())
