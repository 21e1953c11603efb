"""Where the tags are classes, an addition and a removal on one image are halves of one replacement."""

from functools import lru_cache

import numpy as np

from tagfix.project.iterations import StoredIteration
from tagfix.project.keys import NO_KEYS, images_of, tags_of
from tagfix.project.proposals import proposals
from tagfix.project.state import Given


@lru_cache(maxsize=2)
def replacements(iteration: StoredIteration | None, given: Given) -> np.ndarray:
    """Image ids × (its class, the one that would replace it), with -1 for none. Empty without classes."""
    if iteration is None or ["classes", "True"] not in [row[:2] for row in iteration.assumptions]:
        return NO_KEYS
    images, pairs = images_of(given.keys), proposals(iteration, given).pairs
    classes = np.full((len(given.catalog.images.paths), 2), -1)
    alone = np.bincount(images)[images] == 1
    classes[images[alone], 0] = tags_of(given.keys)[alone]
    doubt = np.zeros(len(classes))
    doubt[images_of(pairs.keys[pairs.given])] = pairs.error[pairs.given]
    # A class replaces another only if it explains most of the doubt, which no second class can.
    likely = pairs.keys[~pairs.given & (pairs.error > doubt[images_of(pairs.keys)] / 2)]
    likely = likely[np.isin(tags_of(likely), np.flatnonzero(given.counts))]
    classes[images_of(likely), 1] = tags_of(likely)
    return classes
