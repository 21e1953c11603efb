"""What is known of each image's file, by which decisions and features follow a picture that moves.

A file's size, time and inode are noted at every reading, which costs little. Its hash, and a few of its
pixels, are taken once something is decided on it.
"""

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from tagfix.formats import file_status, open_file
from tagfix.progress import Progress
from tagfix.store.catalog import ImageTable
from tagfix.store.database import Database
from tagfix.store.looks import sight_of

SAVED_TOGETHER = 1000
OPENING_BYTES = 64 << 10
"""Opening a file takes about as long as reading so much."""


class Fingerprint(NamedTuple):
    """All empty for an image that never had a file."""

    size: int = 0
    modified: int = 0
    inode: int = 0
    digest: str = ""
    look: bytes = b""
    pixels: str = ""

    def same_status(self, other: "Fingerprint") -> bool:
        """Without the inode, which some file systems make up anew each time they are mounted."""
        return (self.size, self.modified) == (other.size, other.modified)

    def looking_like(self, other: "Fingerprint") -> "Fingerprint":
        return self._replace(look=other.look, pixels=other.pixels)


NO_FILE = Fingerprint()


class Fingerprints:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Fingerprint]:
        rows = self._database.rows(
            "SELECT size, modified, inode, digest, look, pixels FROM images ORDER BY id"
        )
        return list(map(Fingerprint._make, rows))

    def save(self, changed: Mapping[int, Fingerprint]) -> None:
        if changed:
            self._database.write(
                "UPDATE images SET (size, modified, inode, digest, look, pixels) = (?, ?, ?, ?, ?, ?) "
                "WHERE id = ?",
                [(*fingerprint, image) for image, fingerprint in changed.items()],
            )

    def update(self, root: Path, images: ImageTable, ids: Sequence[int], progress: Progress) -> list[str]:
        """The files' hashes as they are now. A file that is away keeps its last hash, if any."""
        digests: list[str] = []
        remaining = progress.track("Checking the images", ids, len(ids))
        while chunk := list(islice(remaining, SAVED_TOGETHER)):
            hashed = {}
            for image, known in self._stored(chunk).items():
                status = status_of(path := f"{root}/{images.paths[image]}")
                if status == NO_FILE or (known.digest and status.same_status(known)):
                    digests.append(known.digest)
                else:
                    digests.append(content_digest(path))
                    hashed[image] = status._replace(digest=digests[-1])
            self._add(hashed)
        return digests

    def look(self, image: int) -> bytes:
        return self._stored([image])[image].look

    def known(self, ids: Sequence[int]) -> list[str]:
        """The hashes as last seen, without a look at the files."""
        return [fingerprint.digest for fingerprint in self._stored(ids).values()]

    def complete(self, root: Path, images: ImageTable, ids: Sequence[int], budget: int, looks: bool) -> None:
        """Take the hashes that are missing, and maybe the looks, until so many bytes have been read."""
        lacking = "digest = '' OR (pixels = '' AND length(look) != 1)" if looks else "digest = ''"
        query = (
            "SELECT images.id, digest FROM json_each(?) AS wanted CROSS JOIN images "
            f"ON images.id = wanted.value WHERE listed AND size AND ({lacking}) LIMIT ?"
        )
        found = {}
        for image, digest in self._database.rows(query, str(list(ids)), budget // OPENING_BYTES):
            status = status_of(path := f"{root}/{images.paths[image]}")
            sight = sight_of(path) if looks else ()
            found[image] = Fingerprint(*status[:3], digest or content_digest(path), *sight)
            if (budget := budget - status.size - OPENING_BYTES) <= 0:
                break
        self._add(found)

    def changed(self, root: Path, images: ImageTable, ids: Sequence[int]) -> list[int]:
        """The images whose file is no longer the one that was read. One that is away does not count."""
        return [
            image
            for image, known in self._stored(ids).items()
            if (status := status_of(f"{root}/{images.paths[image]}")) != NO_FILE and status[:3] != known[:3]
        ]

    def rewritten(self, root: Path, images: ImageTable, files: Iterable[Path]) -> None:
        """tagfix has written tags into these files, so those that are images hold the same pictures."""
        inside = os.path.realpath(root) + os.sep
        paths = (str(file).removeprefix(inside).replace(os.sep, "/") for file in files)
        stored = self._stored([images.ids[path] for path in paths if path in images.ids])
        self.save({i: status_of(root / images.paths[i]).looking_like(old) for i, old in stored.items()})

    def _add(self, found: Mapping[int, Fingerprint]) -> None:
        """A file that has changed since it was read may be another picture, which a reading will tell."""
        if not found:
            return
        with self._database.transaction():
            self.save(
                {
                    image: found[image] if found[image].look else found[image].looking_like(known)
                    for image, known in self._stored(list(found)).items()
                    if found[image][:3] == known[:3]
                }
            )

    def _stored(self, ids: Sequence[int]) -> dict[int, Fingerprint]:
        rows = self._database.rows(
            "SELECT images.id, size, modified, inode, digest, look, pixels FROM json_each(?) AS wanted "
            "CROSS JOIN images ON images.id = wanted.value",
            str(list(ids)),
        )
        return {row[0]: Fingerprint(*row[1:]) for row in rows}


def status_of(path: str | Path) -> Fingerprint:
    try:
        size, modified, inode = file_status(path)
    except OSError:
        return NO_FILE
    return Fingerprint(size, modified, inode % 2**63)


def content_digest(path: str | Path) -> str:
    """Empty for a file that cannot be read."""
    try:
        with open_file(path) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""
