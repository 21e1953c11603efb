"""The inner loops of laying one small picture over another, compiled.

Coordinates run from −1 to 1 across a picture. A warp is a 2 × 3 matrix that takes (down, across, 1) in the
fixed picture to a place in the moving one.
"""

import numpy as np
from numba import njit

compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


@compiled
def match_probes(
    probes: np.ndarray, moving: np.ndarray, cells: np.ndarray, weights: np.ndarray, best: np.ndarray
) -> None:
    """Fill `best` (2 × pairs, zeros) with the top correlation and its place in shifts × shifts × poses.

    `probes` is n × n × poses × pairs, centred and at unit length, and `moving` is side × side × pairs: with
    the pairs last, one instruction serves several. At each shift, point i of a probe lies `weights[shift, i]`
    of a pixel past the pixel `cells[shift, i]`.
    """
    (shifts, n), (side, _, pairs) = cells.shape, moving.shape
    rows, sums = np.zeros((n, side, pairs), np.float32), np.zeros((3, pairs), np.float32)
    values, total, squares = sums[0], sums[1], sums[2]
    poses = probes.shape[2]
    out = np.zeros((poses, pairs), np.float32)
    for down in range(shifts):
        for i in range(n):
            top, weight = cells[down, i], weights[down, i]
            for x in range(side):
                for p in range(pairs):
                    rows[i, x, p] = moving[top, x, p] + weight * (moving[top + 1, x, p] - moving[top, x, p])
        for across in range(shifts):
            out.fill(0)
            sums.fill(0)
            for i in range(n):
                for j in range(n):
                    left, weight = cells[across, j], weights[across, j]
                    for p in range(pairs):
                        value = rows[i, left, p] + weight * (rows[i, left + 1, p] - rows[i, left, p])
                        values[p], total[p], squares[p] = value, total[p] + value, squares[p] + value * value
                    for pose in range(poses):
                        for p in range(pairs):
                            out[pose, p] += values[p] * probes[i, j, pose, p]
            for p in range(pairs):
                length = np.sqrt(max(squares[p] - total[p] * total[p] / (n * n), 1e-8))
                for pose in range(poses):
                    if out[pose, p] > best[0, p] * length:
                        best[0, p], best[1, p] = (
                            out[pose, p] / length,
                            (down * shifts + across) * poses + pose,
                        )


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
