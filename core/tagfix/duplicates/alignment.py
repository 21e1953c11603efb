"""Lays one sketch over another, and measures how well their details then agree.

Pictures of like things agree in their broad shapes. Only copies also agree in their details.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from tagfix.duplicates.sketch import COLOUR, COLOUR_SIDE, GREY, SIDE

ZOOMS = 1.15 ** np.arange(-2, 3)
SHIFTS = np.linspace(-0.45, 0.45, 9)
"""Coordinates run from −1 to 1 across a picture."""
PROBE = np.linspace(-0.6, 0.6, 8)
POSES = np.array(
    [np.diag([down, across])[::order] for order in (1, -1) for down in (1, -1) for across in (1, -1)]
)
"""The four quarter turns, each also mirrored."""
PLAUSIBLE = 0.6
"""A pair whose broad shapes correlate less than this at every pose, zoom and shift is not refined."""
REFINEMENT = (1.5, 1.5, 1.5, 0.8, 0.8, 0.8)
"""The blur, in pixels, at each step."""
FAINTEST_COLOUR = 0.005


class Likeness(NamedTuple):
    detail: np.ndarray
    """The correlation of the details where the two overlap."""
    overlap: np.ndarray
    """The share of a picture that the other covers, for the one where that is less."""
    colour_gap: np.ndarray
    """How far their colours differ there, as a share of the colours' strength."""


def likeness(first: np.ndarray, second: np.ndarray) -> Likeness:
    """For each pair of sketches. All three are 0 for a pair whose broad shapes already differ."""
    greys = [_planes(sketches, GREY, SIDE)[:, 0] for sketches in (first, second)]
    broad, warps = _search(*(_band(grey, 1.2, 6) for grey in greys))
    result = np.zeros((3, len(first)), np.float32)
    if len(chosen := np.flatnonzero(broad > PLAUSIBLE)):
        fixed, moving = (grey[chosen] for grey in greys)
        warps = warps[chosen]
        for blur in REFINEMENT:
            warps = _refined(_band(fixed, blur, 4 * blur), _band(moving, blur, 4 * blur), warps)
        own, other = (_planes(sketches[chosen], COLOUR, COLOUR_SIDE) for sketches in (first, second))
        result[:, chosen] = *_detail(fixed, moving, warps), _colour_gap(own, other, warps)
    return Likeness(*result)


def _planes(sketches: np.ndarray, part: slice, side: int) -> np.ndarray:
    return sketches[:, part].astype(np.float32).reshape(len(sketches), -1, side, side)


def _blurred(pictures: np.ndarray, blur: float) -> np.ndarray:
    kernel = gaussian_filter1d(np.eye(SIDE, dtype=np.float32), blur, axis=0)
    return kernel @ pictures @ kernel.T


def _band(pictures: np.ndarray, fine: float, coarse: float) -> np.ndarray:
    return _blurred(pictures, fine) - _blurred(pictures, coarse)


def _sampler(places: np.ndarray) -> np.ndarray:
    """The matrix that interpolates a row of pixels at these places."""
    pixels = ((places + 1) * SIDE / 2 - 0.5).clip(0, SIDE - 1)
    return (1 - np.abs(pixels[:, None] - np.arange(SIDE))).clip(min=0).astype(np.float32)


