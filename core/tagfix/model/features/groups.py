"""Groups of images that are held out together."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components


@dataclass(frozen=True, eq=False)
class Groups:
    ids: np.ndarray
    """Each image's group, numbered from 0. Most groups hold one image."""

    @classmethod
    def singles(cls, images: int) -> Self:
        return cls(np.arange(images))

    @cached_property
    def sizes(self) -> np.ndarray:
        """For each image, the size of its group."""
        return np.bincount(self.ids)[self.ids]

    @cached_property
    def firsts(self) -> np.ndarray:
        """For each image, the first image of its group."""
        return np.unique(self.ids, return_index=True)[1][self.ids]

    @cached_property
    def grouped(self) -> np.ndarray:
        """The images that are not alone."""
        return np.flatnonzero(self.sizes > 1)

    def leaders(self, ranks: np.ndarray) -> np.ndarray:
        """For each image, the first image of the highest rank in its group."""
        if not len(self.grouped):
            return np.arange(len(self.ids))
        order = np.lexsort([-ranks, self.ids])
        return order[np.unique(self.ids[order], return_index=True)[1]][self.ids]

    def totals(self, values: np.ndarray) -> np.ndarray:
        """For each image, the sum over its group."""
        return np.bincount(self.ids, values)[self.ids].astype(np.float32)

    def summing(self, weights: np.ndarray) -> sparse.csr_array:
        """Groups × images: a matrix that adds up each group's weighted rows."""
        images = np.arange(len(self.ids))
        return sparse.csr_array((weights.astype(np.float32), (self.ids, images)))

    def means(self, rows: sparse.csr_array, weights: np.ndarray) -> sparse.csr_array:
        """For each image, the weighted mean of its group's rows."""
        if not len(self.grouped):
            return rows
        return (self.summing(weights / np.maximum(self.totals(weights), 1e-12)) @ rows)[self.ids]

    def shares(self, weights: np.ndarray) -> np.ndarray:
        """Factors for the images' weights, by which each group counts as much as its heaviest image."""
        heaviest = np.zeros(len(self.ids), np.float32)
        np.maximum.at(heaviest, self.ids, weights)
        return heaviest[self.ids] / np.maximum(self.totals(weights), np.float32(1e-12))

    def joined(self, other: "Groups") -> "Groups":
        if not len(other.grouped):
            return self
        images = len(self.ids)
        ends = np.tile(np.arange(images), 2), np.concatenate([self.firsts, other.firsts])
        links = sparse.csr_array((np.ones(2 * images, bool), ends), (images, images))
        return Groups(connected_components(links, directed=False)[1])


def equal_rows(matrix: sparse.csr_array | np.ndarray, among: np.ndarray | bool = True) -> Groups:
    """The groups of identical rows. Any row that is not `among` them stays alone."""
    probe = np.random.default_rng(0).standard_normal(matrix.shape[1])
    # Unlike BLAS, both products add up each row in the same order, so equal rows get equal sums.
    sums = np.einsum("ij,j->i", matrix, probe) if isinstance(matrix, np.ndarray) else matrix @ probe
    return Groups(np.unique(np.where(among, sums, np.nan), return_inverse=True, equal_nan=False)[1])
