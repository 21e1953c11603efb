import hashlib

import numpy as np
import pytest
from PIL import Image

from tagfix.encoders import ViewInput, build_views
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.workers import Workers


class Album:
    """A folder of seeded pictures, and the views that are built from it."""

    def __init__(self, folder):
        self.root, self.cache, self.notes = folder / "photos", folder / "cache", []
        self.root.mkdir()

    def pictures(self, numbers):
        for number in numbers:
            blotches = np.random.default_rng(number).integers(0, 256, (12, 16, 3), np.uint8)
            Image.fromarray(blotches).resize((80, 60), Image.BICUBIC).save(self.root / f"{number}.png")
        return [f"{number}.png" for number in numbers]

    def input(self, paths, texts=None, tags=None):
        files = [self.root / path for path in paths]
        digests = [hashlib.sha256(file.read_bytes()).hexdigest() if file.exists() else "" for file in files]
        return ViewInput(self.root, paths, digests, texts or [""] * len(paths), tags or [()] * len(paths))

    def build(self, paths, texts=None, tags=None, *, fitted=None, progress=None, jobs=1, **settings):
        settings = Settings(**{"image_views": ("classic",)} | settings)
        progress = progress or Progress(on_note=self.notes.append)
        return build_views(
            self.input(paths, texts, tags), settings, self.cache, Workers(jobs), progress, fitted
        )


@pytest.fixture
def album(tmp_path):
    return Album(tmp_path)
