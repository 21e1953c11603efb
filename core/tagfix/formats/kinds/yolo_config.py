"""The YAML file of a YOLO data set: where it lies, its splits and its classes' names."""

import os
import posixpath
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tagfix.errors import TagfixError
from tagfix.formats.disk import head_of, is_file, read_bytes
from tagfix.formats.splice.json_text import tag_from
from tagfix.formats.text import decode
from tagfix.limits import MAX_SIDECAR_BYTES, MAX_TAG_FILE_BYTES

SUFFIXES = (".yaml", ".yml")
_SPLITS = {"train": ("train",), "val": ("val", "validation", "valid"), "test": ("test",)}
"""Each with the keys that may name it."""


class Config(NamedTuple):
    names: dict[str, str]
    root: Path | None
    """The folder in which its splits were found. Its `path` is often that of another machine."""
    places: dict[str, list[Path]]
    """The folders, or the lists of images, of each split."""


def numbered(names: object) -> dict[str, str]:
    pairs = enumerate(names) if isinstance(names, list) else names.items() if isinstance(names, dict) else ()
    return {str(number): tag for number, name in pairs if (tag := tag_from(name))}


def read_config(path: Path, encoding: str | None) -> Config:
    loaded = _load(path, encoding) if "names" in head_of(path) else {}
    stated = loaded.get("path")
    entries = {
        split: [name for key in keys for name in _strings(loaded.get(key))] for split, keys in _SPLITS.items()
    }
    # Merely asking about //host/share would connect to that host.
    homes = [path.parent / home for home in _strings(stated) if not home.startswith("//")]
    for home in (*homes, path.parent):
        root = Path(os.path.normpath(home))
        places = {
            split: [*filter(None, (_place(root, name) for name in names))] for split, names in entries.items()
        }
        if found := [place for places_of in places.values() for place in places_of]:
            root = (
                Path(os.path.commonpath([root, *found]))
                if {p.anchor for p in found} == {root.anchor}
                else root
            )
            return Config(numbered(loaded.get("names")), root, places)
    return Config(numbered(loaded.get("names")), None, {})


def _strings(value: object) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return [each.replace("\\", "/") for each in values if isinstance(each, str) and each and "\0" not in each]


def _place(root: Path, name: str) -> Path | None:
    """Roboflow writes `../train/images` for a folder beside the file."""
    places = (Path(os.path.normpath(root / each)) for each in (name.removeprefix("../"), name))
    return None if name.startswith("//") else next((place for place in places if os.path.exists(place)), None)  # noqa: PTH110


def _load(path: Path, encoding: str | None) -> dict[str, Any]:
    import yaml

    content = decode(path, read_bytes(path, MAX_SIDECAR_BYTES), encoding).content
    try:
        # This loader makes only strings, so a class called "no" stays a name.
        loaded = yaml.load(content, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise TagfixError(
            f"{path}{f', line {mark.line + 1}' if mark else ''}: is not valid YAML; correct it"
        ) from error
    return loaded if isinstance(loaded, dict) else {}


def members(
    config: Config, root: Path, images: Sequence[str], encoding: str | None
) -> Iterator[tuple[str, str]]:
    """Each image with its split. A `val` that merely repeats `train` is none."""
    known, base = set(images), root.as_posix().rstrip("/") + "/"
    seen: set[Path] = set()
    for split, places in config.places.items():
        for place in (place for place in places if place not in seen):
            seen.add(place)
            if is_file(place):
                lines = decode(place, read_bytes(place, MAX_TAG_FILE_BYTES), encoding).content.splitlines()
                names = (
                    posixpath.join(place.parent.as_posix(), line.strip().replace("\\", "/")) for line in lines
                )
                listed = (posixpath.normpath(name).removeprefix(base) for name in names)
                yield from ((image, split) for image in listed if image in known)
            else:
                prefix = (place.as_posix() + "/").removeprefix(base)
                yield from ((image, split) for image in images if image.startswith(prefix))
