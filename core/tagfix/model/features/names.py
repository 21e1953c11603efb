"""What a tag's name sees in a picture, without a single example.

The names compete for each region: a name's share of it is softmax(sharpness · cosine). A picture's score is
the mean of its best few shares, so a small thing counts as much as a large one.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from tagfix.model.features.regions import Regions, Rows
from tagfix.model.numerics import blocks, logit, ramp, sigmoid, softplus, unit_rows
from tagfix.progress import Progress
from tagfix.workers import Workers

SHARPNESS = 30.0
BEST_REGIONS = 3
CENTRING = 0.6
"""So much of the collection's mean region is taken off. All of it would hide what every picture shows."""
SAMPLED_REGIONS = 12_000
RIVALS = 256
"""Only the names that take the largest shares of this collection compete."""
EVERYDAY_SAY = 0.003, 0.1
"""A built-in name competes less than a tag, since the tags say what the collection is about. It has the
greater say where the tags leave much unnamed, or else a few tags would share out all the regions."""
UNNAMED = 0.15, 0.7
"""The built-in names' share of the regions, at their lesser say, over which that say grows."""
ALIKE = 0.4, 0.6
"""Between these cosines two names cease to compete: they are synonyms, or one is the other's parent."""
BLOCK_REGIONS = 4096
BIAS, WHOLE_PICTURE_BIAS, COMMONNESS, SURENESS = 1.25, 2.75, 0.5, 0.6
"""The chances from a name alone. A whole picture holds many things, so each name's share of it is smaller."""
CROWDING = 1.2


@dataclass(frozen=True, eq=False)
class Names:
    """The pictures and the tags' names in one space. Names are rows of unit length."""

    regions: Regions
    tags: np.ndarray
    """(tags, width). Zeros for a name that holds no word."""
    everyday: np.ndarray
    """(names, width): the built-in names, which show what all names share, and compete with the tags'."""
    _known: dict[int, np.ndarray] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def matcher(self) -> "Matcher":
        return Matcher.fit(self)

    def chances(self, columns: np.ndarray, logits: np.ndarray) -> "NameChances":
        """For these tags, from their `logits` on the collection."""
        shares = sigmoid(np.nan_to_num(logits[1].astype(np.float32), nan=-20))
        usual = shares.sum(axis=0) / max(self.regions.present.sum(), 1)
        bias = BIAS if self.regions.count > 1 else WHOLE_PICTURE_BIAS
        likeness = self.matcher.directions[columns] @ self.matcher.directions.T
        return NameChances(
            bias + COMMONNESS * np.log(usual + 1e-6), ramp(likeness, *ALIKE).sum(axis=1).clip(1) ** CROWDING
        )

    def logits(self, columns: np.ndarray, workers: Workers, progress: Progress) -> np.ndarray:
        """(3, images, columns): see `Matcher.logits`."""
        if len(new := np.array([each for each in columns.tolist() if each not in self._known], int)):
            tasks = self.regions.blocks(BLOCK_REGIONS)
            parts = workers.map(_block_logits, (self.matcher.of_tags(new), self.regions), tasks)
            found = np.concatenate(list(progress.track("Looking for the names", parts, len(tasks))), axis=1)
            self._known.update(zip(new.tolist(), np.ascontiguousarray(np.moveaxis(found, 2, 0)), strict=True))
        return np.stack([self._known[each] for each in columns.tolist()], axis=2)


