"""From held-out scores to chances. A line is a slope and an intercept, and gives log odds."""

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import expit, logit

from tagfix.methods.colabeling.feasible import OPEN
from tagfix.model.numerics import fit_logistic, softplus

USUAL_SLOPE = 4.0
"""A score aims at ±1, so slopes differ little between tags and collections."""
LOOSE, POOLED = 0.7, 0.3
"""The spread of the slope's logarithm around the usual slope, and around the collection's."""
OFFSET_SPREAD = 4.0
ALBUM_PULL = 30
"""An album's share is drawn towards the tag's as by this many more images."""
EM_STEPS = 30
TEMPER = 0.5
"""Scores that were trained to part two groups stand further apart than the groups do."""


def fit_line(
    scores: np.ndarray,
    targets: np.ndarray,
    counts: np.ndarray,
    slope: float = USUAL_SLOPE,
    spread: float = LOOSE,
    in_album: np.ndarray | None = None,
) -> np.ndarray:
    """The likeliest slope, intercept and album offset c, where each row's target counts `counts` times.

    `in_album` adds what albums tell: 1 or 0 for a row in or outside the tag's albums, else OPEN. The
    negatives inside look like those outside, so a row whose log odds of showing the tag are z, if it
    is inside, has log odds c + softplus(z) of being inside.
    """
    albums = np.zeros(0, int) if in_album is None else np.flatnonzero(in_album != OPEN)
    inside = np.zeros(0) if in_album is None else in_album[albums]
    usual, precision = np.array([np.log(slope), 0, 0]), np.array([spread, OFFSET_SPREAD, OFFSET_SPREAD]) ** -2

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        scaled = np.exp(point[0]) * scores
        odds = scaled + point[1]
        chances, lift = expit(odds), softplus(odds)
        album_odds = point[2] + lift[albums]
        album_errors = expit(album_odds) - inside
        errors = counts * (chances - targets)
        errors[albums] += album_errors * chances[albums]
        value = counts @ (lift - targets * odds) + (softplus(album_odds) - inside * album_odds).sum()
        gradient = np.array([errors @ scaled, errors.sum(), album_errors.sum()])
        return value + precision @ (point - usual) ** 2 / 2, gradient + precision * (point - usual)

    best = minimize(loss, usual, jac=True, method="L-BFGS-B", bounds=[(-5, 5), (None, None), (None, None)]).x
    return np.array([np.exp(best[0]), best[1], best[2]])


def view_lines(scores: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """Each view's own line: what its score alone lets one expect of the chance from all the views."""
    lines = []
    for column in scores.T:
        has = ~np.isnan(column)
        ones = np.ones(has.sum())
        lines.append(fit_logistic(np.array([ones, column[has]]), chances[has], ones)[::-1])
    return np.array(lines)


def shift_to_share(odds: np.ndarray, share: float) -> float:
    """What to add to the log odds for their mean chance to be `share`."""
    level = logit(share)
    return brentq(
        lambda shift: expit(odds + shift).mean() - share, level - odds.max() - 1, level - odds.min() + 1
    )


def within_albums(odds: np.ndarray, albums: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Chances for the rows of a tag's albums, where shares differ and each album holds a positive."""
    albums = np.unique(albums, return_inverse=True)[1]
    sizes = np.bincount(albums)
    overall = np.clip(expit(odds).mean(), 1e-6, 1 - 1e-6)
    shares = np.full(len(sizes), overall)
    for _ in range(EM_STEPS):
        chances = np.where(known == OPEN, expit(odds + (logit(shares) - logit(overall))[albums]), known)
        shares = (np.bincount(albums, chances) + ALBUM_PULL * overall) / (sizes + ALBUM_PULL)
    none = np.bincount(albums, np.log1p(-np.minimum(chances, 1 - 1e-12)))
    return np.minimum(chances / np.maximum(-np.expm1(none), 1e-300)[albums], 1)


def two_humps(scores: np.ndarray, share: float) -> np.ndarray:
    """The line between two Gaussians of one width, of which the upper holds `share`, fitted by EM."""
    odds = USUAL_SLOPE * scores
    for _ in range(EM_STEPS):
        upper = expit(odds + shift_to_share(odds, share))
        high, low = np.average(scores, weights=upper), np.average(scores, weights=1 - upper)
        within = upper @ (scores - high) ** 2 + (1 - upper) @ (scores - low) ** 2
        # Imagined rows as wide as the whole keep a handful of rows from looking certain.
        slope = (high - low) * (len(scores) + 2) / (within + 2 * scores.var() + 1e-9)
        odds = slope * scores
    return np.array([TEMPER * slope, shift_to_share(TEMPER * odds, share)])
