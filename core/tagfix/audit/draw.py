"""Draws an audit's questions: a stratified random sample, in an order of which every beginning is one too."""

from dataclasses import dataclass

import numpy as np

from tagfix.keys import images_of, pair_keys, tag_span

TAGGED_SHARE = 0.3
"""Of the questions. The pairs without the tag are many more, and get the rest."""
UNIFORM_SHARE = 0.15
"""Of the questions, spread evenly, to find the errors that the model is blind to."""
LEAST_CHANCE = 0.001
QUESTIONS_PER_STRATUM = 25
MOST_STRATA = 8


@dataclass(frozen=True)
class Population:
    """Every pair of these images and tags, with a guess at its chance of being an error.

    The guesses only decide where to look. Bad ones widen the intervals, and never shift them.
    """

    images: np.ndarray
    """Sorted ids."""
    tags: np.ndarray
    keys: np.ndarray
    """Sorted: all the tagged pairs, and the others that have a chance of their own."""
    tagged: np.ndarray
    chances: np.ndarray
    other_chances: np.ndarray
    """For each tag, the chance of each pair that `keys` lacks. There may be billions of those."""

    def other_counts(self) -> np.ndarray:
        starts, stops = np.searchsorted(self.keys, [self.tags << 32, (self.tags + 1) << 32])
        return len(self.images) - (stops - starts)

    def other_keys(self, tag: int, ranks: np.ndarray) -> np.ndarray:
        """The pairs with these ranks among those of the tag that `keys` lacks."""
        taken = np.searchsorted(self.images, images_of(self.keys[tag_span(self.keys, tag)]))
        skipped = np.searchsorted(taken - np.arange(len(taken)), ranks, "right")
        return pair_keys(self.images[ranks + skipped], tag)


@dataclass(frozen=True)
class Draw:
    keys: np.ndarray
    """The questions, in the order in which they are asked."""
    strata: np.ndarray
    """Each question's."""
    sizes: np.ndarray
    """How many pairs each stratum has."""
    tagged: np.ndarray
    """Whether a stratum's pairs have their tag."""


class Design:
    """Divides a population into strata of like chances, for an audit of about so many questions."""

    def __init__(self, population: Population, questions: int) -> None:
        self._population = population
        # A unit is one pair with its own chance, or all the other pairs of one tag.
        self._counts = np.concatenate([np.ones(len(population.keys), np.int64), population.other_counts()])
        chances = np.concatenate([population.chances, population.other_chances]).astype(float)
        tagged = np.concatenate([population.tagged, np.zeros(len(population.tags), bool)])
        self._strata: list[np.ndarray] = []
        shares = []
        for side, share in ((True, TAGGED_SHARE), (False, 1 - TAGGED_SHARE)):
            units = np.flatnonzero((tagged == side) & (self._counts > 0))
            if len(units):
                units = units[np.argsort(chances[units], kind="stable")]
                count = min(max(round(share * questions / QUESTIONS_PER_STRATUM), 1), MOST_STRATA)
                starts, parts = _stratify(chances[units], self._counts[units], count)
                self._strata += np.split(units, starts[1:])
                shares += list(share * parts)
        self._shares = np.array(shares)
        self._sizes = np.array([self._counts[units].sum() for units in self._strata], np.int64)
        self._tagged = np.array([tagged[units[0]] for units in self._strata], bool)

    def draw(self, count: int, random: np.random.Generator) -> Draw:
        """That many questions, or every pair if there are fewer."""
        lengths = np.minimum(self._sizes, count)
        strata = np.repeat(np.arange(len(lengths)), lengths)
        # Each stratum gets its turns at a steady rate, at random moments, so that the order betrays nothing.
        turns = np.concatenate([np.arange(length) for length in lengths]) + random.random(len(strata))
        strata = strata[np.argsort(turns / self._shares[strata])[:count]]
        keys = np.zeros(len(strata), np.int64)
        for stratum, units in enumerate(self._strata):
            asked = strata == stratum
            keys[asked] = self._keys(units, random.choice(self._sizes[stratum], asked.sum(), replace=False))
        return Draw(keys, strata, self._sizes, self._tagged)

    def _keys(self, units: np.ndarray, ranks: np.ndarray) -> np.ndarray:
        population, ends = self._population, np.cumsum(self._counts[units])
        places = np.searchsorted(ends, ranks, "right")
        chosen, within = units[places], ends[places] - 1 - ranks
        single = chosen < len(population.keys)
        keys = np.zeros(len(ranks), np.int64)
        keys[single] = population.keys[chosen[single]]
        for unit in np.unique(chosen[~single]):
            tag = int(population.tags[unit - len(population.keys)])
            keys[chosen == unit] = population.other_keys(tag, within[chosen == unit])
        return keys


def by_image(keys: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """An order that keeps each image's questions together.

    The images are shuffled, so that every question has the same chance of coming early.
    """
    images, places = np.unique(images_of(keys), return_inverse=True)
    return np.argsort(random.permutation(len(images))[places], kind="stable")


def _stratify(chances: np.ndarray, counts: np.ndarray, strata: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each stratum starts among the sorted units, and its share of the questions."""
    effort = _effort(chances, counts)
    before = np.cumsum(effort) - effort / 2
    starts = np.unique((before * strata).astype(int), return_index=True)[1]
    sizes = np.add.reduceat(counts, starts)
    return starts, _effort(np.add.reduceat(chances * counts, starts) / sizes, sizes)


def _effort(chances: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Neyman's allocation, in proportion to the standard deviation, mixed with a uniform one."""
    chances = chances.clip(LEAST_CHANCE, 1 - LEAST_CHANCE)
    spread = counts * np.sqrt(chances * (1 - chances))
    return (1 - UNIFORM_SHARE) * spread / spread.sum() + UNIFORM_SHARE * counts / counts.sum()
