"""A picture in a few pixels: enough to tell a copy or an edit of it from another picture."""

from collections.abc import Sequence

import numpy as np

from tagfix.errors import TagfixError

SIDE = 12
UNREADABLE = b"?"
SAME_DISTANCE = 0.1
"""A copy in another size or quality differs by less than this share of the picture's contrast."""
EDITED_CORRELATION = 0.9


def look_of(path: str) -> bytes:
    from PIL import Image

    from tagfix.images import load_image

    try:
        return load_image(path, 8 * SIDE).resize((SIDE, SIDE), Image.Resampling.BOX).tobytes()
    except TagfixError:
        return UNREADABLE


def is_look(look: bytes) -> bool:
    return len(look) > len(UNREADABLE)


def distances(look: bytes, others: Sequence[bytes]) -> np.ndarray:
    """How far each of the others is, as a share of the picture's contrast."""
    (own,) = _pixels([look])
    contrast = np.abs(own - own.mean((0, 1))).mean()
    return np.asarray(np.abs(_pixels(others) - own).mean((1, 2, 3)) / (contrast + 1e-6))


def is_edit(look: bytes, other: bytes) -> bool:
    """Whether one could be the other with new tones or colours, turned or mirrored."""
    grey, turned = (pixels - pixels.mean() for pixels in _pixels([look, other]).mean(-1))
    poses = [np.rot90(side, turns) for side in (turned, turned.T) for turns in range(4)]
    best = max(float((grey * pose).sum()) for pose in poses)
    return look == other or bool(best > EDITED_CORRELATION * np.linalg.norm(grey) * np.linalg.norm(turned))


def _pixels(looks: Sequence[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(looks), np.uint8).reshape(-1, SIDE, SIDE, 3).astype(np.float32)
