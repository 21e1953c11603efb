"""Colour, layout, gradient and texture features, which need no download."""

from pathlib import Path

import numpy as np
from PIL import Image

from tagfix.encoders.encoding import Encoder, read_pixels

SIDE = 128
HUES = 12
GREYS = 6
DIRECTIONS = 12


class Classic(Encoder):
    """Blocks of about equal weight. Histograms are square-rooted, so that a small object still counts."""

    name = "classic"
    space = "classic 1"
    width = 597
    seconds = 0.004

    def encode(self, source: Path) -> np.ndarray:
        image = read_pixels(source, 2 * SIDE).resize((SIDE, SIDE), Image.Resampling.BILINEAR)
        hsv = np.asarray(image.convert("HSV")).astype(np.int32)
        greys = [np.asarray(image.convert("F").reduce(factor)) for factor in (1, 2, 4)]
        layout = np.asarray(image.convert("YCbCr").reduce(SIDE // 4)) / 255 - 0.5
        blocks = [
            _histograms(*_colours(hsv, HUES, 3, 3)) ** 0.35 * 0.6,
            np.sqrt(_histograms(*_colours(hsv, HUES, 1, 2), rows=3)) * 0.7,
            layout * [0.25, 0.6, 0.6],
            _gradients(greys[0], cells=3),
            _gradients(greys[1], cells=1),
            _gradients(greys[2], cells=2),
            *(np.sqrt(_histograms(*_patterns(grey))) * 1.5 for grey in greys),
        ]
        return np.concatenate([block.ravel() for block in blocks])


def _histograms(
    bins: np.ndarray, count: int, rows: int = 1, columns: int = 1, weights: np.ndarray | None = None
) -> np.ndarray:
    """The share of the pixels in each bin of each cell of a grid."""
    height, width = bins.shape
    cell = (np.arange(height) * rows // height)[:, None] * columns + np.arange(width) * columns // width
    flat_weights = None if weights is None else weights.ravel()
    return np.bincount((cell * count + bins).ravel(), flat_weights, rows * columns * count) / bins.size


def _colours(hsv: np.ndarray, hues: int, saturations: int, values: int) -> tuple[np.ndarray, int]:
    """Each pixel's bin, and the number of bins. Pale and dark pixels have no hue to speak of."""
    hue, saturation, value = hsv.transpose(2, 0, 1)
    centred_hue = (hue * hues + 128) // 256 % hues
    colour = (centred_hue * saturations + (saturation - 32) * saturations // 224) * values
    colour += (value - 32) * values // 224
    bins = np.where((saturation < 32) | (value < 32), value * GREYS // 256, GREYS + colour)
    return bins, GREYS + hues * saturations * values


def _gradients(grey: np.ndarray, cells: int) -> np.ndarray:
    down, across = np.gradient(grey)
    direction = np.rint(np.arctan2(down, across) * (DIRECTIONS / np.pi)).astype(np.int32) % DIRECTIONS
    strength = np.sqrt(np.hypot(down, across))
    return np.sqrt(_histograms(direction, DIRECTIONS, cells, cells, strength)) * 0.6


def _pattern_classes() -> np.ndarray:
    """Each ring of 8 bits with one run of ones has a class of its own, and all the others share class 0."""
    rings = np.arange(256)
    uniform = np.bitwise_count(rings ^ (rings >> 1 | (rings & 1) << 7)) <= 2
    return np.cumsum(uniform) * uniform


PATTERN_CLASSES = _pattern_classes()


def _patterns(grey: np.ndarray) -> tuple[np.ndarray, int]:
    """Local binary patterns: which of a pixel's neighbours are clearly brighter."""
    inner = len(grey) - 2
    threshold = grey[1:-1, 1:-1] + 3
    rings = np.zeros((inner, inner), np.uint8)
    for y, x in [(0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0)]:
        rings = rings << 1 | (grey[y : y + inner, x : x + inner] > threshold)
    return PATTERN_CLASSES[rings], int(PATTERN_CLASSES.max()) + 1
