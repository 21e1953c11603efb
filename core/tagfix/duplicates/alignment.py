"""Lays one sketch over another, and measures how well their details then agree.

Pictures of like things agree in their broad shapes. Only copies also agree in their details.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from tagfix.duplicates.sketch import COLOUR, COLOUR_SIDE, GREY, SIDE
from tagfix.duplicates.warps import fill_moments, fill_warped, match_probes

ZOOMS = 1.15 ** np.arange(-2, 3)
SHIFTS = np.linspace(-0.45, 0.45, 9)
PROBE = np.linspace(-0.6, 0.6, 8)
POSES = np.array(
    [np.diag([down, across])[::order] for order in (1, -1) for down in (1, -1) for across in (1, -1)]
)
"""The four quarter turns, each also mirrored."""
_SIGNS = np.array(
    [np.kron(abs(pose[0]), np.kron([1, pose[0].sum()], [1, pose[1].sum()])) for pose in POSES], np.float32
)
"""For each pose, the signs of a probe's even and odd parts, and then of its transpose's."""
UNMOVED = np.eye(2, 3, dtype=np.float32)
PLAUSIBLE = 0.7
"""A pair is given up once it correlates less than this where it fits best."""
BROAD_BLUR, FINE_BLUR = 1.3, 0.8
"""In pixels."""
STEPS = 3
SAME_PIXELS = 0.1
"""A copy in another size or quality differs by less than this share of the picture's contrast."""
FAINTEST_COLOUR = 0.005


class Likeness(NamedTuple):
    detail: np.ndarray
    """The correlation of the details where the two overlap."""
    overlap: np.ndarray
    """The share of a picture that the other covers, for the one where that is less."""
    colour_gap: np.ndarray
    """How far their colours differ there, as a share of the colours' strength."""
    warps: np.ndarray


def likeness(first: np.ndarray, second: np.ndarray) -> Likeness:
    """For each pair of sketches. The figures are 0 for a pair whose broad shapes already differ."""
    fixed, moving = (_planes(sketches, GREY, SIDE)[:, 0] for sketches in (first, second))
    bands = band(fixed, BROAD_BLUR, 2), band(moving, BROAD_BLUR, 2)
    correlation, warps = _search(*bands)
    alive = _refine(*bands, warps, np.flatnonzero(correlation > PLAUSIBLE))
    fine_warps = warps[alive]
    kept = _refine(
        band(fixed[alive], FINE_BLUR), band(moving[alive], FINE_BLUR), fine_warps, np.arange(len(alive))
    )
    warps[alive], alive = fine_warps, alive[kept]
    detail, overlap, colour_gap = np.zeros((3, len(first)), np.float32)
    detail[alive], overlap[alive] = _detail(fixed[alive], moving[alive], warps[alive])
    # A smooth picture has so little detail that recompression can drown it.
    same = np.abs(fixed - moving).max(axis=(1, 2)) < SAME_PIXELS * np.ptp(fixed, axis=(1, 2))
    detail[same], overlap[same], warps[same] = 1, 1, UNMOVED
    alive = np.flatnonzero(overlap)
    own, other = (_planes(sketches[alive], COLOUR, COLOUR_SIDE) for sketches in (first, second))
    colour_gap[alive] = _colour_gap(own, other, warps[alive])
    return Likeness(detail, overlap, colour_gap, warps)


def blurred(pictures: np.ndarray, blur: float, shrink: int = 1) -> np.ndarray:
    side = pictures.shape[-1]
    kernel = _blurring(side, blur, shrink)
    return kernel @ (pictures.reshape(-1, side) @ kernel.T).reshape(len(pictures), side, len(kernel))


def band(pictures: np.ndarray, blur: float, shrink: int = 1) -> np.ndarray:
    """The shapes of about that size."""
    return blurred(pictures, blur, shrink) - blurred(pictures, 4 * blur, shrink)