@dataclass(frozen=True)
class Matcher:
    """The names, fitted to a collection."""

    centre: np.ndarray
    directions: np.ndarray
    """(tags, width): each name less what all names share, at unit length."""
    rivals: np.ndarray
    """(rivals, width)"""
    rivals_say: np.ndarray

    @classmethod
    def fit(cls, names: Names) -> "Matcher":
        sample = names.regions.sample(SAMPLED_REGIONS)
        every = np.vstack([names.tags, names.everyday]).astype(np.float32)
        directions = name_directions(every, names.everyday)
        centre, (least, most) = CENTRING * sample.mean(axis=0), EVERYDAY_SAY
        sample, tags = unit_rows(sample - centre), len(names.tags)
        say = np.append(names.tags.any(axis=1), np.full(len(names.everyday), least)).astype(np.float32)
        unnamed = _shares(sample[::5], directions, say)[tags:].sum()
        say[tags:] += (most - least) * ramp(unnamed, *UNNAMED)
        rivals = np.argsort(-_shares(sample, directions, say), kind="stable")[:RIVALS]
        return cls(centre, directions[:tags], directions[rivals], say[rivals])

    def of_tags(self, columns: np.ndarray) -> "Matcher":
        return replace(self, directions=self.directions[columns])

    def centred(self, regions: Regions, rows: Rows) -> np.ndarray:
        """(images, regions, width), at unit length."""
        return unit_rows(regions.vectors(rows) - self.centre)

    def cosines(self, vectors: np.ndarray) -> np.ndarray:
        """(images, regions, tags) from the `centred` vectors."""
        return (vectors.reshape(-1, vectors.shape[2]) @ self.directions.T).reshape(*vectors.shape[:2], -1)

    def all_logits(self, regions: Regions) -> np.ndarray:
        return np.hstack([self.logits(regions, rows) for rows in regions.blocks(BLOCK_REGIONS)])

    def logits(self, regions: Regions, rows: Rows) -> np.ndarray:
        """(3, images, tags): of the name's claim, its share among the unlike names, and its share among all.

        They are NaN where the picture or the name is lacking.
        """
        vectors = self.centred(regions, rows)
        claims = np.exp(SHARPNESS * self.cosines(vectors))
        rivals = self.rivals_say * np.exp(SHARPNESS * (vectors.reshape(-1, vectors.shape[2]) @ self.rivals.T))
        likeness = self.rivals @ self.directions.T
        contests = 1 - ramp(likeness, *ALIKE), (likeness < 0.99).astype(np.float32)
        shares = [claims / (claims + (rivals @ each).reshape(claims.shape)) for each in contests]
        logits = np.array([np.log(_best(claims)), *(logit(_best(each)) for each in shares)])
        return np.where(regions.present[rows, None] & self.directions.any(axis=1), logits, np.float32(np.nan))


@dataclass(frozen=True)
class NameChances:
    """The chance that a tag is there, from its name alone."""

    biases: np.ndarray
    crowding: np.ndarray
    """(tags,): how many of the tags' names are like each, itself included."""

    def __call__(self, logits: np.ndarray, slots: Rows = np.s_[:]) -> np.ndarray:
        """From `Matcher.logits`, for all its tags, or for pairs and their tags' `slots`."""
        _, among_unlike, among_all = logits.astype(np.float32)
        # A name is likely if it beats the unlike names, and sure only if it also beats the like ones.
        odds = self.biases[slots] - softplus(-among_unlike) + SURENESS * np.maximum(among_all + 1, 0)
        # Of several names for nearly the same thing, the collection's tagger would choose only one.
        return sigmoid(np.minimum(odds, odds / self.crowding[slots]))


def name_directions(names: np.ndarray, everyday: np.ndarray) -> np.ndarray:
    """(names, width): each less what all names share, at unit length. Zeros stay zeros."""
    return unit_rows(names - everyday.mean(axis=0)) * names.any(axis=1, keepdims=True)


def open_shares(regions: Regions, directions: np.ndarray, progress: Progress) -> np.ndarray:
    """(images, names): each name's share of its best regions, where all the names compete alike."""
    centre, parts = CENTRING * regions.sample(SAMPLED_REGIONS).mean(axis=0), regions.blocks(BLOCK_REGIONS)
    shares = np.zeros((len(regions.places), len(directions)), np.float32)
    for rows in progress.track("Looking for the names", parts, len(parts)):
        claims = np.exp(SHARPNESS * (unit_rows(regions.vectors(rows) - centre) @ directions.T))
        shares[rows] = _best(claims / claims.sum(axis=2, keepdims=True)) * regions.present[rows, None]
    return shares


def _shares(sample: np.ndarray, directions: np.ndarray, say: np.ndarray) -> np.ndarray:
    """(names,): each one's mean share of these regions."""
    shares = np.zeros(len(directions))
    for rows in blocks(len(sample), 512):
        claims = say * np.exp(SHARPNESS * (sample[rows] @ directions.T))
        shares += (claims / claims.sum(axis=1, keepdims=True)).sum(axis=0)
    return shares / max(len(sample), 1)


def _best(shares: np.ndarray) -> np.ndarray:
    return np.sort(shares, axis=1)[:, -BEST_REGIONS:].mean(axis=1)


def _block_logits(shared: tuple[Matcher, Regions], rows: slice) -> np.ndarray:
    matcher, regions = shared
    return matcher.logits(regions, rows).astype(np.float16)
