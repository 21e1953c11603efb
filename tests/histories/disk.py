"""The files of a history, written and read as another program would: without tagfix."""

import json
import re
from dataclasses import dataclass, field

import numpy as np
from PIL import Image, ImageDraw, PngImagePlugin

from formats.samples import xmp

SIZE = (64, 48)


def scene(seed):
    random = np.random.default_rng(seed)
    picture = Image.fromarray(random.integers(0, 255, (4, 5, 3), np.uint8)).resize(SIZE, Image.BICUBIC)
    for _ in range(10):
        corner = random.random(2) * SIZE
        box = [*corner, *(corner + random.random(2) * 14 + 3)]
        ImageDraw.Draw(picture).ellipse(box, fill=tuple(random.integers(0, 255, 3).tolist()))
    return picture


def look_alike(picture, seed):
    """Another picture, of which a thumbnail is much the same."""
    noise = np.random.default_rng(seed).integers(-12, 13, (picture.height, picture.width, 1))
    return Image.fromarray((np.asarray(picture) + noise).clip(0, 255).astype(np.uint8))


def save(picture, path, comment=""):
    notes = PngImagePlugin.PngInfo()
    notes.add_text("Comment", comment)
    path.parent.mkdir(exist_ok=True)
    picture.save(path, pnginfo=notes)


def load(path):
    with Image.open(path) as picture:
        return picture.copy()


@dataclass
class TagFile:
    lines: list[list[str]]
    caption: str = ""
    parents: dict[str, list[str]] = field(default_factory=dict)
    """The ancestors in each keyword's path."""

    @property
    def tags(self):
        return list(dict.fromkeys(tag for line in self.lines for tag in line))


class Table:
    options = {"separator": "comma"}  # noqa: RUF012

    def __init__(self, folder):
        self.source = folder / "metadata.jsonl"

    def write(self, files):
        rows = (
            {"file_name": path, "tags": files[path].tags, "text": files[path].caption}
            for path in sorted(files)
        )
        self.source.write_text("".join(json.dumps(row) + "\n" for row in rows))

    def read(self, path):
        row = next(r for r in map(json.loads, self.source.read_text().splitlines()) if r["file_name"] == path)
        return TagFile([row["tags"]] * bool(row["tags"]), row["text"] or "")


class Sidecars:
    options = {"input_format": "sidecar", "layout": "lines", "separator": "comma"}  # noqa: RUF012
    suffix = ".txt"

    def __init__(self, folder):
        self.source = folder

    def write(self, files):
        """A file whose tags and caption are the same keeps its bytes, wherever it goes."""
        old = {
            repr(self.parse(text := path.read_text())): text for path in self.source.rglob("*" + self.suffix)
        }
        for path in self.source.rglob("*" + self.suffix):
            path.unlink()
        for path, file in files.items():
            (self.source / path).with_suffix(self.suffix).write_text(old.get(repr(file)) or self.render(file))

    def read(self, path):
        return self.parse((self.source / path).with_suffix(self.suffix).read_text())

    def render(self, file):
        lists = [", ".join(line) + "," * (len(line) == 1) for line in file.lines if line]
        return "\n".join([*(lists or [""]), *[file.caption] * bool(file.caption)]) + "\n"

    def parse(self, text):
        """Only captions have capitals."""
        captions = re.findall(r"[A-Z].*", text)
        lines = (re.findall(r"\w+", line) for line in re.sub(r"[A-Z].*", "", text).splitlines())
        return TagFile(list(filter(None, lines)), "\n".join(captions))


class Keywords(Sidecars):
    options = {"input_format": "xmp"}  # noqa: RUF012
    suffix = ".xmp"

    def render(self, file):
        paths = [[*file.parents.get(tag, ()), tag] for tag in file.tags]
        ancestors = [part for path in paths for part in path if part not in file.tags]
        text = f"<dc:description><rdf:Alt><rdf:li>{file.caption}</rdf:li></rdf:Alt></dc:description>"
        return xmp(
            text * bool(file.caption),
            dc_subject=[*dict.fromkeys(ancestors), *file.tags],
            lr_hierarchicalSubject=list(map("|".join, paths)),
        )

    def parse(self, text):
        def entries(name):
            return re.findall(r"<rdf:li[^>]*>([^<]*)<", "".join(re.findall(f"(?s)<{name}.*</{name}>", text)))

        flat, paths = entries("dc:subject"), [entry.split("|") for entry in entries("lr:hierarchicalSubject")]
        leaves, parts = {path[-1] for path in paths}, {part for path in paths for part in path}
        assert leaves <= set(flat)
        tags = [entry for entry in flat if entry in leaves or entry not in parts]
        parents = {path[-1]: path[:-1] for path in sorted(paths) if path[1:]}
        return TagFile([tags] * bool(tags), "".join(entries("dc:description")), parents)


FORMATS = {"table": Table, "sidecars": Sidecars, "keywords": Keywords}
