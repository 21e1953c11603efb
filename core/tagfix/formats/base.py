"""What a format offers to the rest of the package."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tagfix.collection import Collection, Item, Source
from tagfix.errors import TagfixError
from tagfix.formats.disk import read_unchanged, some_of
from tagfix.formats.edits import Edit, FileWrite, WritePlan
from tagfix.limits import MAX_TAG_FILE_BYTES
from tagfix.progress import Progress

Edits = Mapping[str, Edit]


def tag_files(collection: Collection) -> Mapping[Path, Callable[[], bytes]]:
    return {
        path: partial(read_unchanged, path, digest, MAX_TAG_FILE_BYTES)
        for path, digest in collection.digests.items()
    }


@dataclass(frozen=True, kw_only=True)
class Format:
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


def ready(path: Path, data: bytes, digest: str | None = None) -> FileWrite:
    return FileWrite(path, lambda: data, digest)


def check_holds(path: Path, found: Sequence[str], decided: Sequence[str]) -> None:
    """Refuse to write a file that would not read back as the decided tags."""
    if wrong := sorted(set(decided) - set(found)) or sorted(set(found) - set(decided)):
        raise TagfixError(
            f"{path}: cannot hold {some_of([repr(tag) for tag in wrong])} as decided, "
            "because of a separator or another special character; "
            "rename the tag, or export with --out and --format huggingface"
        )
