"""A few different pictures, each with a text sidecar."""

import numpy as np
from PIL import Image


def draw(path, seed):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.random.default_rng(seed).integers(0, 255, (16, 16, 3), np.uint8)).save(path)


def make_sidecars(folder, lines, seed=0):
    for number, (name, line) in enumerate(lines.items(), seed):
        draw(folder / f"{name}.png", number)
        (folder / f"{name}.txt").write_text(line + "\n", "utf-8")
    return folder


def texts(folder):
    files = sorted(folder.rglob("*.txt"))
    return {file.relative_to(folder).as_posix()[:-4]: file.read_text("utf-8").strip() for file in files}
