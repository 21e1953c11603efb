"""The format and the place of a copy, from what the user named."""

import os
from pathlib import Path
from typing import NamedTuple

from tagfix.collection import Source
from tagfix.errors import TagfixError
from tagfix.formats.common.format import Format
from tagfix.formats.registry import BY_NAME, WRITABLE_FORMATS, format_named


class Target(NamedTuple):
    format: Format
    folder: Path
    file: Path | None
    """The tag file, if the user named one."""


def find_target(source: Source, path: Path, name: str | None) -> Target:
    """The format and the place of an export to `path`. `name` chooses the format."""
    path = Path(os.path.realpath(path))
    format = format_named(name) if name else _implied_format(source, path)
    if not format.create and not ((format.rewrite or format.is_shards) and format.name == source.format):
        raise TagfixError(
            f"{path}: tagfix cannot write {format.name}; choose from {', '.join(WRITABLE_FORMATS)}"
        )
    if not (format.file_name or format.is_shards) or path.is_dir() or not path.suffix:
        return Target(format, path, None)
    if format.is_shards and path.suffix.lower() not in format.suffixes and not _formats_with(path.suffix):
        return Target(format, path, None)  # A shard is known by its suffix, so `food-v1.1` is a folder.
    if path.suffix.lower() not in format.suffixes and _formats_with(path.suffix):
        raise TagfixError(f"{path}: a {format.name} file ends in {format.suffixes[0]}; change --out")
    return Target(format, path.parent, path)


def suits(source: Source, target: Path) -> bool:
    """Whether a tag file's bytes suit the target's name, as those of a CSV file do not suit `tags.tsv`."""
    suffixes = {source.path.suffix.lower(), target.suffix.lower()}
    telling = {".tsv", ".xlsx", ".xlsm", ".parquet", *([".csv"] if source.format == "huggingface" else [])}
    return source.path.is_file() and (len(suffixes) == 1 or suffixes.isdisjoint(telling))


def _formats_with(suffix: str) -> list[Format]:
    return [format for format in BY_NAME.values() if format.create and suffix.lower() in format.suffixes]


def _implied_format(source: Source, target: Path) -> Format:
    own = format_named(source.format)
    fitting = [] if target.is_dir() else _formats_with(target.suffix)
    is_metadata = target.name.lower() == "metadata.parquet"
    if own.is_shards and not is_metadata and (not fitting or target.suffix.lower() in own.suffixes):
        return own
    if not fitting:
        return own if own.rewrite else BY_NAME["csv"]
    if target.name.lower() == "metadata.csv":
        return own if source.path.name.lower() == "metadata.csv" else BY_NAME["huggingface"]
    can_stay = suits(source, target) or (own.create and own.name != "huggingface")
    if own.rewrite and target.suffix.lower() in own.suffixes and can_stay:
        return own
    if target.suffix.lower() == ".json":
        raise TagfixError(f"{target}: several formats end in .json; choose --format label-studio or fiftyone")
    return fitting[0]
