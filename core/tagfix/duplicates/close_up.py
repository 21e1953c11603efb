"""A closer look at a pair whose subject is small and whose ground is plain.

In a sketch, two words or two icons are alike blots, and the empty ground agrees perfectly.
"""

from pathlib import Path

import numpy as np
from PIL import Image, ImageChops, ImageFilter

from tagfix.duplicates.alignment import (
    FINE_BLUR,
    POSES,
    STEPS,
    UNMOVED,
    band,
    blurred,
    refined,
    standard,
    warped,
)
from tagfix.duplicates.sketch import GREY, SIDE
from tagfix.encoders.encoding import Unreadable, read_pixels

FAINT_EDGE, STRONG_EDGE = 0.05, 0.25
"""As shares of the picture's strongest."""
LEAST_GROUND = 0.65
"""The share of a sketch that has not even a faint edge."""
DECODED_SIDE, LOCATING_SIDE, CLOSE_SIDE = 1024, 256, 64
MARGIN, LEAST_COVERED = 1.25, 0.25
BILINEAR = Image.Resampling.BILINEAR
MOST_GAP = 0.25
"""Nowhere do copies differ by this share of the subject's contrast."""


def are_mostly_ground(sketches: np.ndarray) -> np.ndarray:
    grey = sketches[:, GREY].astype(np.float32).reshape(len(sketches), SIDE, SIDE)
    edges = np.abs(grey - blurred(grey, FINE_BLUR))
    return (edges < FAINT_EDGE * edges.max(axis=(1, 2), keepdims=True)).mean(axis=(1, 2)) > LEAST_GROUND


def agree_close_up(first: Path, second: Path, warp: np.ndarray) -> bool:
    """`warp` lays the second's sketch over the first's."""
    try:
        return _largest_gap(first, second, warp) < MOST_GAP
    except Unreadable:  # It has gone since it was sketched.
        return False


def _largest_gap(first: Path, second: Path, warp: np.ndarray) -> float:
    pictures = [read_pixels(path, DECODED_SIDE).convert("L") for path in (first, second)]
    frame = _subject_frame(pictures[0])
    frames = frame, np.vstack([warp, [0, 0, 1]]) @ frame
    # The sharper one must not show what the other is too small for.
    pixels = np.minimum(*map(_pixels_within, pictures, frames)).clip(1, 2 * CLOSE_SIDE)
    (fixed, own), (moving, other) = map(_close_up, pictures, frames, (pixels, pixels))
    # The blots may have been laid over each other the wrong way round.
    nudges = np.pad(POSES, ((0, 0), (0, 0), (0, 1))).astype(np.float32)
    fixed, moving, other = (np.repeat(each[None], len(nudges), axis=0) for each in (fixed, moving, other))
    for blur in (4 * FINE_BLUR, 2 * FINE_BLUR):
        bands = band(fixed, blur), band(moving, blur)
        for _ in range(STEPS):
            nudges, correlations = refined(*bands, nudges)
        best = np.argsort(-correlations)[:2]
        fixed, moving, other, nudges = fixed[best], moving[best], other[best], nudges[best]
    nudges[1] = UNMOVED  # Where a picture's edge crosses the frame, it leads the refinement astray.
    moving, inside = warped(moving, nudges)
    inside *= (own > 0.99) & (warped(other, nudges)[0] > 0.99)
    fixed, moving = standard(fixed, inside), standard(moving, inside)
    gaps = np.abs(blurred(fixed - moving, FINE_BLUR)).max(axis=(1, 2)) / (np.ptp(fixed, axis=(1, 2)) + 1e-6)
    # A crop may have cut the subject off. Then the sketches have agreed on the rest.
    return float(min(gaps[inside.mean(axis=(1, 2)) > LEAST_COVERED], default=0))


def _subject_frame(picture: Image.Image) -> np.ndarray:
    """The 3 × 3 warp from a close-up to the part of the picture that has strong edges."""
    small = picture.resize((LOCATING_SIDE,) * 2, BILINEAR)
    edges = np.asarray(ImageChops.difference(small, small.filter(ImageFilter.BoxBlur(2))))
    places = np.argwhere(edges >= STRONG_EDGE * edges.max())
    low, high = places.min(axis=0) - 1, places.max(axis=0) + 2
    frame = np.diag([*(MARGIN * (high - low) / LOCATING_SIDE), 1])
    frame[:2, 2] = (high + low) / LOCATING_SIDE - 1
    return frame


def _pixels_within(picture: Image.Image, frame: np.ndarray) -> np.ndarray:
    """How many of the picture's pixels the frame spans, down and across."""
    return np.linalg.norm(frame[:2, :2] * np.array(picture.size)[::-1, None], axis=0)


def _close_up(picture: Image.Image, frame: np.ndarray, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The framed part as it looks in so many pixels, and how far the picture covers each."""
    height, width = np.ceil(_pixels_within(picture, frame)).clip(1, DECODED_SIDE).astype(int).tolist()
    to_frame = np.array([[0, 2 / height, -1], [2 / width, 0, -1], [0, 0, 1]])
    to_pixels = np.array([[0, 1, 1], [1, 0, 1]]) * np.array(picture.size)[:, None] / 2
    affine = (to_pixels @ frame @ to_frame).ravel().tolist()

    def framed(image: Image.Image, outside: int) -> np.ndarray:
        image = image.transform((width, height), Image.Transform.AFFINE, affine, BILINEAR, fillcolor=outside)
        image = image.resize((round(pixels[1]), round(pixels[0])), BILINEAR)
        return np.asarray(image.resize((CLOSE_SIDE, CLOSE_SIDE), BILINEAR), np.float32) / 255

    ground = int(np.median(np.asarray(picture.resize((SIDE, SIDE), Image.Resampling.NEAREST))))
    return framed(picture, ground), framed(Image.new("L", picture.size, 255), 0)
