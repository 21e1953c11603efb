"""A picture in a few pixels: enough to tell an edit from another picture, and to show it once it is gone.

A look is a small image file. Two looks that are close prove nothing: all pages of a form have the same one.
"""

import hashlib
import io
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tagfix.errors import TagfixError

if TYPE_CHECKING:
    from PIL import Image

DECODED_SIDE = 192
LOOK_SIDE = 48
GRID_SIDE = 12
UNREADABLE = b"?"
CLOSE_DISTANCE = 0.1
"""A copy in another size or quality differs by less than this share of the picture's contrast."""
MOST_CLOSE = 8
EDITED_CORRELATION = 0.9
CROPPED_CORRELATION = 0.8
CROP_SHARES = np.geomspace(1, 0.5, 15)
"""The sizes at which a crop is looked for, as shares of the largest of its shape."""


class Sight(NamedTuple):
    look: bytes
    pixels: str
    """A digest of the decoded picture, which a change of metadata leaves alone."""


def sight_of(path: str) -> Sight:
    from tagfix.images import load_image

    try:
        picture = load_image(path, DECODED_SIDE)
    except TagfixError:
        return Sight(UNREADABLE, "")
    pixels = hashlib.sha256(repr(picture.size).encode() + picture.tobytes()).hexdigest()[:32]
    picture.thumbnail((LOOK_SIDE, LOOK_SIDE))
    picture.save(look := io.BytesIO(), "JPEG", quality=85, optimize=True)
    return Sight(look.getvalue(), pixels)


def is_look(look: bytes) -> bool:
    return len(look) > len(UNREADABLE)


def close_pairs(looks: Sequence[bytes], others: Sequence[bytes]) -> list[tuple[int, int]]:
    """The places of each look and of the few nearest others that it could be a copy of; the closest first."""
    if not (looks and others):
        return []
    ours, theirs = (np.array([_grid(_opened(look)) for look in each]) for each in (looks, others))
    brightness, found = theirs.mean((1, 2, 3)), []
    for place, own in enumerate(ours):
        limit = CLOSE_DISTANCE * np.abs(own - own.mean((0, 1))).mean()
        near = np.flatnonzero(np.abs(brightness - own.mean()) <= limit)
        distances = np.abs(theirs[near] - own).mean((1, 2, 3))
        nearest = np.argsort(distances)[:MOST_CLOSE]
        found += [(distances[each], place, int(near[each])) for each in nearest if distances[each] <= limit]
    return [(place, other) for _, place, other in sorted(found)]


def is_edit(look: bytes, other: bytes) -> bool:
    """Whether one could be the other with new tones or colours, turned, mirrored, cropped or padded."""
    first, second = _opened(look), _opened(other)
    grey, turned = _grid(first).mean(-1), _grid(second).mean(-1)
    poses = np.array([np.rot90(side, turns) for side in (turned, turned.T) for turns in range(4)])
    return (
        look == other
        or _best_correlation(poses, grey) > EDITED_CORRELATION
        or _holds_part(first, second)
        or _holds_part(second, first)
    )


def _holds_part(whole: "Image.Image", part: "Image.Image") -> bool:
    """It compares edges: so many windows are tried that any two pictures have a gradient in common."""
    edges, fitting = _edges(whole), min(whole.width / part.width, whole.height / part.height)
    for share in CROP_SHARES:
        width, height = (round(side * fitting * share) for side in part.size)
        if min(width, height) >= GRID_SIDE:
            windows = np.lib.stride_tricks.sliding_window_view(edges, (height - 4, width - 4))
            if _best_correlation(windows, _edges(part.resize((width, height)))) > CROPPED_CORRELATION:
                return True
    return False


def _edges(picture: "Image.Image") -> np.ndarray:
    """The grey levels less their surroundings, without a border of two pixels."""
    from PIL import ImageFilter

    grey = picture.convert("L")
    near, far = (np.asarray(grey.filter(ImageFilter.GaussianBlur(radius)), np.float32) for radius in (0.7, 2))
    return (near - far)[2:-2, 2:-2]


def _best_correlation(candidates: np.ndarray, wanted: np.ndarray) -> float:
    rows, wanted = candidates.reshape(-1, wanted.size), wanted.ravel() - wanted.mean()
    rows = rows - rows.mean(1, keepdims=True)
    return float((rows @ wanted / (np.linalg.norm(rows, axis=1) * np.linalg.norm(wanted) + 1e-6)).max())


def _opened(look: bytes) -> "Image.Image":
    from PIL import Image

    return Image.open(io.BytesIO(look))


def _grid(picture: "Image.Image") -> np.ndarray:
    from PIL import Image

    return np.asarray(picture.resize((GRID_SIDE, GRID_SIDE), Image.Resampling.BOX), np.float32)
