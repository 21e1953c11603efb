"""The inner loops of laying one small picture over another, compiled.

Coordinates run from −1 to 1 across a picture. A warp is a 2 × 3 matrix that takes (down, across, 1) in the
fixed picture to a place in the moving one.
"""

import numpy as np
from numba import njit

compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


@compiled
def match_probes(
    probes: np.ndarray,
    signs: np.ndarray,
    moving: np.ndarray,
    cells: np.ndarray,
    weights: np.ndarray,
    best: np.ndarray,
) -> None:
    """Fill `best` (2 × pairs, zeros) with the top correlation and its place in shifts × shifts × poses.

    A square is the sum of four parts, each even or odd down and across, and mirroring only changes their
    signs. So eight products of quarters serve all the poses. `probes` has those parts of a probe and of its
    transpose (8 × n/2 × n/2 × pairs), and `signs` (poses × 8) adds their products up.

    `moving` is side × side × pairs: with the pairs last, one instruction serves several. At each shift,
    point i of a probe lies `weights[shift, i]` of a pixel past the pixel `cells[shift, i]`.
    """
    (shifts, n), (side, _, pairs) = cells.shape, moving.shape
    rows = np.zeros((n // 2, 2, side * pairs), np.float32)
    parts, sums = np.zeros((2, pairs), np.float32), np.zeros((12, pairs), np.float32)
    total, squares, scales, correlations = sums[8], sums[9], sums[10], sums[11]
    for down in range(shifts):
        for i in range(n // 2):
            _fold(moving.reshape(side, -1), cells[down], weights[down], i, rows[i])
        for across in range(shifts):
            sums.fill(0)
            for i in range(n // 2):
                for odd_down in range(2):
                    row = rows[i, odd_down].reshape(side, pairs)
                    for j in range(n // 2):
                        _fold(row, cells[across], weights[across], j, parts)
                        for odd_across in range(2):
                            part = 2 * odd_down + odd_across
                            for p in range(pairs):
                                value = parts[odd_across, p]
                                sums[part, p] += value * probes[part, i, j, p]
                                sums[4 + part, p] += value * probes[4 + part, i, j, p]
                                squares[p] += value * value
                        for p in range(0 if odd_down else pairs):
                            total[p] += parts[0, p]
            for p in range(pairs):
                spread = np.float32(0.25) * squares[p] - total[p] * total[p] / np.float32(n * n)
                scales[p] = np.float32(1) / np.sqrt(max(spread, np.float32(1e-8)))
            for pose in range(len(signs)):
                correlations.fill(0)
                for part in range(8):
                    sign = signs[pose, part]
                    for p in range(pairs if sign else 0):
                        correlations[p] += sign * sums[part, p]
                place = np.float32((down * shifts + across) * len(signs) + pose)
                for p in range(pairs):
                    correlation = correlations[p] * scales[p]
                    best[1, p] = place if correlation > best[0, p] else best[1, p]
                    best[0, p] = max(correlation, best[0, p])


@njit(inline="always")
def _fold(pixels: np.ndarray, cells: np.ndarray, weights: np.ndarray, point: int, parts: np.ndarray) -> None:
    """Fill `parts` with the sum and the difference of the values at a point and at its mirror image."""
    near, far, own, other = cells[point], cells[-1 - point], weights[point], weights[-1 - point]
    for p in range(pixels.shape[1]):
        first = pixels[near, p] + own * (pixels[near + 1, p] - pixels[near, p])
        second = pixels[far, p] + other * (pixels[far + 1, p] - pixels[far, p])
        parts[0, p], parts[1, p] = first + second, first - second


@compiled
def fill_warped(pictures: np.ndarray, warps: np.ndarray, values: np.ndarray, inside: np.ndarray) -> None:
    """Fill in each square picture's value at each warped pixel, and 1 where that lies inside it."""
    side = pictures.shape[1]
    middle, last, zero = np.float32((side - 1) / 2), np.float32(side - 1.001), np.float32(0)
    for p in range(len(pictures)):
        picture, warp = pictures[p], warps[p]
        for row in range(side):
            start_y = np.float32(warp[0, 0] * (row - middle) - warp[0, 1] * middle + warp[0, 2] * side / 2)
            start_x = np.float32(warp[1, 0] * (row - middle) - warp[1, 1] * middle + warp[1, 2] * side / 2)
            for column in range(side):
                y, x = start_y + warp[0, 1] * np.float32(column), start_x + warp[1, 1] * np.float32(column)
                inside[p, row, column] = max(abs(y), abs(x)) < side / 2
                y, x = min(max(y + middle, zero), last), min(max(x + middle, zero), last)
                top, left = np.uint32(y), np.uint32(x)
                down, across = y - np.float32(top), x - np.float32(left)
                upper = picture[top, left] + across * (picture[top, left + 1] - picture[top, left])
                lower = picture[top + 1, left] + across * (
                    picture[top + 1, left + 1] - picture[top + 1, left]
                )
                values[p, row, column] = upper + down * (lower - upper)


@compiled
def fill_moments(fixed: np.ndarray, values: np.ndarray, inside: np.ndarray, moments: np.ndarray) -> None:
    """Fill in the sums of products, pairs × 9 × 9, over the pixels inside.

    The nine terms are the fixed picture's slopes by the six numbers of a warp, the fixed picture, the warped
    `values` of the moving one, and 1.
    """
    side = fixed.shape[1]
    half = np.float32(side / 2)
    terms = np.zeros((9, side * side), np.float32)
    for p in range(len(fixed)):
        picture = fixed[p]
        # The outermost pixels have no slope, and stay zero.
        for row in range(1, side - 1):
            for column in range(1, side - 1):
                weight, at = inside[p, row, column], row * side + column
                down, across = np.float32(row + 0.5) / half - 1, np.float32(column + 0.5) / half - 1
                steep = (picture[row + 1, column] - picture[row - 1, column]) * weight * half / 2
                wide = (picture[row, column + 1] - picture[row, column - 1]) * weight * half / 2
                terms[0, at], terms[1, at], terms[2, at] = steep * down, steep * across, steep
                terms[3, at], terms[4, at], terms[5, at] = wide * down, wide * across, wide
                terms[6, at], terms[7, at] = picture[row, column] * weight, values[p, row, column] * weight
                terms[8, at] = weight
        for one in range(9):
            for other in range(one + 1):
                total = np.float32(0)
                for at in range(side * side):
                    total += terms[one, at] * terms[other, at]
                moments[p, one, other] = moments[p, other, one] = total
