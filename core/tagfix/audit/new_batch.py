"""Compares the images that have just arrived with the rest, by the errors that the model sees in each."""

import math
from dataclasses import dataclass

import numpy as np

from tagfix.audit.population import audited_images
from tagfix.keys import images_of
from tagfix.learning.error_chances import error_chances, readable
from tagfix.search.query import images_where
from tagfix.store.current_pairs import LIKELY
from tagfix.store.store import Store
from tagfix.wording import counted

MUCH_NOISIER = 2
"""Times the rest's changes for each image."""
LEAST_EXCESS = 0.1
"""For each tag in use. Twice next to nothing is still clean."""
STANDARD_ERRORS = 3


@dataclass(frozen=True)
class NewBatch:
    images: int
    unlearned: int
    """How many of them the model has not looked at. They are not compared."""
    changes: float = math.nan
    """The open suggestions for each new image."""
    other_changes: float = math.nan
    """For each of the others: its open suggestions, and the changes that it has had."""
    is_noisy: bool = False

    def __str__(self) -> str:
        sentences, compared = [], counted(self.images - self.unlearned, "new image")
        if not math.isnan(self.changes):
            sentences.append(
                f"The model would change {self.changes:.2f} tags on each of {compared}, "
                f"against {self.other_changes:.2f} on the rest."
            )
        if self.unlearned:
            waiting = counted(self.unlearned, "new image")
            sentences.append(f"Not compared with the rest, until `tagfix run` learns them: {waiting}.")
        return " ".join(sentences)


def compare_new_batch(store: Store, where: str | None) -> NewBatch:
    """The new images as they stand, so that fixing them helps, against the others as they were given."""
    state, iteration = store.state, readable(store.iterations.get())
    count, images = len(state.catalog.images.paths), audited_images(state)
    is_new = _arrived(store, count)
    new = images[(is_new & images_where(store, where, state))[images]]
    learned = iteration.image_ids if iteration else images[:0]
    batch, rest = np.intersect1d(new, learned), np.intersect1d(images[~is_new[images]], learned)
    if not len(batch) or not len(rest):
        return NewBatch(len(new), len(new) - len(batch))

    def per_image(keys: np.ndarray) -> np.ndarray:
        return np.bincount(images_of(keys), minlength=count)

    model = error_chances(state, iteration)
    suggested = per_image(model.keys[~model.decided & (model.chances >= LIKELY)])
    own, others = suggested[batch], (suggested + per_image(state.added) + per_image(state.removed))[rest]
    excess = own.mean() - others.mean()
    # With the spread of both together, one odd image cannot fail a small batch.
    spread = max(own.std(), others.std()) * math.sqrt(1 / len(batch) + 1 / len(rest))
    is_noisy = own.mean() > MUCH_NOISIER * others.mean() and excess > max(
        STANDARD_ERRORS * spread, LEAST_EXCESS * per_image(state.wanted)[rest].mean()
    )
    return NewBatch(len(new), len(new) - len(batch), float(own.mean()), float(others.mean()), bool(is_noisy))


def _arrived(store: Store, count: int) -> np.ndarray:
    """A mask over the image ids: since the last export or, before any, since the first learning."""
    if store.arrivals.ever_exported:
        return store.arrivals.new_images(count)
    first = next((each for each in store.iterations.kept if not each.summary.sampled), None)
    return np.arange(count) > (first.image_ids.max(initial=0) if first else count)
