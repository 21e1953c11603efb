"""Where another program has changed a caption or reordered tags, its work stands against earlier edits."""

import numpy as np

from tagfix.keys import images_of, tags_of
from tagfix.store import arrangement
from tagfix.store.catalog import Catalog
from tagfix.store.decisions import Decision
from tagfix.store.state import State
from tagfix.wording import some_of


def overruled_edits(before: State, now: Catalog) -> tuple[list[Decision], list[str]]:
    """What to log, and what to tell about the edits that had not been exported."""
    old, unread = before.catalog, set(now.unread.tolist())
    captions, orders = arrangement.decided_captions(before), arrangement.decided_orders(before)
    rewritten = [
        image
        for image, text in captions.items()
        if image not in unread and now.images.texts[image] not in (text, old.images.texts[image])
    ]
    lost = [image for image in rewritten if captions[image] != old.images.texts[image]]
    reordered = []
    if orders and not np.array_equal(old.in_files, now.in_files):
        had, has = (_tags_by_image(catalog, list(orders)) for catalog in (old, now))
        reordered = [image for image in orders if not _keeps_order(had[image], has[image])]
        lost += [image for image in reordered if arrangement.led_by(orders[image], had[image]) != had[image]]
    found = {arrangement.CAPTION_OVERRULED: rewritten, arrangement.ORDER_OVERRULED: reordered}
    paths = some_of(sorted({now.images.paths[image] for image in lost}))
    note = f"{paths}: another program changed the caption or the order of the tags, so your edit is dropped"
    return [Decision(kind, images=np.array(ids)) for kind, ids in found.items() if ids], [note] * bool(lost)


def _tags_by_image(catalog: Catalog, images: list[int]) -> dict[int, list[int]]:
    keys = catalog.in_files[np.isin(images_of(catalog.in_files), images)]
    tags: dict[int, list[int]] = {image: [] for image in images}
    for image, tag in zip(images_of(keys).tolist(), tags_of(keys).tolist(), strict=True):
        tags[image].append(tag)
    return tags


def _keeps_order(old: list[int], new: list[int]) -> bool:
    """Whether tags were only removed, or added at the end."""
    return arrangement.led_by(old, new) == new
