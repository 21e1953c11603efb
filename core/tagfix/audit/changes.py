"""How the tags differ today from those that an audit measured."""

from typing import NamedTuple

import numpy as np

from tagfix.audit.population import audited_images, audited_tags, within
from tagfix.keys import tags_of, union
from tagfix.store.audits import StoredAudit
from tagfix.store.state import State
from tagfix.store.tag_edits import edited


class Changes(NamedTuple):
    pairs: np.ndarray
    """Those that have gained or lost their tag."""
    lost_tags: int
    """How many uses of a tag went with a deletion or a merge."""
    images: int
    """How many have come or gone."""
    unmeasured: int
    """How many pairs came or went with those images, and with new tags. Any of them may be an error."""


def changes_since(audit: StoredAudit, state: State, tag: int | None) -> Changes:
    """`tag` is the audit's, by today's id."""
    arrays, images, tags = audit.arrays, audited_images(state), audited_tags(state, tag)
    if audit.where:  # The query may fit other images by now, even through the audit's own answers.
        images = images[np.isin(images, arrays["images"]) | (images >= arrays["known_images"])]
    then = edited(arrays["tags"], audit.position, state.given.edits)
    then, now = union(then[then >= 0]), state.wanted[within(state.wanted, images, tags)]
    tags_drawn, tags_then, tags_now = (np.unique(tags_of(keys)) for keys in (arrays["tags"], then, now))
    moved_images = len(np.setxor1d(arrays["images"], images, assume_unique=True))
    moved_tags = len(tags_drawn) - len(tags_then) + len(np.setdiff1d(tags_now, tags_then))
    moved_tags += len(np.setdiff1d(tags_then, tags))
    return Changes(
        np.setxor1d(then, now, assume_unique=True),
        max(len(arrays["tags"]) - len(then), len(tags_drawn) > len(tags_then)),
        moved_images,
        moved_images * len(tags) + moved_tags * len(images),
    )
