"""Which pairs to ask a reviewer about, so that the next iteration learns the most."""

import numpy as np

from tagfix.model.contract import KEPT_ERROR

PROBE_GIVEN, PROBE_RATE, PROBE_CONTENT = 0.02, 0.1, 0.3
"""The chance of being kept as a probe: of a given tag, and of another by its rate and by its content."""
LIKELIEST = 5


def probe_chances(given: np.ndarray, truth: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """The chance of keeping each pair as a probe, from the chance that its content gives the tag."""
    return np.where(given, PROBE_GIVEN, PROBE_RATE * rates + PROBE_CONTENT * truth)


def teaching_order(presence: np.ndarray, found: bool) -> np.ndarray:
    """For a tag that is taught from scratch. So few answers are best spent on the border.

    Until an example is `found`, the likeliest images come first.
    """
    distances = np.abs(presence - 0.5)
    if not found:
        likeliest = np.argsort(-presence)[:LIKELIEST]
        distances[likeliest] = -1 - presence[likeliest]
    return np.argsort(distances)


def informative_order(
    errors: np.ndarray, first_errors: np.ndarray, limit: int | None, seed: int
) -> np.ndarray:
    """Indices into the pairs, the best questions first. `first_errors` are those before the verdicts.

    They are drawn in proportion to P(1 − P). The pairs nearest to one half would show where the border
    lies, but not how steep it is. A probe stands for many pairs that nobody has checked, so it is drawn
    like a toss-up.
    """
    doubt = errors.astype(float) * (1 - errors)
    doubt[np.maximum(errors, first_errors) < KEPT_ERROR] = 0.25
    keys = np.random.default_rng(seed).exponential(size=len(doubt)) / np.maximum(doubt, 1e-12)
    if limit is None or limit >= len(keys):
        return np.argsort(keys)
    first = np.argpartition(keys, limit)[:limit]
    return first[np.argsort(keys[first], kind="stable")]
