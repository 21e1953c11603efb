"""The report's small pictures, each with a frame where its tag is seen."""

import base64
import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from html import escape

from PIL import ImageDraw

from tagfix.errors import TagfixError
from tagfix.images import load_image
from tagfix.places import Locator, Place
from tagfix.progress import Progress
from tagfix.store.store import Store

SIDE = 128
STROKES = ("black", 3), ("#ffe13c", 2)


class Thumbnails:
    def __init__(self, store: Store) -> None:
        self._root, self._locator = store.root, Locator(store)

    def __call__(self, paths: Sequence[str], tag: str) -> Iterator[str]:
        """An `<img>` for each image that can be read."""
        places: Sequence[Place | None] = [None] * len(paths)
        # The tag may be gone from the vocabulary, or the model that reads its name from this machine.
        with suppress(TagfixError):
            places = self._locator.locate([(path, tag) for path in paths], Progress())
        for path, place in zip(paths, places, strict=True):
            with suppress(TagfixError):
                yield self._thumbnail(path, place)

    def _thumbnail(self, path: str, place: Place | None) -> str:
        picture, content = load_image(self._root / path, SIDE), io.BytesIO()
        if place:
            across, down = picture.width - 1, picture.height - 1
            box = place.left * across, place.top * down, place.right * across, place.bottom * down
            for color, width in STROKES:
                ImageDraw.Draw(picture).rectangle(box, outline=color, width=width)
        picture.save(content, "JPEG", quality=70)
        data = base64.b64encode(content.getvalue()).decode()
        return f'<img alt="{escape(path)}" title="{escape(path)}" src="data:image/jpeg;base64,{data}">'
