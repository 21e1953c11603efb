"""`.tagfix-id`, the one file that a collection gets. It holds no name, text or path.

id 0f3a...                      random; it names the folder of the collection's projects
added SOURCE TAG IMAGE IMAGE    digests of changes that a model made unseen: see `guesses.py`
removed SOURCE TAG IMAGE
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tagfix.errors import TagfixError
from tagfix.files import flush_folders, remove_strays, replacing

NAME = ".tagfix-id"


class IdFile(NamedTuple):
    id: str
    guesses: Sequence[str] = ()


def read_id_file(collection: Path) -> IdFile | None:
    """`collection` is the folder that is the source of tags, or that holds it."""
    path = collection / NAME
    try:
        lines = [line.strip() for line in path.read_text("utf-8-sig").splitlines()]
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, UnicodeError) as error:
        raise _unusable(path, f"cannot be read ({getattr(error, 'strerror', error)})") from error
    ids = {line[3:] for line in lines if re.fullmatch("id [0-9a-f]{32}", line)}
    if len(ids) != 1:
        raise _unusable(path, "holds several ids, as after a merge" if ids else "holds no id")
    return IdFile(ids.pop(), [line for line in lines if line.startswith(("added ", "removed "))])


def write_id_file(collection: Path, content: IdFile) -> None:
    """Raises `OSError`. A link is replaced, not followed: its target belongs to another copy."""
    path = collection / NAME
    remove_strays([path])
    with replacing(path) as stream:
        stream.write("".join(f"{line}\n" for line in (f"id {content.id}", *content.guesses)).encode())
    flush_folders([path])


def _unusable(path: Path, cause: str) -> TagfixError:
    return TagfixError(
        f"{path}: {cause}; put the right `id` line back (`tagfix space` lists the projects' ids), "
        "or delete the file to start a new project"
    )
