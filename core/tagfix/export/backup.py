"""The backup folder of one in-place export. Every later release must read this format.

`originals.zip` holds each file as it was, under its SHA-256, and is complete before the journal exists.
`journal.jsonl` holds `{"version": 1}`, then `{"path", "before", "after", "modified"}` for each file, flushed
before that file is replaced. `path` is relative to the collection, and `before` is null for a created file.
`modified` is the file's old date in nanoseconds; releases before 2.0 left it out.
"""

import json
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tagfix.errors import TagfixError
from tagfix.files import flush, flush_folders, replace_file, writing
from tagfix.formats import digest_of

VERSION = 1


class Entry(NamedTuple):
    path: Path
    before: str | None
    after: str
    modified: int | None = None


class Backup:
    def __init__(self, root: Path, folder: Path) -> None:
        self.root = root.resolve()
        self.folder = folder
        self._archive = folder / "originals.zip"
        self._journal = folder / "journal.jsonl"

    def exists(self) -> bool:
        return self._journal.exists()

    def create(self, originals: Iterable[bytes]) -> None:
        with writing(self._archive):
            # The originals may be files that nobody else can read.
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            with self._archive.open("wb") as stream:
                with zipfile.ZipFile(stream, "w") as archive:
                    for content in originals:
                        if (name := digest_of(content)) not in archive.NameToInfo:
                            archive.writestr(name, content)
                flush(stream)
        replace_file(self._journal, _line({"version": VERSION}))
        flush_folders([self.folder, self.folder.parent])

    def record(self, entries: Iterable[Entry]) -> None:
        with writing(self._journal), self._journal.open("ab") as stream:
            for entry in entries:
                stream.write(_line(entry._asdict() | {"path": entry.path.relative_to(self.root).as_posix()}))
            flush(stream)

    def entries(self) -> list[Entry]:
        if not self.exists():
            return []
        with _reading(self._journal):
            # A line with no end was cut short by a crash, before its file was touched.
            header, *lines = map(json.loads, self._journal.read_bytes().split(b"\n")[:-1])
            if header["version"] > VERSION:
                raise TagfixError(f"{self._journal}: a newer tagfix wrote this backup; update tagfix")
            return [
                Entry(self.root / line["path"], line["before"], line["after"], line.get("modified"))
                for line in lines
            ]

    def originals(self, entries: Iterable[Entry]) -> Iterator[tuple[Entry, bytes]]:
        """Each entry that replaced a file, with that file's content."""
        with _reading(self._archive), zipfile.ZipFile(self._archive) as archive:
            yield from ((entry, archive.read(entry.before)) for entry in entries if entry.before)

    def discard(self) -> None:
        with writing(self.folder):
            self._journal.unlink(missing_ok=True)
            self._archive.unlink(missing_ok=True)


def _line(fields: dict[str, object]) -> bytes:
    return json.dumps(fields).encode() + b"\n"


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
        raise TagfixError(
            f"{path}: this backup is damaged ({error}); put back a copy of the project folder"
        ) from error
