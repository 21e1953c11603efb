"""What was decided about the order of tags and about captions.

Before an export rewrites a caption, it logs what the file had. That counts wherever no decision does, so an
undo reaches the files even after an export. For the order, `slots` does the same.
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from tagfix.store.decisions import ORDER, Decision, reads

ORDER_OVERRULED = "order overruled"
"""Another program has reordered its images' tags, and the files stand."""
PINNED = "pinned"
"""Its tags come first on every image that has them. The last such decision counts."""
CAPTION = "caption"
"""The value holds the new caption of each of its images."""
FORMER_CAPTION = "former caption"
"""The value holds the caption that each of its images had before an export."""
CAPTION_OVERRULED = "caption overruled"
"""Another program has changed its images' captions, and the files stand."""


def order_decision(orders: Mapping[int, Sequence[int]], reviewer: str) -> Decision:
    """`orders` has tag ids by image id. An image's other tags follow those that are named."""
    images = np.repeat(list(orders), [len(tags) for tags in orders.values()])
    return Decision(
        ORDER, np.array([tag for tags in orders.values() for tag in tags]), images, None, reviewer
    )


def pinned_decision(tags: Sequence[int], reviewer: str) -> Decision:
    return Decision(PINNED, np.array(tags), reviewer=reviewer)


def caption_decision(captions: Mapping[int, str], reviewer: str, kind: str = CAPTION) -> Decision:
    """A caption is stored as files give it back: with plain line ends, and without spaces around it."""
    texts = list(captions.values())
    if kind == CAPTION:
        texts = [text.replace("\r\n", "\n").replace("\r", "\n").strip() for text in texts]
    return Decision(kind, images=np.array(list(captions)), value=texts, reviewer=reviewer)


@reads(ORDER, ORDER_OVERRULED, goes_on=True)
def decided_orders(
    decisions: Sequence[Decision], earlier: dict[int, list[int]] | None = None
) -> dict[int, list[int]]:
    orders = dict(earlier or {})
    for decision in decisions:
        images = decision.images.tolist()
        for image in images:
            orders.pop(image, None)
        for image, tag in zip(images, decision.tags.tolist(), strict=False):
            orders.setdefault(image, []).append(tag)
    return orders


@reads(PINNED)
def pinned_tags(decisions: Sequence[Decision]) -> tuple[int, ...]:
    return tuple(dict.fromkeys(tag for last in decisions[-1:] for tag in last.tags.tolist() if tag >= 0))


@reads(CAPTION, FORMER_CAPTION, CAPTION_OVERRULED, goes_on=True)
def decided_captions(decisions: Sequence[Decision], earlier: dict[int, str] | None = None) -> dict[int, str]:
    captions = dict(earlier or {})
    for decision in decisions:
        for place, image in enumerate(decision.images.tolist()):
            if decision.kind == CAPTION_OVERRULED:
                captions.pop(image, None)
            elif decision.kind == CAPTION or image not in captions:
                captions[image] = decision.value[place]
    return captions


def led_by(leading: Iterable[int], tags: Sequence[int]) -> list[int]:
    """The tags, starting with those of `leading` that are among them."""
    held = set(tags)
    return list(dict.fromkeys([*(tag for tag in leading if tag in held), *tags]))
