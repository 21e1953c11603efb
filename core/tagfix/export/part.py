"""Which images an export covers."""

import numpy as np

from tagfix.search.query import images_where
from tagfix.store.store import Store
from tagfix.wording import counted


def chosen_images(
    store: Store, where: str | None, in_place: bool, leaks: np.ndarray | None
) -> tuple[np.ndarray, list[str]]:
    """A mask over the image ids, and what it leaves out in words. In place, excluded images stay."""
    state = store.state
    chosen = images_where(store, where) if where else np.ones(len(state.catalog.images.paths), bool)
    causes = {} if in_place else {"excluded image": state.excluded}
    if leaks is not None:
        causes["leaked image"] = leaks
    notes = []
    for noun, mask in causes.items():
        if count := int(np.sum(chosen & mask & state.catalog.images.listed)):
            notes.append(f"Left out {counted(count, noun)}.")
            chosen &= ~mask
    return chosen, notes
