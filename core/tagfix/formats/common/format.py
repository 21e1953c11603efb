"""What every format offers, and the checks that hold for what is written as for what is read."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

from tagfix.collection import Collection, Item, Source
from tagfix.errors import TagfixError
from tagfix.formats.common.disk import read_unchanged
from tagfix.formats.common.edits import Edit, FileWrite, WritePlan
from tagfix.limits import MAX_TAG_FILE_BYTES, MAX_TAG_LENGTH, MAX_TAGS, MAX_TAGS_PER_IMAGE
from tagfix.progress import Progress
from tagfix.wording import some_of

Edits = Mapping[str, Edit]


def tag_files(collection: Collection) -> Mapping[Path, Callable[[], bytes]]:
    return {
        path: partial(read_unchanged, path, digest, MAX_TAG_FILE_BYTES)
        for path, digest in collection.digests.items()
    }


@dataclass(frozen=True, kw_only=True)
class Format:
    """How one format is read and written. `registry` lists them all."""

    name: str
    read: Callable[[Source, Progress], Collection]
    rewrite: Callable[[Collection, Edits], WritePlan | list[FileWrite]] | None = None
    """The collection's own files that the edits change. `None` for a format that is only read."""
    create: Callable[[Collection, Edits, Path], WritePlan] | None = None
    """Any collection in this format, in a new file or folder."""
    cut: Callable[[Collection, Edits, Set[str]], WritePlan] | None = None
    """The collection's own tag file with the edits made, and with only some of its images."""
    undeclare: Callable[[Source, bytes, Set[str]], bytes] = lambda source, data, names: data
    """A tag file without the names of deleted tags in its list of classes."""
    file_name: str | None = None
    """The usual name of the tag file. `None` where each image has its own."""
    suffixes: tuple[str, ...] = ()
    image_folder: str = ""
    """Where the format's own tool expects the images, beside the tag file."""
    holds: tuple[str, ...] = ()
    """Which of "text", "album", "absent" and "hierarchy" `create` writes."""
    ordered: bool = True
    """Whether `create` writes an image's tags in their order."""
    reads_images: bool = False
    """Whether tags may be inside the image files."""
    is_shards: bool = False
    """Whether the images are inside the files. `shards/copying.py` then makes a copy in the same format."""
    other_data: Callable[[Collection], Sequence[str]] = lambda collection: ()
    """What else the files hold, which an export to another format leaves behind."""
    own_files: Callable[[Collection], Mapping[Path, Callable[[], bytes]]] = tag_files
    """What a copy in the same format is made of."""

    def rewritten(self, collection: Collection, edits: Edits) -> WritePlan:
        assert self.rewrite
        plan = self.rewrite(collection, edits) if edits else []
        return plan if isinstance(plan, WritePlan) else WritePlan(plan)


def decided_items(collection: Collection, edits: Edits) -> list[Item]:
    """The images whose tags are known, with the edits made."""
    return [
        edits[item.path].applied_to_item(item) if item.path in edits else item
        for item in collection.items
        if item.path not in collection.unread
    ]


def file_write(path: Path, data: bytes, digest: str | None = None) -> FileWrite:
    return FileWrite(path, lambda: data, digest)


def check_holds(path: Path, found: Sequence[str], decided: Sequence[str]) -> None:
    """Refuse to write a file that would not read back as the decided tags."""
    if wrong := sorted(set(decided) - set(found)) or sorted(set(found) - set(decided)):
        raise TagfixError(
            f"{path}: cannot hold {some_of([repr(tag) for tag in wrong])} as decided, "
            "because of a separator or another special character; "
            "rename the tag, or export with --out and --format huggingface"
        )


HALF_CHARACTER = re.compile("[\ud800-\udfff]")


def tags_in(items: Iterable[Item]) -> set[str]:
    return set(chain.from_iterable(item.tags + item.absent for item in items))


def check_limits(path: Path, items: Sequence[Item], tags: set[str], remedy: str) -> None:
    """`tags` are all that the items have."""
    if len(tags) > MAX_TAGS:
        raise TagfixError(f"{path}: has more than the limit of {MAX_TAGS:,} different tags; {remedy}")
    for tag in tags:
        if len(tag) > MAX_TAG_LENGTH:
            cause = f"the tag {tag[:30]!r}... is longer than the limit of {MAX_TAG_LENGTH:,} characters"
            raise TagfixError(f"{path}: {cause}; {remedy}")
        if HALF_CHARACTER.search(tag):
            raise TagfixError(f"{path}: the tag {tag!a} is not valid Unicode; correct it")
    for item in items:
        if "\0" in item.path:
            raise TagfixError(f"{path}: the name {item.path!a} holds a NUL character; correct it")
        if len(item.tags) > MAX_TAGS_PER_IMAGE:
            cause = f"{item.path!r} has more than the limit of {MAX_TAGS_PER_IMAGE:,} tags"
            raise TagfixError(f"{path}: {cause}; {remedy}")


def within_size(path: Path, data: bytes, limit: int) -> bytes:
    if len(data) > limit:
        raise TagfixError(
            f"{path}: would be larger than the limit of {limit // 1024**2:,} MB, "
            "and tagfix could not read it again; export a part, or to another --format"
        )
    return data
