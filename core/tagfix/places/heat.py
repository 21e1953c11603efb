"""Which regions of a picture show a tag: arrays in, arrays out.

A tag is one direction in the space of the regions, and a region's heat is its dot product with that. The
direction is the sum of the name's and of one learned from the tag's examples, each as far as it tells the
examples from other pictures.
"""

from dataclasses import dataclass
from math import isqrt

import numpy as np
from scipy import ndimage
from scipy.special import softmax

from tagfix.model.features.regions import Regions
from tagfix.model.numerics import logit, roc_auc, sigmoid, unit_rows
from tagfix.places.place import Place

USUAL_PICTURES, MOST_EXAMPLES = 250, 100
RIDGE = 0.003
ROUNDS, ATTENTION = 2, 2.0
"""Of multiple-instance learning: each round looks harder at the regions that the last one found."""
FEWEST_EXAMPLES = 4
EXAMPLES_PRIOR = 0.4
"""The chance that the pictures show a tag, before its examples are tested."""
TELLING_AUC, AUC_SPREAD = 0.85, 0.08
FAINT = 0.6
"""A picture gets no mark if it is cooler than this share of those that lack the tag."""
BOX_LEVEL = 0.6


@dataclass(frozen=True)
class Detector:
    direction: np.ndarray
    faintest: float
    """The least heat that earns a mark."""


@dataclass(frozen=True)
class Backdrop:
    """What the collection's regions are usually like."""

    regions: Regions
    centre: np.ndarray
    rows: np.ndarray
    usual: np.ndarray
    """(pictures, regions, width), centred, of the images in `rows`."""
    precision: np.ndarray

    @classmethod
    def fit(cls, regions: Regions) -> "Backdrop":
        rows = _spread(np.flatnonzero(regions.present), USUAL_PICTURES)
        vectors = regions.vectors(rows)
        centre = vectors.mean(axis=(0, 1))
        usual = unit_rows(vectors - centre)
        flat = usual.reshape(-1, len(centre))
        covariance = flat.T @ flat / len(flat) + RIDGE * np.eye(len(centre), dtype=np.float32)
        return cls(regions, centre, rows, usual, np.linalg.inv(covariance))

    def detector(self, name: np.ndarray, name_prior: float, holders: np.ndarray) -> Detector | None:
        """`None` if neither the name nor the examples tell where the tag is.

        name: its direction, or zeros.
        name_prior: the chance that the name means its tag, before that is tested on the examples.
        holders: a mask of the images that have the tag.
        """
        holders = holders & self.regions.present
        examples = self._centred(_spread(np.flatnonzero(holders), MOST_EXAMPLES))
        rate = holders.sum() / self.regions.present.sum()
        parts = []
        if name.any():
            trust = _trust(_peaks(examples, name), _peaks(self.usual, name), rate, name_prior)
            parts.append((trust, name))
        if len(examples) >= FEWEST_EXAMPLES:
            parts.append(self._learn(examples, rate))
        if max((trust for trust, _ in parts), default=0) < 0.5:
            return None
        direction = np.sum([trust * each / (self.usual @ each).std().clip(1e-9) for trust, each in parts], 0)
        # The commoner the tag, the more of the pictures that were not given it show it all the same.
        others = _peaks(self.usual, direction)[~holders[self.rows]]
        return Detector(
            direction, float(np.quantile(others, FAINT * (1 - rate) ** 2)) if len(others) else 0.0
        )

    def place(self, detector: Detector, row: int) -> Place | None:
        if not self.regions.present[row]:
            return None
        heat = self._centred(np.array([row]))[0] @ detector.direction
        return hottest_place(heat) if heat.max() >= detector.faintest and heat.std() > 0 else None

    def _centred(self, rows: np.ndarray) -> np.ndarray:
        return unit_rows(self.regions.vectors(rows) - self.centre) if len(rows) else self.usual[:0]

    def _learn(self, examples: np.ndarray, rate: float) -> tuple[float, np.ndarray]:
        """How far the examples can be trusted, and their direction. Each half is tested on the other."""
        directions, peaks = [], []
        for own, other in ((np.s_[::2], np.s_[1::2]), (np.s_[1::2], np.s_[::2])):
            direction = self._discriminant(examples[own], self.usual[own])
            direction /= (self.usual[other] @ direction).std().clip(1e-9)
            directions.append(direction)
            peaks.append((_peaks(examples[other], direction), _peaks(self.usual[other], direction)))
        of_examples, of_usual = map(np.concatenate, zip(*peaks, strict=True))
        return _trust(of_examples, of_usual, rate, EXAMPLES_PRIOR), self._discriminant(examples, self.usual)

    def _discriminant(self, examples: np.ndarray, usual: np.ndarray) -> np.ndarray:
        direction = self.precision @ (examples.mean(axis=(0, 1)) - usual.mean(axis=(0, 1)))
        for _ in range(ROUNDS):
            sharpened = ATTENTION * direction / (usual @ direction).std().clip(1e-9)
            direction = self.precision @ (_attended(examples, sharpened) - _attended(usual, sharpened))
        return direction


def hottest_place(heat: np.ndarray) -> Place:
    """`heat` is (regions,), row by row over a square."""
    side = isqrt(len(heat))
    heat = heat.reshape(side, side)
    best = np.unravel_index(heat.argmax(), heat.shape)
    rows, columns = np.indices(heat.shape)
    near = np.maximum(abs(rows - best[0]), abs(columns - best[1])) <= 1
    weights = near * np.exp((heat - heat.max()) / heat.std())
    y, x = ((np.average(each, weights=weights) + 0.5) / side for each in (rows, columns))
    patches, _ = ndimage.label(heat >= BOX_LEVEL * heat.max() + (1 - BOX_LEVEL) * np.median(heat))
    down, across = ndimage.find_objects(patches)[patches[best] - 1]
    half = 0.5 / side
    left, right = min(across.start / side, x - half), max(across.stop / side, x + half)
    top, bottom = min(down.start / side, y - half), max(down.stop / side, y + half)
    return Place(*(round(float(np.clip(share, 0, 1)), 3) for share in (x, y, left, top, right, bottom)))


def _spread(rows: np.ndarray, most: int) -> np.ndarray:
    return rows[:: max(1, -(-len(rows) // most))]


def _peaks(pictures: np.ndarray, direction: np.ndarray) -> np.ndarray:
    return (pictures @ direction).max(axis=1)


def _attended(pictures: np.ndarray, direction: np.ndarray) -> np.ndarray:
    attention = softmax(pictures @ direction, axis=1)
    return (attention[:, None] @ pictures).mean(axis=(0, 1))


def _trust(examples: np.ndarray, usual: np.ndarray, rate: float, prior: float) -> float:
    """The chance that a direction is telling, from its peaks on the examples and on pictures at random."""
    if not len(examples):
        return prior
    is_example = np.arange(len(examples) + len(usual)) < len(examples)
    gain = roc_auc(np.append(examples, usual), is_example.astype(float)) - 0.5
    # The examples of a common tag cannot all rank high.
    expected = (TELLING_AUC - 0.5) * (1 - rate) ** 2
    variance = (1 / len(examples) + 1 / len(usual)) / 12 + AUC_SPREAD**2
    return float(sigmoid(logit(np.array(prior)) + expected * (gain - expected / 2) / variance))
