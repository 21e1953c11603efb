"""Pairs as a sparse matrix. It is imported late, since scipy would delay the first window."""

import numpy as np
from scipy import sparse

from tagfix.keys import images_of, pair_keys
from tagfix.store.state import State


def tag_matrix(state: State, keys: np.ndarray) -> sparse.csc_array:
    """Image ids × tag ids, from sorted keys."""
    shape = len(state.catalog.images.paths), len(state.tags.names)
    starts = np.searchsorted(keys, pair_keys(0, np.arange(shape[1] + 1)))
    return sparse.csc_array((np.ones(len(keys), bool), images_of(keys), starts), shape)
