"""Which tags get parameters of their own, which share them, and which are not learned."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tagfix.model.mitl.labels import Tagging
from tagfix.model.mitl.model import COMMON, RARE

COMMON_EXAMPLES = 15
COMMON_TOTAL = 2000
"""Tags with the first number of examples are common, if together they have the second.
With fewer, their pooled prior cannot tell noise from tags that are hard to see."""
AMPLE_EXAMPLES = 75
"""Where the typical one has so many, each can tell by itself, and shared rates would hide how they differ."""
LEAST_IMAGES = 20
"""Of a collection in which tags with one or two examples are learned."""
SCARCE_PAIRS = 20_000_000
"""The most images × tags that are spent on those."""
MOST_FREQUENT = 400
BATCH = 1000


@dataclass(frozen=True)
class Plan:
    """`common` and `learned` are masks over the tags."""

    common: np.ndarray
    learned: np.ndarray
    frequent: np.ndarray
    """The columns of the tags that count as an image's other tags. All are in the first batch."""
    together: bool

    @classmethod
    def of(cls, tagging: Tagging, named: bool, seen: bool) -> "Plan":
        """`named`: the tags' names are evidence. `seen`: there is a view."""
        examples, images, learned = tagging.examples, len(tagging.counts), tagging.trainable.copy()
        if tagging.classes.any():
            common = learned & (examples.sum() >= COMMON_TOTAL)
        else:
            common = learned & (examples >= COMMON_EXAMPLES)
            own = examples[common]
            common &= own.sum() >= COMMON_TOTAL or (len(own) > 0 and np.median(own) >= AMPLE_EXAMPLES)
        if seen and images >= LEAST_IMAGES:
            scarce = (examples < 3) & ~tagging.classes
            for least in (2, 1):
                if images * np.sum(scarce & (examples >= least)) <= SCARCE_PAIRS:
                    learned |= scarce & (examples >= least)
            # Somebody is working on these.
            learned |= scarce & (tagging.taught > 0) & ((examples > 0) | named)
        members = np.flatnonzero(common if common.sum() > 1 else tagging.trainable)
        frequent = np.sort(members[np.argsort(-examples[members], kind="stable")[:MOST_FREQUENT]])
        if common.sum() == 1:
            common[:] = False
        return cls(common, learned, frequent, bool(tagging.classes.any()))

    def batches(self, wanted: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        if (self.common & wanted).any():
            yield COMMON, np.flatnonzero(self.common & wanted)
        rare = np.flatnonzero(self.learned & ~self.common & wanted)
        # The shared parameters are fitted to the first batch, so it is a fair sample.
        keys = np.random.default_rng(0).random(len(rare)) - np.isin(rare, self.frequent)
        size = max(len(rare), 1) if self.together else BATCH
        for start in range(0, len(rare), size):
            yield RARE, np.sort(rare[np.argsort(keys)[start : start + size]])
