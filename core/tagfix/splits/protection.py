"""Protected splits take only verdicts that a person saw.

A test split that a model has corrected flatters models like it.
"""

from collections.abc import Mapping

import numpy as np

from tagfix.errors import TagfixError
from tagfix.formats import is_held_out
from tagfix.keys import holds, images_of
from tagfix.store.store import Store


def held_out_splits(store: Store) -> list[str]:
    """Those that models are judged on, such as `val` and `test`."""
    return [name for name in store.state.catalog.splits if is_held_out(name)]


def protected_splits(store: Store) -> list[str]:
    """The held-out splits that take only verdicts that a person saw."""
    return [name for name in held_out_splits(store) if name not in store.unprotected]


def unprotect(store: Store, split: str, lifted: bool) -> None:
    """Lift a split's protection until the project is closed, or put it back."""
    if (name := split.lower()) not in store.state.catalog.splits:
        known = ", ".join(store.state.catalog.splits) or "none"
        raise TagfixError(f"{store.source.path}: has no split {split!r} to unprotect; it has {known}")
    (store.unprotected.add if lifted else store.unprotected.discard)(name)


def admitted(store: Store, keys: np.ndarray, seen: np.ndarray) -> tuple[np.ndarray, dict[str, int]]:
    """Which of these verdicts may be recorded, and how many of the others each split turned away."""
    keep, left_out = np.ones(len(keys), bool), {}
    for name in protected_splits(store):
        barred = keep & ~seen & holds(store.state.catalog.splits[name], images_of(keys))
        if barred.any():
            left_out[name] = int(barred.sum())
            keep &= ~barred
    return keep, left_out


def left_out_note(left_out: Mapping[str, int]) -> str:
    """What to tell the user about `Review.left_out`. Empty if nothing was left out."""
    if not left_out:
        return ""
    counts = " and ".join(f"{count:,} in {name}" for name, count in left_out.items())
    flags = " ".join(f"--unprotect {name}" for name in left_out)
    return (
        f"Changes were left out, {counts}: a protected split takes only verdicts that a person saw. "
        f"Review them one by one, or lift the protection with {flags}."
    )
