"""The shares that were handed out. They tell whose answers a table holds that names no reviewer."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from tagfix.errors import TagfixError
from tagfix.keys import images_of, tags_of
from tagfix.store.decisions import Decision, reads
from tagfix.store.lookup import folded
from tagfix.store.state import State

SHARE = "share"
"""Pairs: the questions that one person was given. The value holds the name, and each question's look."""


def share_decision(name: str, keys: np.ndarray, looks: np.ndarray, lead: str) -> Decision:
    return Decision(SHARE, tags_of(keys), images_of(keys), {"name": name, "looks": looks.tolist()}, lead)


@reads(SHARE)
def handed_out(decisions: Sequence[Decision]) -> Sequence[Decision]:
    return decisions


def share_owner(state: State, path: Path, images: Iterable[str]) -> str:
    """Whose share a table is, by its name and its images. Empty if it is nobody's."""
    ids = {state.catalog.images.ids.get(image, -1) for image in images} - {-1}
    named, fitting = set(), set()
    for share in handed_out(state):
        name, own = share.value["name"], set(share.images.tolist())
        if ids & own and re.search(rf"(?<![^\W_]){re.escape(folded(name))}(?![^\W_])", folded(path.stem)):
            named.add(name)
        if ids <= own and 2 * len(ids) > len(own):
            fitting.add(name)
    # `ann-marie.csv` also holds the name ann.
    named = {name for name in named if not any(name != other and name in other for other in named)}
    owners = sorted(named & fitting or fitting or named)
    if len(owners) > 1:
        raise TagfixError(
            f"{path}: this could be the share of {' or '.join(owners)}; "
            "put one name in the file's name, or add a column `reviewer`"
        )
    return "".join(owners)
