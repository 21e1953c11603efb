"""What a tag's name says of an image, for tags with too few examples to calibrate it.

The standardised cosine z between image and name is taken to be normal, with the images that have the
tag d standard deviations above the others. A name such as `class17` has d = 0. Each tag's examples
say which d is likely for it, and all the tags together say how often each d occurs.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import log_softmax, softmax

from tagfix.model.contract import NameEvidence
from tagfix.model.numerics import logit, sigmoid, softplus

SEPARATIONS = np.arange(5, dtype=np.float32)
"""The values of d."""
USUAL_SHARES = np.array([0.1, 0.15, 0.3, 0.3, 0.15])
USUAL_TAGS = 3
"""The usual shares of the values of d, and a typical name, count as much as this many tags."""
WRONG_EXAMPLES = 0.15
SAMPLE = 4096
SHARE_STEPS = 30


@dataclass(frozen=True)
class NameFit:
    """Each array has a row for each tag."""

    means: np.ndarray
    spreads: np.ndarray
    rates: np.ndarray
    support: np.ndarray
    """The logarithm of each d's chance, up to a constant."""

    def take(self, columns: np.ndarray) -> "NameFit":
        return NameFit(*(part[columns] for part in vars(self).values()))

    def log_ratios(self, cosines: np.ndarray, own: np.ndarray | float = 0) -> np.ndarray:
        """By how much the name moves the logit of each pair. An example's `own` support is left out."""
        ratios = _log_ratios((cosines - self.means) / self.spreads, self.rates)
        support = self.support.T[:, None]
        if np.any(own):
            support = support - own * _support(ratios, self.rates)
        base = logit(self.rates)
        return logit((softmax(support, axis=0) * sigmoid(ratios + base)).sum(axis=0)) - base


def common_part(names: NameEvidence) -> np.ndarray:
    """What all names share. Left in, it would rank the images that fit any caption first."""
    total, count = np.asarray(names.tags, np.float32).sum(axis=0), len(names.tags)
    if names.typical is not None:
        return (total + USUAL_TAGS * names.typical) / (count + USUAL_TAGS)
    return total / count if count > USUAL_TAGS else np.zeros_like(total)


def fit_names(
    images: np.ndarray, names: np.ndarray, examples: sparse.csr_array, rates: np.ndarray
) -> NameFit:
    """`names` are without their common part. `examples` is images × tags, with each example's weight."""
    sample = np.asarray(images[:: 1 + len(images) // SAMPLE], np.float32)
    sample = sample[sample.any(axis=1)] if sample.any() else sample
    centre = sample.mean(axis=0)
    covariance = (sample - centre).T @ (sample - centre) / len(sample)
    means, spreads = names @ centre, np.sqrt(((names @ covariance) * names).sum(axis=1).clip(0)) + 1e-6
    support, pairs = np.zeros((len(names), len(SEPARATIONS))), examples.tocoo()
    for start in range(0, pairs.nnz, SAMPLE):
        rows, columns, weights = (part[start : start + SAMPLE] for part in (pairs.row, pairs.col, pairs.data))
        features = np.asarray(images[rows], np.float32)
        z = (np.einsum("ij,ij->i", features, names[columns]) - means[columns]) / spreads[columns]
        each = _support(_log_ratios(z, rates[columns]), rates[columns])
        np.add.at(support, columns, (each * weights * features.any(axis=1)).T)
    shares, known = USUAL_SHARES, support[support.any(axis=1)]
    for _ in range(SHARE_STEPS * bool(len(known))):
        counts = softmax(known + np.log(shares), axis=1).sum(axis=0) + USUAL_TAGS * USUAL_SHARES
        shares = counts / counts.sum()
    support = log_softmax(support + np.log(shares), axis=1)
    return NameFit(*(part.astype(np.float32) for part in (means, spreads, rates, support)))


def _log_ratios(z: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """For each d, how much likelier z is with the tag than without."""
    d = SEPARATIONS.reshape(-1, *[1] * z.ndim)
    return d * (z * np.sqrt(1 + d**2 * rates * (1 - rates)) + d * (rates - 0.5))


def _support(ratios: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """For each d, how much likelier an image is to be an example than one taken at random."""
    chances = np.exp(-softplus(-ratios - logit(rates)))
    return np.log((1 - WRONG_EXAMPLES) * chances / rates + WRONG_EXAMPLES)
