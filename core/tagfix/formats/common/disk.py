"""Listing folders and reading files, within the limits."""

import hashlib
import os
import stat
import sys
import unicodedata
from collections.abc import Container
from dataclasses import dataclass, field
from functools import cached_property
from itertools import filterfalse
from pathlib import Path

from tagfix.collection import Problem
from tagfix.errors import TagfixError
from tagfix.formats.common.ignoring import Ignored, ignored_by
from tagfix.formats.common.suffixes import (
    RAW_PAIR_SUFFIXES,
    RAW_SUFFIXES,
    is_image,
    suffix_of,
    without_suffix,
)
from tagfix.formats.syntax.text import UTF16_MARKS
from tagfix.limits import MAX_NESTING
from tagfix.progress import Progress
from tagfix.wording import counted, some_of

HEAD_BYTES = 256 * 1024
_SYSTEM_NAMES = frozenset(
    {"$recycle.bin", "recycler", "system volume information", "thumbs.db", "ehthumbs.db", "desktop.ini"}
    | {"__macosx", "network trash folder", "temporary items", "lost+found", "~snapshot"}
    | {"@eadir", "#recycle", "#snapshot", "@sharebin", "@tmp"}  # Synology
    | {"@recycle", "@recently-snapshot", "@__thumb", "@transcode"}  # QNAP
)
"""In lower case. `trash` and `thumbnails` are not among them, since they may be classes."""
_COMPANION_SUFFIXES = frozenset(
    {".txt", ".caption", ".tags", ".xmp", ".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".xml", ".yaml", ".yml"}
    | {".names", ".labels", ".cache", ".npz", ".md", ".parquet", ".toml"}
)


def is_hidden(name: str) -> bool:
    """Also true of Excel's lock files and Lightroom's previews."""
    return name.startswith((".", "~$")) or name.lower() in _SYSTEM_NAMES or name.endswith(".lrdata")


def folded(name: str) -> str:
    """A name without the differences that Windows and macOS ignore."""
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name).casefold()


@dataclass
class Listing:
    """The files under a folder, as sorted relative paths."""

    folder: Path
    image_files: list[str] = field(default_factory=list)
    other_files: list[str] = field(default_factory=list)
    unlistable: list[Problem] = field(default_factory=list)

    @cached_property
    def raw_pairs(self) -> dict[str, str]:
        """The JPEG that stands for each RAW file that has one."""
        raws = [name for name in self.image_files if name[-4:].lower() in RAW_SUFFIXES]
        if not raws:
            return {}
        jpegs = {
            without_suffix(name): name for name in self.image_files if suffix_of(name) in RAW_PAIR_SUFFIXES
        }
        return {raw: jpegs[without_suffix(raw)] for raw in raws if without_suffix(raw) in jpegs}

    @cached_property
    def images(self) -> list[str]:
        return [name for name in self.image_files if name not in self.raw_pairs]

    def without(self, is_left_out: Ignored) -> "Listing":
        images, others = ([*filterfalse(is_left_out, own)] for own in (self.image_files, self.other_files))
        return Listing(self.folder, images, others, [p for p in self.unlistable if not is_left_out(p.path)])

    def problems(self, read: Container[str] = ()) -> list[Problem]:
        """`read` are the files that the format has a use for."""
        unusual = (name for name in self.other_files if suffix_of(name) not in _COMPANION_SUFFIXES)
        skipped = [name for name in unusual if name not in read]
        if not skipped:
            return [*self.unlistable]
        message = f"skipped {counted(len(skipped), 'file')} of a kind that is no image: {some_of(skipped)}"
        return [*self.unlistable, Problem(skipped[0], message)]


def list_folder(folder: Path, progress: Progress | None = None, ignore: str | None = None) -> Listing:
    """Walk a folder. A link to a folder elsewhere is followed once; one that would repeat files is not."""
    listing, is_ignored = Listing(folder), ignored_by(ignore)
    walked = [folder.resolve()]
    pending = [""]
    while pending:
        prefix = pending.pop()
        if progress:
            progress.step("Listing files", len(listing.image_files))
        if prefix.count("/") > MAX_NESTING:
            raise TagfixError(f"{folder}: folders nest more than {MAX_NESTING} deep; open one further down")
        try:
            with os.scandir(folder / prefix) as entries:
                for entry in entries:
                    if is_hidden(entry.name) or (ignore and is_ignored(prefix + entry.name)):
                        continue
                    if not is_folder(entry):
                        files = listing.image_files if is_image(entry.name) else listing.other_files
                        files.append(prefix + entry.name)
                    elif not _is_link(entry) or _leads_somewhere_new(Path(entry.path), walked):
                        pending.append(f"{prefix}{entry.name}/")
        except OSError as error:
            listing.unlistable.append(Problem(prefix or str(folder), f"cannot be listed: {error.strerror}"))
    listing.image_files.sort()
    listing.other_files.sort()
    return listing


def is_file(path: Path) -> bool:
    """Unlike `Path.is_file`, also for a name that is too long to be one."""
    return os.path.isfile(path)  # noqa: PTH113


def is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link that leads to itself
        return False


def _is_link(entry: os.DirEntry[str]) -> bool:
    if (
        sys.platform == "win32"
        and entry.stat(follow_symlinks=False).st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT
    ):
        return True  # a junction
    return entry.is_symlink()


def _leads_somewhere_new(link: Path, walked: list[Path]) -> bool:
    target = link.resolve()
    if any(target.is_relative_to(folder) or folder.is_relative_to(target) for folder in walked):
        return False
    walked.append(target)
    return True


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise TagfixError(f"{path}: is not an ordinary file; give a file that is saved on a disk")
        if status.st_size > limit:
            raise TagfixError(f"{path}: is larger than the limit of {limit // 1024**2:,} MB; split the file")
        return path.read_bytes()
    except OSError as error:
        raise TagfixError(
            f"{path}: cannot be read ({error.strerror}); check the path and its permissions"
        ) from error


def head_of(path: Path) -> str:
    """The start of a file, in which to look for a format's ASCII marks. No tag is read from it.

    Other bytes stay undecoded, so that a file in a code page is found, and its reader names `--encoding`.
    """
    try:
        if not path.is_file():
            return ""
        with path.open("rb") as file:
            data = file.read(HEAD_BYTES)
        return data.decode("utf-16" if data.startswith(UTF16_MARKS) else "utf-8-sig", "surrogateescape")
    except (OSError, UnicodeError):
        return ""


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def changed_since_read(path: Path) -> TagfixError:
    return TagfixError(f"{path}: another program changed it since it was read; open the collection again")


def read_unchanged(path: Path, digest: str | None, limit: int) -> bytes:
    data = read_bytes(path, limit)
    if digest_of(data) != digest:
        raise changed_since_read(path)
    return data
