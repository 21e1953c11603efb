"""Tags that the taggers never considered, so that their absence from an image says nothing.

Their first chances come from the user's scores or from the name alone, and the verdicts do the rest.
"""

from typing import NamedTuple

import numpy as np

from tagfix.model.contract import Labels, NewImages
from tagfix.model.evidence.base import NAME
from tagfix.model.evidence.user_scores import logits_of
from tagfix.model.numerics import sigmoid
from tagfix.progress import Progress
from tagfix.workers import Workers

FEW_GIVEN = 15
"""A tag that was given to so many images is learned from them, even if the user asked to teach it."""
UNKNOWN_RATE = 0.01
"""The first chance where nothing speaks. It is low, since the examples were picked and show no rate."""


def is_new(given_counts: np.ndarray, asked: np.ndarray | None) -> np.ndarray:
    """(tags,). No verdict changes it, so none switches a tag from one model to another."""
    return given_counts < (1 if asked is None else np.where(asked, FEW_GIVEN, 1))


class FirstChances(NamedTuple):
    presence: np.ndarray
    """(images,)"""
    views: dict[str, np.ndarray]
    """The chances of each view that speaks, NaN where it does not. The last one that does counts."""


def first_chances(
    labels: Labels, column: int, workers: Workers, progress: Progress, images: NewImages | None = None
) -> FirstChances:
    """For the collection's images, or for new ones."""
    columns, views = np.array([column]), {}
    if (names := labels.names) and names.tags[column].any():
        logits = names.logits(columns, workers, progress)
        chances = names.chances(columns, logits)
        if images is None:
            views[NAME] = chances(logits)[:, 0]
        elif images.regions:
            views[NAME] = chances(names.matcher.of_tags(columns).all_logits(images.regions))[:, 0]
    for name, scores in (images or labels).scores.items():
        if column in scores.columns:
            views[name] = sigmoid(logits_of(scores, slice(None), columns)[:, 0])
    presence = np.full(images.count if images else labels.given.shape[0], UNKNOWN_RATE, np.float32)
    for each in views.values():
        presence = np.where(np.isnan(each), presence, each)
    return FirstChances(presence, views)
