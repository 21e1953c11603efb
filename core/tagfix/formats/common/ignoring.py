"""The files and folders that `--ignore` leaves out of a collection."""

import fnmatch
import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from tagfix.collection import Source

_PATTERN = re.compile(r"(?:\[[^\]]*\]|[^,])+")

Ignored = Callable[[str], bool]


@lru_cache(maxsize=8)
def ignored_by(patterns: str | None) -> Ignored:
    """Whether a path is left out. Commas part the patterns, and each may match at any depth."""
    listed = [
        [re.compile(fnmatch.translate(name), re.IGNORECASE) for name in names]
        for pattern in _PATTERN.findall(patterns or "")
        if (names := _names_in(pattern.strip()))
    ]

    def is_ignored(path: str) -> bool:
        names = _names_in(path)
        return any(
            all(map(re.Pattern.match, pattern, names[start:]))
            for pattern in listed
            for start in range(len(names) - len(pattern) + 1)
        )

    return is_ignored if listed else lambda path: False


def ignored_under(source: Source, root: Path) -> Ignored:
    """For paths below a root, which may itself lie below the folder that was opened."""
    home, is_ignored = (
        source.path if source.path.is_dir() else source.path.parent,
        ignored_by(source.options.ignore),
    )
    prefix = f"{root.relative_to(home).as_posix()}/" if root.is_relative_to(home) else ""
    return lambda path: is_ignored(prefix + path)


def _names_in(path: str) -> list[str]:
    """A pattern covers all that lies below its match, so `**/runs/**` says no more than `runs`."""
    names = unicodedata.normalize("NFC", path).replace("\\", "/").split("/")
    return [name for name in names if name not in ("", ".", "**")]
