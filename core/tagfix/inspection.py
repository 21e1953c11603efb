"""Reads a collection as it is on disk, without a project."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

from tagfix.collection import Collection, Problem, ReadOptions
from tagfix.errors import TagfixError
from tagfix.formats import file_exists, read_collection
from tagfix.images import load_image
from tagfix.progress import Progress
from tagfix.store.location import locate
from tagfix.workers import Workers

TRIAL_SIDE = 32


def inspect(
    collection: str | PathLike[str],
    *,
    project: str | PathLike[str] | None = None,
    options: ReadOptions | None = None,
    decode: bool = False,
    progress: Progress | None = None,
) -> Collection:
    """Read a collection and write nothing. With `decode`, the problems include unreadable images."""
    progress = progress or Progress()
    source, _ = locate(
        Path(collection), Path(project) if project else None, options or ReadOptions(), progress
    )
    read = read_collection(source, progress)
    paths = [item.path for item in read.items if decode and file_exists(read.root / item.path)]
    tried = progress.track("Trying the images", Workers().map(_problem, read.root, paths), len(paths))
    return replace(read, problems=[*read.problems, *filter(None, tried)])


def _problem(root: Path, path: str) -> Problem | None:
    try:
        load_image(root / path, TRIAL_SIDE)
    except TagfixError as error:
        return Problem(path, str(error))
    return None
