"""Divides the images of an ambiguous tag, or the untagged ones, into two groups."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tagfix.errors import TagfixError
from tagfix.keys import images_of
from tagfix.learning.runner import Engine
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.store import lookup

FEWEST_IMAGES = 4


@dataclass(frozen=True)
class GroupMember:
    """An image in one of the two groups of a `Split`."""

    image: str
    probability: float
    """The chance that it belongs to this group."""
    views: Mapping[str, float]


@dataclass(frozen=True)
class Split:
    """A tag's images, divided in two."""

    groups: tuple[list[GroupMember], list[GroupMember]]
    """Each with its most typical images first. An image that has no view is in neither."""
    views: tuple[str, ...]


def split_in_groups(
    engine: Engine, tag: str | None, share: float | None, settings: Settings, progress: Progress
) -> Split:
    """Divide a tag's images, or the untagged ones, in two groups by Co-Labeling."""
    from tagfix.methods.colabeling.two_groups import split_in_two

    if share is not None and not 0 < share < 1:
        raise TagfixError(f"{share} is no share: give a number between 0 and 1")
    state = engine.store.state
    images = state.catalog.images
    if tag is None:
        chosen = ~np.isin(images.in_order, images_of(state.wanted))
    else:
        chosen = lookup.images_with(state, lookup.tag_id(state, tag))[images.in_order]
    if chosen.sum() >= FEWEST_IMAGES:
        views = engine.features.get(state, settings, progress).views
        chosen &= np.any([view.present for view in views.values()], 0)
    if chosen.sum() < FEWEST_IMAGES:
        which = "are untagged" if tag is None else f"have the tag {tag!r}"
        raise TagfixError(f"only {chosen.sum()} usable images {which}: a split needs {FEWEST_IMAGES} or more")
    progress.step("Splitting")
    rows = np.flatnonzero(chosen)
    with engine.workers.limit_cores():
        second = split_in_two(views, rows, settings.seed, share)

    def group(is_second: bool) -> list[GroupMember]:
        def chance(of_second: np.ndarray) -> np.ndarray:
            return np.ravel(of_second if is_second else 1 - of_second)

        overall, by_view = chance(second.presence), {n: chance(p) for n, p in second.view_presence.items()}
        members = np.flatnonzero((np.ravel(second.presence) > 0.5) == is_second)
        return [
            GroupMember(
                images.paths[images.in_order[rows[member]]],
                float(overall[member]),
                {name: float(p[member]) for name, p in by_view.items() if not np.isnan(p[member])},
            )
            for member in members[np.argsort(-overall[members], kind="stable")]
        ]

    return Split((group(False), group(True)), tuple(second.view_presence))
