"""Which of several copies is the better picture. Neither the most pixels nor the most bytes say that."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from tagfix.errors import TagfixError
from tagfix.formats import file_size
from tagfix.images import load_image

ANALYSED_SIDE = 2048
FAINTEST_CHROMA = 3
COLOUR_WORTH = 4
"""A picture in colour is worth a grey one with so many times its pixels."""
JPEG_BLOCK = 8
BLOCKINESS_STEP = 0.1
MIDDLE, FINEST = (0.2, 0.4), (0.6, 0.9)
"""Bands of frequencies, as shares of the highest that a picture can hold."""
SAME_DETAILS = 0.8
SAME_STRENGTH, BLURRED = 1.03, 1.15
NOTHING_FINER = 0.5


class Merit(NamedTuple):
    """In the order in which they count. The worst is that of a file that cannot be read."""

    worth: int = 0
    smoothness: int = 0
    bytes: int = 0
    has_colour: bool = False


def best_of(files: Sequence[Path]) -> int:
    """Its place. Of equals it is the first."""
    merits = list(map(_merit, files))
    best, *others = sorted(range(len(files)), key=merits.__getitem__, reverse=True)
    # A larger copy gives way only on proof, since excluding the original would be the worse mistake.
    readable = (place for place in others if merits[place].worth)
    rivals = [place for place in readable if merits[place].has_colour >= merits[best].has_colour]
    spectrum = _spectrum(files[best]) if rivals else np.zeros(0)
    for place in rivals:
        if _is_made_from(spectrum, other := _spectrum(files[place])):
            best, spectrum = place, other
    return best


def _merit(file: Path) -> Merit:
    try:
        picture, size = load_image(file), file_size(file)
    except TagfixError:
        return Merit()
    has_colour = bool(np.ptp(np.asarray(picture.reduce(4)), axis=2).max() > FAINTEST_CHROMA)
    worth = picture.width * picture.height * (COLOUR_WORTH if has_colour else 1)
    return Merit(worth, -int(_blockiness(picture.convert("L")) / BLOCKINESS_STEP), size, has_colour)


def _blockiness(grey: Image.Image) -> float:
    """By what share the steps between JPEG's blocks pass the others. A PNG made from a JPEG keeps them."""
    steps = np.abs(np.diff(np.asarray(grey, np.int16), axis=1)).mean(axis=0)
    at_borders = steps[JPEG_BLOCK - 1 :: JPEG_BLOCK]
    return max(float(at_borders.mean() / (steps.mean() + 1e-6)) - 1, 0) if len(at_borders) else 0


def _spectrum(file: Path) -> np.ndarray:
    """Cosine coefficients, scaled so that a resized picture has the same ones."""
    from scipy.fft import dctn

    grey = np.asarray(load_image(file, ANALYSED_SIDE).convert("L"), np.float32)
    return np.asarray(dctn(grey, norm="ortho") / np.sqrt(grey.size))


def _is_made_from(copy: np.ndarray, original: np.ndarray) -> bool:
    """Whether one spectrum is that of the other picture blurred, or enlarged.

    Enlarging weakens only the finest details, and adds nothing finer. That tells it from the reverse, a
    smaller copy that was sharpened.
    """
    height, width = original.shape
    if height > copy.shape[0] or width > copy.shape[1]:
        return False
    fineness = np.maximum(np.arange(height)[:, None] / height, np.arange(width) / width)
    middle, finest = ((low <= fineness) & (fineness < high) for low, high in (MIDDLE, FINEST))

    def gain(band: np.ndarray) -> float:
        """How much stronger the original has these details. NaN if it has others."""
        ours, theirs = copy[:height, :width][band], original[band]
        is_same = ours @ theirs > SAME_DETAILS * np.linalg.norm(ours) * np.linalg.norm(theirs)
        return float(ours @ theirs / (ours @ ours)) if is_same else np.nan

    if copy.shape == original.shape:
        return gain(middle) > BLURRED
    finer = np.square(copy[height:]).sum() + np.square(copy[:height, width:]).sum()
    return (
        gain(middle) < SAME_STRENGTH < gain(finest)
        and finer < NOTHING_FINER * np.square(original[finest]).sum()
    )
