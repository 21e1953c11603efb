"""What both kinds of shard offer: rows that each have an image and some columns."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence, Set
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO, ClassVar, NamedTuple, Self

from tagfix.errors import TagfixError
from tagfix.limits import MAX_IMAGES_PER_SHARD

Classes = Mapping[str, Sequence[str]]
"""For each column of class numbers, the classes' names."""


class Rows(NamedTuple):
    images: Sequence[str]
    """Each row's image, by its name within the shard. Empty for a row without one."""
    columns: Sequence[str]
    """Those that hold text, whole numbers, yes or no, or lists of them."""
    values: Callable[[str], list[Any]]
    """A column's value in each row. All `None` for a column that the shard lacks."""
    classes: Classes
    are_outside: bool = False
    """Whether `images` are the paths of files that the shard only names."""


class Revision(NamedTuple):
    """How a copy differs from its shard."""

    values: Mapping[str, Mapping[int, Any]]
    """By column and row."""
    classes: Classes
    dropped: Set[int]
    clean: Callable[[int, bytes], bytes] | None
    """Gives a row's image without its private metadata."""


class Shard(ABC):
    """One version of a file. It keeps an index and no open file, and threads may share it."""

    format: ClassVar[str]

    def __init__(self, path: Path, version: tuple[int, ...]) -> None:
        self.path, self.version = path, version

    @classmethod
    def at(cls, path: Path | str) -> Self:
        try:
            status = os.stat(path)  # noqa: PTH116
        except OSError as error:
            raise TagfixError(f"{path}: cannot be read ({error.strerror}); check the path") from error
        version = status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
        return cls._of(os.fspath(path), version)

    @classmethod
    @lru_cache(maxsize=4096)
    def _of(cls, path: str, version: tuple[int, ...]) -> Any:
        return cls(Path(path), version)

    @abstractmethod
    def holds_images(self) -> bool:
        """By a quick look. Never raises."""

    @abstractmethod
    def rows(self, image_column: str | None, encoding: str | None) -> Rows: ...

    @abstractmethod
    def image(self, name: str) -> bytes:
        """Raises `KeyError` for an image that is not there, as `image_size` does."""

    @abstractmethod
    def image_size(self, name: str) -> int: ...

    @abstractmethod
    def write(
        self, out: BinaryIO, revision: Revision, image_column: str | None, encoding: str | None
    ) -> None:
        """Copy the shard, a few images at a time."""

    def check_count(self, images: int) -> None:
        if images > MAX_IMAGES_PER_SHARD:
            limit = f"the limit of {MAX_IMAGES_PER_SHARD:,} images"
            raise TagfixError(f"{self.path}: holds more than {limit}; split it into several shards")