def _search(fixed: np.ndarray, moving: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The best correlation of the first picture's middle with the second, and the warp that gives it."""
    count, side, sampler = len(fixed), len(PROBE), _sampler(PROBE)
    middle = sampler @ fixed @ sampler.T
    middle -= middle.mean(axis=(1, 2), keepdims=True)
    middle /= np.linalg.norm(middle, axis=(1, 2), keepdims=True) + 1e-6
    grid = np.indices((side, side)).reshape(2, -1) - (side - 1) / 2
    rows, columns = np.rint(POSES.transpose(0, 2, 1) @ grid + (side - 1) / 2).astype(int).transpose(1, 0, 2)
    posed, scores = middle[:, rows, columns].transpose(0, 2, 1), []
    for zoom in ZOOMS:
        sampler = _sampler((SHIFTS[:, None] + zoom * PROBE).ravel())
        patches = (sampler @ moving @ sampler.T).reshape(count, len(SHIFTS), side, len(SHIFTS), side)
        patches = patches.transpose(0, 1, 3, 2, 4).reshape(count, -1, side**2)
        squares = np.einsum("npi,npi->np", patches, patches) - np.einsum("npi->np", patches) ** 2 / side**2
        scores.append(patches @ posed / np.sqrt(squares.clip(min=1e-8))[..., None])
    flat = np.stack(scores, axis=1).reshape(count, -1)
    zooms, down, across, poses = np.unravel_index(
        flat.argmax(axis=1), (len(ZOOMS), len(SHIFTS), len(SHIFTS), len(POSES))
    )
    shifts = SHIFTS[np.stack([down, across], axis=1), None]
    warps = np.concatenate([ZOOMS[zooms, None, None] * POSES[poses], shifts], axis=2)
    return flat.max(axis=1), warps.astype(np.float32)


def _grid(side: int) -> np.ndarray:
    """The pixels' places as columns of (down, across, 1)."""
    places = (np.indices((side, side)).reshape(2, -1) + 0.5) * 2 / side - 1
    return np.vstack([places, np.ones(side**2)]).astype(np.float32)


def _warped(pictures: np.ndarray, warps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pictures' values at the warped pixels, a row for each, and which of those lie inside."""
    count, side, _ = pictures.shape
    places = warps @ _grid(side)
    pixels = ((places + 1) * (side / 2) - 0.5).clip(0, side - 1.001)
    whole = np.floor(pixels)
    down, across = (pixels - whole).transpose(1, 0, 2)
    corner = (whole[:, 0] * side + whole[:, 1]).astype(np.intp) + side**2 * np.arange(count)[:, None]
    a, b, c, d = (pictures.ravel()[offset:].take(corner) for offset in (0, 1, side, side + 1))
    top, bottom = a + (b - a) * across, c + (d - c) * across
    return top + (bottom - top) * down, np.maximum(np.abs(places[:, 0]), np.abs(places[:, 1])) < 1


def _standard(rows: np.ndarray, inside: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows' inner parts, centred and at unit length, and their former lengths."""
    rows = rows * inside
    rows -= inside * (rows.sum(axis=1) / inside.sum(axis=1, dtype=np.float32).clip(min=1))[:, None]
    lengths = np.sqrt(np.einsum("ni,ni->n", rows, rows))[:, None] + 1e-6
    return rows / lengths, lengths


def _refined(fixed: np.ndarray, moving: np.ndarray, warps: np.ndarray) -> np.ndarray:
    """One Gauss-Newton step on the affine warps (Lucas and Kanade, in the inverse compositional form)."""
    count = len(fixed)
    warped, inside = _warped(moving, warps)
    target, lengths = _standard(fixed.reshape(count, -1), inside)
    slopes = np.stack(np.gradient(fixed, 2 / SIDE, axis=(1, 2)), axis=1).reshape(count, 2, 1, -1)
    jacobian = (slopes * (inside / lengths)[:, None, None] * _grid(SIDE)).reshape(count, 6, -1)
    curvature = jacobian @ jacobian.transpose(0, 2, 1) + 0.05 * np.eye(6, dtype=np.float32)
    steps = np.linalg.solve(curvature, jacobian @ (target - _standard(warped, inside)[0])[..., None])
    return warps + warps[:, :, :2] @ steps.reshape(count, 2, 3)


def _detail(fixed: np.ndarray, moving: np.ndarray, warps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    warped, inside = _warped(moving, warps)
    mask = inside.reshape(fixed.shape).astype(np.float32)

    def details(pictures: np.ndarray) -> np.ndarray:
        fine, coarse = (
            _blurred(pictures * mask, blur) / (_blurred(mask, blur) + 1e-6) for blur in (0.8, 1.6)
        )
        band = (fine - coarse).reshape(len(pictures), -1)
        # The square root keeps one strong edge, such as a horizon, from outweighing all the rest.
        return _standard(band / np.sqrt(np.abs(band) + 0.004), inside)[0]

    correlation = np.einsum("ni,ni->n", details(fixed), details(warped.reshape(fixed.shape)))
    return correlation, inside.mean(axis=1) * np.abs(np.linalg.det(warps[:, :, :2])).clip(max=1)


def _colour_gap(fixed: np.ndarray, moving: np.ndarray, warps: np.ndarray) -> np.ndarray:
    (first, inside), (second, _) = (_warped(np.ascontiguousarray(moving[:, p]), warps) for p in (0, 1))
    own, other = fixed.reshape(len(fixed), 2, -1), np.stack([first, second], axis=1)
    gap, strength = (
        np.sqrt((np.square(part).sum(axis=1) * inside).mean(axis=1))
        for part in (own - other, abs(own) + abs(other))
    )
    # A black-and-white copy is still a copy.
    is_grey = np.minimum(abs(own).max(axis=(1, 2)), abs(other).max(axis=(1, 2))) < FAINTEST_COLOUR
    return np.where(is_grey, 0, gap / (strength + 0.1))
