"""What the tags and verdicts of an image's twins say of its own."""

import numpy as np

from tagfix.model.mitl.labels import Block, Tagging
from tagfix.model.mitl.noise.likelihood import VERDICT_LOGIT
from tagfix.model.numerics import logit, sigmoid, softplus


def with_twins(
    truth: np.ndarray,
    keep_rate: np.ndarray,
    false_rate: np.ndarray,
    labels: Block,
    tagging: Tagging,
    rows: slice,
) -> np.ndarray:
    """The logit of s for a block, from those of s, k and f.

    A twin that disagrees is a second opinion. One that agrees may be a copy, as far as twins with identical
    tags are common. Several that say the same count as the square root of their number.
    """
    places = np.flatnonzero(tagging.twins.sizes[rows] > 1)
    if not len(places):
        return truth
    images, given, answers = rows.start + places, labels.given[places], labels.answers[places]
    groups, attention = tagging.twins.ids[images], tagging.attention[images, None]
    having, answered = (sums[groups].toarray() for sums in tagging.twin_sums)
    having = np.maximum(having - given, 0)
    lacking = np.maximum(tagging.twin_attention[images, None] - attention - having, 0)
    answered = answered - answers
    keep_rate, false_rate = (np.broadcast_to(rate, truth.shape)[places] for rate in (keep_rate, false_rate))
    separate = np.float32(1 - tagging.copied_share)
    says = (
        np.sqrt(having)
        * np.where(given, separate, 1)
        * (softplus(-false_rate) - softplus(-keep_rate)).clip(0)
        + np.sqrt(lacking)
        * np.where(given, 1, separate)
        * (softplus(false_rate) - softplus(keep_rate)).clip(max=0)
        + np.sign(answered) * np.sqrt(np.abs(answered)) * VERDICT_LOGIT
    )
    # Loose twins need not show the same things.
    closeness, truth = tagging.twins.closeness[images, None], np.array(truth)
    alone = sigmoid(truth[places])
    mixed = logit(alone + closeness * (sigmoid(truth[places] + says) - alone))
    truth[places] = np.where(says == 0, truth[places], mixed)
    return truth
