"""YOLO: a text file for each image, in which each line is a class number and its box."""

import re
from dataclasses import replace
from pathlib import Path

from tagfix.collection import Collection, Item, Problem, ReadOptions, Source
from tagfix.errors import ChoiceNeeded, TagfixError
from tagfix.formats.base import Format
from tagfix.formats.beside import Sidecars, list_both, pair_across_folders
from tagfix.formats.detect.splits import grouped
from tagfix.formats.disk import Listing, head_of, is_file, read_bytes, some_of
from tagfix.formats.kinds.yolo_config import SUFFIXES, Config, members, numbered, read_config
from tagfix.formats.tagfile import merged
from tagfix.formats.text import decode
from tagfix.limits import MAX_SIDECAR_BYTES
from tagfix.progress import Progress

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
    sidecars = Sidecars(*list_both(replace(source, path=folder), progress), ".txt", pair_across_folders)
    if not config or not config.names:
        config = _find_config(sidecars.files, encoding)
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
        listed = some_of([str(number) for number in sorted(unnamed)])
        sidecars.problems.append(
            Problem("data.yaml", f"neither it nor classes.txt names these classes: {listed}")
        )
    splits = grouped(members(config, sidecars.images.folder, [item.path for item in items], encoding))
    return replace(sidecars.collection(source, items), splits=splits)


def _find_config(files: Listing, encoding: str | None) -> Config:
    """The names are in the data set's folder, or above it where one split was opened."""
    configs = {
        name: read_config(files.folder / name, encoding)
        for name in files.other_files
        if name.endswith(SUFFIXES)
    }
    configs = {name: config for name, config in configs.items() if config.names}
    configs = {name: config for name, config in configs.items() if config.root == files.folder} or configs
    if len({tuple(config.names.items()) for config in configs.values()}) > 1:
        raise ChoiceNeeded(
            f"{files.folder}: its YAML files name the classes differently", "tag_file", [*configs]
        )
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
