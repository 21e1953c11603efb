"""YOLO: a text file for each image, in which each line is a class number and its box."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from tagfix.collection import Collection, Item, Problem, ReadOptions, Source
from tagfix.errors import ChoiceNeeded, TagfixError
from tagfix.formats.common.disk import Listing, head_of, is_file, read_bytes
from tagfix.formats.common.format import Format
from tagfix.formats.common.image_paths import is_outside, unlisted_problem
from tagfix.formats.common.per_image import Sidecars, list_both, pair_across_folders
from tagfix.formats.common.split_names import grouped, unlabelled_splits
from tagfix.formats.common.tag_file import merged
from tagfix.formats.syntax.json_text import tag_from
from tagfix.formats.syntax.text import decode
from tagfix.limits import MAX_NESTING, MAX_SIDECAR_BYTES, MAX_TAG_FILE_BYTES
from tagfix.progress import Progress
from tagfix.wording import some_of

SUFFIXES = (".yaml", ".yml")
_SPLITS = {"train": ("train",), "val": ("val", "validation", "valid"), "test": ("test",)}
"""Each with the keys that may name it."""
_DATA_SETS = "datasets"
"""The folder in which Ultralytics looks for a relative `path`."""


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
    homes = [
        base / home
        for home in _strings(stated)
        if not home.startswith("//")
        for base in (path.parent, path.parent / _DATA_SETS, path.parent.parent / _DATA_SETS)
    ]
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
    """Roboflow writes `../train/images` for a folder beside the file.

    Of another machine's path, the longest end counts that names more than just `images`.
    """
    parts = name.rstrip("/").split("/")[-MAX_NESTING:] if is_outside(name) else []
    ends = ("/".join(parts[start:]) for start in range(1, len(parts)))
    names = [
        name.removeprefix("../"),
        name,
        *(end for end in ends if end != "images" and not is_outside(end)),
    ]
    places = (Path(os.path.normpath(root / each)) for each in names)
    return None if name.startswith("//") else next(filter(os.path.exists, places), None)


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


_BOX = re.compile(r"\s*(\d{1,9})(?:\.0*)?(?:\s+-?[\d.]++(?:e[-+]?\d+)?){4,}\s*", re.IGNORECASE)
_NAME_LISTS = ("classes.txt", "classes.names", "obj.names", "labels.txt", "_darknet.labels")


def recognises(images: Listing, files: Listing) -> bool:
    paired = list(pair_across_folders(images, files, ".txt").values())
    heads = [head_of(files.folder / found[0]).strip() for found in paired[:: len(paired) // 50 + 1]]
    boxes = [bool(_BOX.fullmatch(head.splitlines()[0])) for head in heads if head]
    return 2 * sum(boxes) > len(boxes)


def source_of(config: Path, options: ReadOptions) -> Source:
    """The source that a YAML file describes: its folder, unless it leads out of that."""
    root = read_config(config, options.encoding).root
    if root and root != config.parent:
        return Source(config, "yolo", options)
    return Source(config.parent, "yolo", replace(options, tag_file=config.name))


def read(source: Source, progress: Progress) -> Collection:
    encoding, named = source.options.encoding, source.path / (source.options.tag_file or "")
    given = next(
        (path for path in (source.path, named) if path.suffix.lower() in SUFFIXES and is_file(path)), None
    )
    config = read_config(given, encoding) if given else None
    folder = source.path if given != source.path else (config and config.root) or source.path.parent
    images, files = list_both(replace(source, path=folder), progress)
    if not config or not config.names:
        config = _find_config(files, encoding)
    listed = list(members(config, images.folder, images.images, encoding))
    sidecars = _sidecars_of({image for image, _ in listed}, images, files)
    names = config.names
    unnamed: set[int] = set()

    def parse(path: Path, data: bytes) -> Item:
        numbers = []
        for line_number, line in enumerate(
            decode(path, data, source.options.encoding).content.splitlines(), 1
        ):
            if found := _BOX.fullmatch(line):
                numbers.append(int(found[1]))
            elif line.strip():
                raise TagfixError(f"{path}, line {line_number}: is not a class number and a box; correct it")
        unnamed.update(number for number in numbers if str(number) not in names)
        return Item("", tuple(names.get(str(number), str(number)) for number in numbers))

    items = [merged(image, entries) for image, entries in sidecars.read(parse, progress)]
    if unnamed:
        numbers = some_of([str(number) for number in sorted(unnamed)])
        sidecars.problems.append(
            Problem("data.yaml", f"neither it nor classes.txt names these classes: {numbers}")
        )
    sidecars.withhold(unlabelled_splits(listed, sidecars.of))
    collection = sidecars.collection(source, items)
    # The lists of images were read, and the note on the other images covers their labels.
    others = (files.folder / name for name in set(files.other_files).difference(sidecars.files.other_files))
    companions = collection.companions.union(others, *config.places.values())
    return replace(collection, splits=grouped(listed), companions=companions)


def _sidecars_of(listed: Set[str], images: Listing, files: Listing) -> Sidecars:
    """Only the images that the YAML file lists, if it leads to any. Others may be another data set's."""
    others = [image for image in images.images if image not in listed] if listed else []
    if not others:
        return Sidecars(images, files, ".txt", pair_across_folders)
    labels = pair_across_folders(images, files, ".txt")
    left_out = set(others).union(*(labels.get(image, ()) for image in others))
    left_out = left_out.difference(*(labels.get(image, ()) for image in listed))
    images, files = (listing.without(left_out.__contains__) for listing in (images, files))
    problems = [unlisted_problem("the YAML file", images.folder, others)]
    return Sidecars(images, files, ".txt", pair_across_folders, problems=problems)


def _find_config(files: Listing, encoding: str | None) -> Config:
    """The names are in the data set's folder, or above it where one split was opened."""
    configs = {
        name: read_config(files.folder / name, encoding)
        for name in files.other_files
        if name.endswith(SUFFIXES)
    }
    configs = {name: config for name, config in configs.items() if config.names}
    configs = {name: config for name, config in configs.items() if config.root == files.folder} or configs
    if len({repr(config) for config in configs.values()}) > 1:
        cause = f"{files.folder}: its YAML files differ in their classes or their images"
        raise ChoiceNeeded(cause, "tag_file", [*configs])
    if configs:
        return next(iter(configs.values()))
    paths = [files.folder / name for name in files.other_files if name.rpartition("/")[2] in _NAME_LISTS]
    for folder in files.folder.parents[:2]:
        paths += [
            path for name in ("data.yaml", "dataset.yaml", *_NAME_LISTS) if is_file(path := folder / name)
        ]
    for path in paths:
        if path.name in _NAME_LISTS:
            content = decode(path, read_bytes(path, MAX_SIDECAR_BYTES), encoding).content
            config = Config(numbered([line.strip() for line in content.strip().splitlines()]), None, {})
        else:
            config = read_config(path, encoding)
        if config.names:
            return config
    return Config({}, None, {})


FORMAT = Format(name="yolo", read=read, other_data=lambda collection: ["the boxes"])