def warped(pictures: np.ndarray, warps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pictures' values at the warped pixels, and 1 for those that lie inside."""
    values, inside = np.empty((2, *pictures.shape), np.float32)
    fill_warped(np.ascontiguousarray(pictures), warps, values, inside)
    return values, inside


def standard(pictures: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """The pictures' inner parts, centred and at unit length."""
    means = _products(pictures, inside) / _products(inside, inside).clip(min=1)
    centred = (pictures - means[:, None, None]) * inside
    return centred / (np.sqrt(_products(centred, centred))[:, None, None] + 1e-6)


def refined(fixed: np.ndarray, moving: np.ndarray, warps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One Gauss-Newton step on the warps, and the correlations before it.

    It is Lucas and Kanade's, in the inverse compositional form.
    """
    moments = np.empty((len(fixed), 9, 9), np.float32)
    fill_moments(np.ascontiguousarray(fixed), *warped(moving, warps), moments)
    sums, counts = moments[:, 8, :8], moments[:, 8, 8, None, None].clip(min=1)
    centred = moments[:, :8, :8] - sums[:, :, None] * sums[:, None] / counts
    own, other = (np.sqrt(centred[:, term, term, None, None].clip(min=0)) + 1e-6 for term in (6, 7))
    curvature = centred[:, :6, :6] / own**2 + 0.05 * np.eye(6, dtype=np.float32)
    steps = np.linalg.solve(curvature, (centred[:, :6, 6:7] / own - centred[:, :6, 7:] / other) / own)
    return warps + warps[:, :, :2] @ steps.reshape(-1, 2, 3), centred[:, 6, 7] / (own * other).ravel()


def _refine(fixed: np.ndarray, moving: np.ndarray, warps: np.ndarray, alive: np.ndarray) -> np.ndarray:
    """Improve the warps of these pairs in place, and say which of them stay plausible."""
    for step in range(STEPS):
        warps[alive], correlation = refined(fixed[alive], moving[alive], warps[alive])
        alive = alive[correlation > PLAUSIBLE] if step else alive
    return alive


def _planes(sketches: np.ndarray, part: slice, side: int) -> np.ndarray:
    planes = (part.stop - part.start) // side**2
    return sketches[:, part].astype(np.float32).reshape(len(sketches), planes, side, side)


def _products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("nij,nij->n", first, second)


@cache
def _blurring(side: int, blur: float, shrink: int) -> np.ndarray:
    kernel = gaussian_filter1d(np.eye(side, dtype=np.float32), blur, axis=0)
    return kernel.reshape(-1, shrink, side).mean(axis=1)


def _pixels(places: np.ndarray, side: int) -> np.ndarray:
    return ((places + 1) * side / 2 - 0.5).clip(0, side - 1.001).astype(np.float32)


def _search(fixed: np.ndarray, moving: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The best correlation of the first picture's middle with the second, and the warp that gives it."""
    (count, _, width), side = fixed.shape, len(PROBE)
    sampler = (1 - np.abs(_pixels(PROBE, width)[:, None] - np.arange(width, dtype=np.float32))).clip(min=0)
    middle = standard(sampler @ fixed @ sampler.T, np.ones((count, side, side), np.float32))
    probes = np.concatenate([_even_and_odd_parts(middle.transpose(axes)) for axes in ((1, 2, 0), (2, 1, 0))])
    probes = np.ascontiguousarray(probes)
    moving = np.ascontiguousarray(moving.transpose(1, 2, 0))
    best = np.zeros((len(ZOOMS), 2, count), np.float32)
    for zoom, own in zip(ZOOMS, best, strict=True):
        weights, cells = np.modf(_pixels(SHIFTS[:, None] + zoom * PROBE, width))
        match_probes(probes, _SIGNS, moving, cells.astype(np.uint32), weights, own)
    zooms = best[:, 0].argmax(axis=0)
    correlations, places = best[zooms, :, np.arange(count)].T
    down, across, poses = np.unravel_index(places.astype(int), (len(SHIFTS), len(SHIFTS), len(POSES)))
    shifts = SHIFTS[np.stack([down, across], axis=1), None]
    warps = np.concatenate([ZOOMS[zooms, None, None] * POSES[poses], shifts], axis=2)
    return correlations, warps.astype(np.float32)


def _even_and_odd_parts(squares: np.ndarray) -> np.ndarray:
    """The upper left quarter of each part of these n × n × pairs, as 4 × n/2 × n/2 × pairs."""
    half = len(squares) // 2
    rows = squares + squares[::-1], squares - squares[::-1]
    return np.stack([(row + sign * row[:, ::-1])[:half, :half] for row in rows for sign in (1, -1)]) / 4


def _detail(fixed: np.ndarray, moving: np.ndarray, warps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values, inside = warped(moving, warps)
    weights = {blur: blurred(inside, blur) + 1e-6 for blur in (0.8, 1.6)}

    def details(pictures: np.ndarray) -> np.ndarray:
        fine, coarse = (blurred(pictures * inside, blur) / weight for blur, weight in weights.items())
        # The square root keeps one strong edge, such as a horizon, from outweighing all the rest.
        return standard((fine - coarse) / np.sqrt(np.abs(fine - coarse) + 0.004), inside)

    shares = inside.mean(axis=(1, 2)) * np.abs(np.linalg.det(warps[:, :, :2])).clip(max=1)
    return _products(details(fixed), details(values)), shares


def _colour_gap(fixed: np.ndarray, moving: np.ndarray, warps: np.ndarray) -> np.ndarray:
    (first, inside), (second, _) = (warped(moving[:, plane], warps) for plane in (0, 1))
    other = np.stack([first, second], axis=1)
    gap, strength = (
        np.sqrt((np.square(part).sum(axis=1) * inside).mean(axis=(1, 2)))
        for part in (fixed - other, abs(fixed) + abs(other))
    )
    # A black-and-white copy is still a copy.
    is_grey = np.minimum(*(abs(part).max(axis=(1, 2, 3)) for part in (fixed, other))) < FAINTEST_COLOUR
    return np.where(is_grey, 0, gap / (strength + 0.1))
