"""A picture in a few pixels, which is all that the search for duplicates looks at."""

from pathlib import Path

import numpy as np
from PIL import Image

from tagfix.views.encoding import Encoder, read_pixels

SIDE, COLOUR_SIDE = 32, 8
DECODED_SIDE = 4 * SIDE
LAYOUT_SIDE = 6
TONES, HUES = 4, 6
_ENDS = np.cumsum([0, SIDE**2, 2 * COLOUR_SIDE**2, LAYOUT_SIDE**2, TONES * (2 * HUES + 1), 2]).tolist()
GREY, COLOUR, LAYOUT, PALETTE, SIZE = map(slice, _ENDS, _ENDS[1:])
"""The parts of a sketch. SIZE is the width and height after shrinking to DECODED_SIDE."""
LUMA = np.array([0.299, 0.587, 0.114], np.float32)
OPPONENTS = np.array([[1, -1, 0], [0.5, 0.5, -1]], np.float32).T
"""Red against green, and yellow against blue."""
FAINTEST_CONTRAST = 0.02
DARK = 0.1
"""Added to a pixel's brightness, so that the noise in dark pixels does not count as colour."""


class Sketch(Encoder):
    name = "sketch"
    width = _ENDS[-1]
    seconds = 0.001

    @property
    def space(self) -> str:
        return "1"

    def encode(self, source: Path) -> np.ndarray:
        picture = read_pixels(source, DECODED_SIDE)
        small = picture.resize((SIDE, SIDE), Image.Resampling.BICUBIC)
        pixels = np.asarray(small, np.float32) / 255
        grey = pixels @ LUMA
        colour = pixels @ OPPONENTS / (grey[..., None] + DARK)
        step = SIDE // COLOUR_SIDE
        coarse = colour.reshape(COLOUR_SIDE, step, COLOUR_SIDE, step, 2).mean(axis=(1, 3)).transpose(2, 0, 1)
        parts = grey, coarse, _layout(grey), _palette(grey, colour), picture.size
        return np.concatenate([np.ravel(part) for part in parts])


def are_blank(sketches: np.ndarray) -> np.ndarray:
    """Whether each picture is one flat colour."""
    return np.ptp(sketches[:, GREY], axis=1) < FAINTEST_CONTRAST


def _layout(grey: np.ndarray) -> np.ndarray:
    """Where the picture is light and dark, at unit length."""
    layout = np.asarray(Image.fromarray(grey).resize((LAYOUT_SIDE,) * 2, Image.Resampling.BILINEAR))
    layout = layout - layout.mean()
    return layout / (np.linalg.norm(layout) + 1e-6)


def _palette(grey: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """A soft histogram of tones and colours at unit length. Crops, turns and exposure change it little."""
    tones = np.sqrt(grey.ravel() / (np.quantile(grey, 0.9) + 1e-3)).clip(max=1) * (TONES - 1)
    by_tone = (1 - np.abs(tones - np.arange(TONES)[:, None])).clip(min=0)
    across, up = colour.reshape(-1, 2).T
    turns = np.arctan2(up, across) * HUES / (2 * np.pi) - np.arange(HUES)[:, None]
    by_hue = (1 - np.abs((turns + HUES / 2) % HUES - HUES / 2)).clip(min=0)
    strengths = 2 * np.sqrt(np.hypot(across, up)).clip(max=1)
    plain, pale, vivid = (1 - np.abs(strengths - np.arange(3)[:, None])).clip(min=0)
    by_colour = np.vstack([plain, pale * by_hue, vivid * by_hue])
    return np.sqrt(by_tone @ by_colour.T / grey.size)
