"""Textured pictures in splits, and copies of them."""

import json
import shutil

import numpy as np
from PIL import Image, ImageEnhance

import tagfix


def picture(seed):
    random = np.random.default_rng(seed)
    layers = (Image.fromarray(random.integers(0, 256, (n, n, 3), np.uint8)) for n in (3, 14))
    return Image.blend(*(layer.resize((160, 120), Image.Resampling.BICUBIC) for layer in layers), 0.4)


EDITS = {
    "smaller": lambda p: p.resize((64, 48)),
    "cropped": lambda p: p.crop((20, 6, 156, 108)),
    "tilted": lambda p: p.rotate(4, Image.Resampling.BICUBIC).crop((10, 8, 150, 112)),
    "mirrored": lambda p: p.transpose(Image.Transpose.FLIP_LEFT_RIGHT),
    "turned": lambda p: p.transpose(Image.Transpose.ROTATE_90),
    "darker": lambda p: ImageEnhance.Brightness(p).enhance(0.7),
    "grey": lambda p: p.convert("L"),
}


class Album:
    """train/0.jpg has an identical copy in test, train/1.jpg a smaller one, and train/2.jpg both in train."""

    def __init__(self, folder):
        self.folder, self.tags = folder, {}
        for number in range(8):
            self.add(f"{'train' if number < 6 else 'test'}/{number}.jpg", picture(number), "cat")
        self.copy("train/0.jpg", "test/same.jpg", "cat", "dog")
        self.add("test/small.jpg", EDITS["smaller"](picture(1)), "cat")
        self.copy("train/2.jpg", "train/2a.jpg", "dog")
        self.add("train/2b.jpg", EDITS["smaller"](picture(2)), "cat")

    def add(self, path, image, *tags):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        image.save(self.folder / path, quality=60)
        self.tags[path] = tags

    def copy(self, original, path, *tags):
        shutil.copyfile(self.folder / original, self.folder / path)
        self.tags[path] = tags

    def save(self):
        for split in ("train", "test"):
            own = {path.partition("/")[2]: tags for path, tags in self.tags.items() if path.startswith(split)}
            lines = (json.dumps({"file_name": name, "tags": tags}) + "\n" for name, tags in own.items())
            (self.folder / split / "metadata.jsonl").write_text("".join(lines), "utf-8")
        return self.folder

    def open(self, **how):
        return tagfix.open(self.save(), jobs=1, **how)
