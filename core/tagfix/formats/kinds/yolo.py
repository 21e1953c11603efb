"""YOLO: a text file for each image, in which each line is a class number and its box."""

import re
from pathlib import Path

from tagfix.collection import Collection, Item, Problem, Source
from tagfix.errors import TagfixError
from tagfix.formats.base import Format
from tagfix.formats.beside import Sidecars, list_both, pair_across_folders
from tagfix.formats.disk import Listing, head_of, is_file, read_bytes, some_of
from tagfix.formats.splice.json_text import tag_from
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


def read(source: Source, progress: Progress) -> Collection:
    sidecars = Sidecars(*list_both(source, progress), ".txt", pair_across_folders)
    names = _class_names(sidecars.files, source.options.encoding)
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
    return sidecars.collection(source, items)


def _class_names(files: Listing, encoding: str | None) -> dict[str, str]:
    """The names are in the dataset's folder, or above it where one split was opened."""
    paths = [
        files.folder / name for name in files.other_files if name.endswith((".yaml", ".yml", *_NAME_LISTS))
    ]
    for folder in files.folder.parents[:2]:
        paths += [
            path for name in ("data.yaml", "dataset.yaml", *_NAME_LISTS) if is_file(path := folder / name)
        ]
    for path in paths:
        is_list = path.name in _NAME_LISTS
        if not is_list and "names" not in head_of(path):
            continue
        content = decode(path, read_bytes(path, MAX_SIDECAR_BYTES), encoding).content
        found = (
            [line.strip() for line in content.strip().splitlines()] if is_list else _yaml_names(path, content)
        )
        pairs = (
            enumerate(found) if isinstance(found, list) else found.items() if isinstance(found, dict) else ()
        )
        if names := {str(number): tag for number, name in pairs if (tag := tag_from(name))}:
            return names
    return {}


def _yaml_names(path: Path, content: str) -> object:
    import yaml

    try:
        # This loader makes only strings, so a class called "no" stays a name.
        loaded = yaml.load(content, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise TagfixError(
            f"{path}{f', line {mark.line + 1}' if mark else ''}: is not valid YAML; correct it"
        ) from error
    return loaded.get("names") if isinstance(loaded, dict) else None


FORMAT = Format(name="yolo", read=read, other_data=lambda collection: ["the boxes"])
