"""A picture in a few pixels, which is all that the search for duplicates looks at."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from tagfix.duplicates.warps import compiled
from tagfix.encoders.encoding import Encoder, read_pixels
from tagfix.model.numerics import unit_rows

SIDE, COLOUR_SIDE = 32, 8
DECODED_SIDE, MARKS_SIDE = 2 * SIDE, 8 * SIDE
LAYOUT_SIDE = 6
TONES, HUES = 4, 6
_ENDS = np.cumsum([0, SIDE**2, 2 * COLOUR_SIDE**2, LAYOUT_SIDE**2, TONES * (2 * HUES + 1), 2, 1]).tolist()
GREY, COLOUR, LAYOUT, PALETTE, SIZE, BLANK = map(slice, _ENDS, _ENDS[1:])
"""The parts of a sketch. SIZE is the width and height after shrinking to DECODED_SIDE."""
LUMA = np.array([0.299, 0.587, 0.114], np.float32)
OPPONENTS = np.array([[1, -1, 0], [0.5, 0.5, -1]], np.float32)
"""Red against green, and yellow against blue."""
FAINTEST_CONTRAST, FAINTEST_MARK = 6, 38
"""In levels: within the sketch, and at MARKS_SIDE, where noise is not evened out."""
DARK = 0.1
"""Added to a pixel's brightness, so that the noise in dark pixels does not count as colour."""


def _shrinking(side: int, filter: Image.Resampling) -> np.ndarray:
    """The matrix that shrinks a column of a sketch to this length."""
    return np.asarray(Image.fromarray(np.eye(SIDE, dtype=np.float32)).resize((SIDE, side), filter))


_TO_COLOUR = _shrinking(COLOUR_SIDE, Image.Resampling.BOX)
_TO_LAYOUT = _shrinking(LAYOUT_SIDE, Image.Resampling.BILINEAR)


class Sketch(Encoder):
    name = "sketch"
    width = _ENDS[-1]
    seconds = 0.001

    @property
    def space(self) -> str:
        return "2"

    def encode(self, source: Path) -> np.ndarray:
        """The small picture's bytes, its size, and whether it is blank."""
        picture = read_pixels(source, DECODED_SIDE)
        small = picture.resize((SIDE, SIDE), Image.Resampling.BICUBIC)
        # A thin line or a short word vanishes in so few pixels.
        is_blank = (
            _contrast(small) < FAINTEST_CONTRAST
            and _contrast(read_pixels(source, MARKS_SIDE)) < FAINTEST_MARK
        )
        return np.frombuffer(small.tobytes() + bytes([*picture.size, is_blank]), np.uint8)

    def finish(self, rows: np.ndarray) -> np.ndarray:
        count = len(rows)
        pixels = rows[:, : 3 * SIDE**2].reshape(count, -1, 3).transpose(0, 2, 1) / np.float32(255)
        grey = LUMA @ pixels
        colour = OPPONENTS @ pixels / (grey[:, None] + DARK)
        coarse = _TO_COLOUR @ colour.reshape(count, 2, SIDE, SIDE) @ _TO_COLOUR.T
        parts = grey, coarse, _layouts(grey), _palettes(grey, colour), rows[:, 3 * SIDE**2 :]
        return np.hstack([part.reshape(count, -1) for part in parts])


def are_blank(sketches: np.ndarray) -> np.ndarray:
    """Whether each picture is one flat colour."""
    return sketches[:, BLANK.start] > 0


def _contrast(picture: Image.Image) -> int:
    ranges: Any = picture.getextrema()
    return max(high - low for low, high in ranges)


def _layouts(greys: np.ndarray) -> np.ndarray:
    """Where each picture is light and dark, at unit length."""
    layouts = (_TO_LAYOUT @ greys.reshape(-1, SIDE, SIDE) @ _TO_LAYOUT.T).reshape(len(greys), -1)
    return unit_rows(layouts - layouts.mean(axis=1, keepdims=True))


def _palettes(greys: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """Soft histograms of tones and colours at unit length. Crops, turns and exposure change them little."""
    bright = np.partition(greys, rank := SIDE**2 * 9 // 10, axis=1)[:, rank, None]
    tones = np.sqrt(greys / (bright + 1e-3)).clip(max=1) * (TONES - 1)
    strengths = 2 * np.sqrt(np.sqrt(np.square(colours).sum(axis=1))).clip(max=1)
    hues = (np.arctan2(colours[:, 1], colours[:, 0]) / (2 * np.pi) + 1) * HUES
    counts = np.zeros((len(greys), TONES + 1, 4, HUES), np.float32)
    _count_colours(tones, strengths, hues, counts)
    plain, pale, vivid, _ = counts[:, :TONES].transpose(2, 0, 1, 3)
    return np.sqrt(np.concatenate([plain.sum(axis=2, keepdims=True), pale, vivid], axis=2) / SIDE**2)


@compiled
def _count_colours(tones: np.ndarray, strengths: np.ndarray, hues: np.ndarray, counts: np.ndarray) -> None:
    """Share each pixel among the two nearest tones, strengths and hues."""
    for row in range(len(tones)):
        for tone, strength, hue in zip(tones[row], strengths[row], hues[row]):  # noqa: B905
            for t in (int(tone), int(tone) + 1):
                for s in (int(strength), int(strength) + 1):
                    for h in (int(hue), int(hue) + 1):
                        share = (1 - abs(tone - t)) * (1 - abs(strength - s)) * (1 - abs(hue - h))
                        counts[row, t, s, h % HUES] += share
