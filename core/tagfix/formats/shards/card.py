"""A data set's `README.md`, whose YAML head tells `datasets` the classes and the splits' sizes."""

import copy
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from tagfix.errors import TagfixError
from tagfix.formats.common.disk import is_file, read_bytes
from tagfix.formats.shards.shard import Classes
from tagfix.limits import MAX_SIDECAR_BYTES

CARD = "README.md"
_HEAD = re.compile(r"\ufeff?\s*---\r?\n(.*?\n)---", re.DOTALL)
_SIZES = ("splits", "download_size", "dataset_size")


class Card:
    """`shard` is a shard's path within the card's folder, which tells one configuration from the others."""

    def __init__(self, path: Path, shard: str) -> None:
        self.path, self._folders = path, set(shard.split("/")[:-1])
        data = read_bytes(path, MAX_SIDECAR_BYTES) if is_file(path) else b""
        self._text = data.decode(errors="surrogateescape")
        self._found = _HEAD.match(self._text)
        try:
            self._head = (
                yaml.safe_load(self._found[1]) if self._found and "dataset_info" in self._found[1] else {}
            )
        except (yaml.YAMLError, ValueError, RecursionError) as error:
            raise TagfixError(
                f"{path}: its head, which names the classes, is not valid YAML; correct it"
            ) from error

    @property
    def classes(self) -> Classes:
        classes = {}
        for column, label in _class_labels(self._info(self._head)):
            names = label["names"]
            if isinstance(names, dict):
                by_number = {str(number): name for number, name in names.items()}
                names = [by_number.get(str(number), "") for number in range(len(names))]
            classes[column] = list(map(str, names))
        return classes

    def revised(self, classes: Classes, is_part: bool) -> bytes:
        """`datasets` refuses shards that lack the rows which the card counts."""
        head, content = copy.deepcopy(self._head), self._text
        info = self._info(head)
        for column, label in _class_labels(info):
            if column in classes and classes[column] != self.classes[column]:
                label["names"] = {str(number): name for number, name in enumerate(classes[column])}
        for key in _SIZES if is_part else ():
            info.pop(key, None)
        if self._found and head != self._head:
            new = yaml.safe_dump(head, sort_keys=False, allow_unicode=True)
            content = content[: self._found.start(1)] + new + content[self._found.end(1) :]
        return content.encode(errors="surrogateescape")

    def _info(self, head: object) -> dict[str, Any]:
        infos = _mappings(head.get("dataset_info")) if isinstance(head, dict) else []
        names = self._folders | ({"default"} if self._folders <= {"data"} else set())
        own = [info for info in infos if str(info.get("config_name")) in names] if infos[1:] else infos
        return own[0] if own else {}


def _mappings(value: object) -> list[dict[str, Any]]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)]


def _class_labels(info: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each column that is a `class_label` or a list of them, and each such field of a sample's JSON."""
    features = [(str(each.get("name")), each) for each in _mappings(info.get("features"))]
    features += [
        (f"{name}.{field.get('name')}", field)
        for name, feature in features
        for field in _mappings(feature.get("struct"))
    ]
    for name, feature in features:
        for key in ("dtype", "list", "sequence", "large_list"):
            label = feature[key].get("class_label") if isinstance(feature.get(key), dict) else None
            if isinstance(label, dict) and isinstance(label.get("names"), dict | list):
                yield name, label
