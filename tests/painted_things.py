"""Pictures of coloured squares, and a stand-in for SigLIP 2 that sees each colour as a thing."""

import zlib

import numpy as np
from PIL import Image

from tagfix.encoders import pretrained
from tagfix.encoders.encoding import read_pixels
from tagfix.model.numerics import unit_rows

COLOURS = {"dog": (255, 0, 0), "cat": (0, 255, 0), "boat": (0, 0, 255), "night": (0, 0, 0)}
ALIASES = {"hund": "dog", "puppy": "dog", "nacht": "night"}
WIDTH, SIDE, CELL = 256, 7, 8


def meaning(word):
    return unit_rows(np.random.default_rng(zlib.crc32(word.encode())).normal(size=WIDTH))


def see_colours(tmp_path, monkeypatch):
    def regions(self, file):
        pixels = np.asarray(read_pixels(file, 448).resize((SIDE, SIDE), Image.NEAREST)).reshape(-1, 3)
        noise = np.random.default_rng(zlib.crc32(file.name.encode())).normal(size=(len(pixels), WIDTH))
        things = sum(
            np.outer((pixels == colour).all(axis=1), meaning(name)) for name, colour in COLOURS.items()
        )
        parts = unit_rows(meaning("any picture") + 0.5 * unit_rows(noise) + things)
        return np.vstack([unit_rows(parts.mean(axis=0)), parts]).ravel()

    def words(self, text):
        word = text.removeprefix("a photo of ")
        return unit_rows(meaning("any text") + meaning(ALIASES.get(word, word)))

    monkeypatch.setenv("TAGFIX_CACHE", str(tmp_path / "user-cache"))
    for encoder, encode in ((pretrained.Siglip2, regions), (pretrained.Siglip2Text, words)):
        monkeypatch.setattr(encoder, "encode", encode)
        monkeypatch.setattr(encoder, "prepare", lambda self, progress: None)
        monkeypatch.setattr(encoder, "width", WIDTH)
        monkeypatch.setattr(encoder, "seconds", 0.001)


def paint(folder, count=60):
    """Gives each picture's things, with the centre of each as shares of the width and height."""
    chance, truth = np.random.default_rng(0), {}
    folder.mkdir(exist_ok=True)
    for number in range(count):
        shown = [name for name, every in (("dog", 3), ("cat", 4), ("boat", 5)) if number % every == 0]
        cells = np.full((SIDE, SIDE, 3), 0 if number % 7 == 0 else 100 + number, np.uint8)
        truth[f"{number:02}.png"] = own = {"night": None} if number % 7 == 0 else {}
        for name, block in zip(shown, chance.permutation(9), strict=False):
            top, left = 2 * (block // 3), 2 * (block % 3)
            cells[top : top + 2, left : left + 2] = COLOURS[name]
            own[name] = (left + 1) / SIDE, (top + 1) / SIDE
        Image.fromarray(cells).resize((2 * SIDE * CELL, SIDE * CELL), Image.NEAREST).save(
            folder / f"{number:02}.png"
        )
    return truth
