"""Images, their tags and their text, as read from the user's files."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

Keyword = tuple[str, ...]
"""A path from the top of a keyword hierarchy. A flat keyword has one part."""
Lines = tuple[tuple[str, ...], ...]
"""The tags on each line of a sidecar."""


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a collection. `None` means: find it out. A project remembers what was set."""

    images: str | None = None
    input_format: str | None = None
    encoding: str | None = None
    tag_file: str | None = None
    """Which file of a folder holds the tags, where several could."""
    sheet: str | None = None
    image_column: str | None = None
    """Or the columns of its folders and then of its file, with commas."""
    tags_column: str | None = None
    """Or several, with commas. `0/1` stands for all the columns of yes and no."""
    text_column: str | None = None
    album_column: str | None = None
    annotator_column: str | None = None
    """Who gave each row's answer, or `none`."""
    separator: str | None = None
    """What parts the tags within a cell or a sidecar."""
    sidecar_extension: str | None = None
    layout: str | None = None
    """Where text sidecars have tags and where a caption: tags, text, tags-text, text-tags, amid or lines."""
    ignore: str | None = None
    """Files and folders that are no part of the collection: patterns such as `runs,*_preview.jpg`."""


@dataclass(frozen=True)
class Source:
    """One source of tags, which has one project."""

    path: Path
    """The absolute path of the tag file, or of the folder where each image has its own."""
    format: str
    options: ReadOptions


class Item(NamedTuple):
    path: str
    """Relative to the image root, with `/`, spelled as on disk. The file need not exist."""
    tags: tuple[str, ...]
    """In the file's order, each once."""
    text: str = ""
    album: str = ""
    absent: tuple[str, ...] = ()
    """Tags that the file says were checked and found absent."""


class Problem(NamedTuple):
    """Something that was not read, or that needs a look."""

    path: str
    message: str

    def __str__(self) -> str:
        return self.message if self.path in self.message else f"{self.path}: {self.message}"


@dataclass(frozen=True)
class Collection:
    """The images and their tags, as one source gives them."""

    source: Source
    root: Path
    """The absolute folder that the images' paths are relative to."""
    items: list[Item]
    problems: list[Problem] = field(default_factory=list)
    parents: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Every ancestor of each tag in a keyword hierarchy, from the top down."""
    other_paths: Mapping[str, Mapping[str, Keyword]] = field(default_factory=dict)
    """By image, the tags that its file has elsewhere than `parents` says, as one without its path."""
    branches: tuple[str, ...] = ()
    """The paths that count as one tag with another path, since an export has moved only some files."""
    faces: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By image, the names of its face regions."""
    lines: Mapping[str, Lines] = field(default_factory=dict)
    """By image, for each sidecar that has several lists of tags."""
    internal_tags: frozenset[str] = frozenset()
    """Another program's bookkeeping: kept, but not learned."""
    unread: frozenset[str] = frozenset()
    """Images whose tag file could not be read. Their tags are unknown, which is not the same as none."""
    companions: frozenset[Path] = frozenset()
    """Other files that need no note, such as a list of class names that was read. No export changes them."""
    digests: Mapping[Path, str] = field(default_factory=dict)
    """The SHA-256 of each tag file as it was read, so that an export notices a later change."""
    splits: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The images of each split of a data set. Empty unless several splits are opened together."""
    spelled: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The tags as the file has them, for each image that spells one otherwise than `plain_tag`."""
    spellings: Mapping[str, str] = field(default_factory=dict)
    """How the files spell the keywords that they never spell plainly."""
    text_first: frozenset[str] = frozenset()
    """Images whose sidecar starts with the caption, so that not even the first tag leads the file."""
    annotations: Mapping[str, Mapping[str, tuple[str, ...]]] = field(default_factory=dict)
    """Where the files hold several people's answers: by annotator, the tags of each image that they saw."""
    ground_truth: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By image, the tags that the files mark as checked. They count as verdicts."""
    reading: str = ""
    """How the files were understood, in a sentence, where that had to be found out."""

    @property
    def samples(self) -> list[Item]:
        """Up to three images that show that reading, those with both tags and text first."""
        shown = [item for item in self.items if self.reading and (item.tags or item.text)]
        shown = [item for item in shown if item.tags and item.text] or shown
        return shown[:: max(len(shown) // 3, 1)][:3]
