"""Finds a collection's source of tags and its project folder, with the options that it remembers."""

from dataclasses import asdict, replace
from pathlib import Path

from tagfix.collection import Collection, ReadOptions, Source
from tagfix.errors import TagfixError
from tagfix.formats import FORMATS, candidate_sources, find_source, project_name
from tagfix.progress import Progress
from tagfix.store.database import Database, has_decisions, stored_fact
from tagfix.store.home.atomic_copy import DATABASE
from tagfix.store.home.folders import ProjectFolders, is_usual
from tagfix.store.identity import Matching
from tagfix.store.state import State

FOUND_FROM_FOLDER = "found_from_folder"
READER = 3
"""Raise it when a release reads tags differently from the same files, so that decisions follow them."""


def locate(
    collection: Path, project: Path | None, options: ReadOptions, progress: Progress
) -> tuple[Source, Path]:
    if options.images:
        options = replace(options, images=str(Path(options.images).absolute()))
    candidates = found = [] if project else candidate_sources(collection, options)
    plain = not _chosen(options)
    if len(candidates) > 1:
        # A second source, such as an export, does not change what the folder has meant so far.
        candidates = [source for source in candidates if stored_fact(folder_of(source), FOUND_FROM_FOLDER)]
        if len(candidates) == 1:
            collection, options = candidates[0].path, _pointing_at(candidates[0], options)
            progress.note(f"Of the folder's sources of tags, going on with {folder_of(candidates[0]).name}")
    elif candidates and not options.input_format and (earlier := _earlier_format(candidates[0])):
        progress.note(
            f"Going on with the folder's {earlier} project, which has verdicts; "
            f"--input-format {candidates[0].format} starts another"
        )
        options = replace(options, input_format=earlier)
        candidates = candidate_sources(collection, options)
    folder = project or (folder_of(candidates[0]) if len(candidates) == 1 else None)
    remembered = stored_fact(folder, "source") if folder else None
    if remembered:
        stored = remembered["options"]
        if "images" in stored:
            stored["images"] = absolute_path(
                stored["images"], candidates[0].path if candidates else collection
            )
        options = ReadOptions(**stored | _chosen(options))
    # An empty option only forgets a remembered one.
    options = ReadOptions(**{name: value for name, value in _chosen(options).items() if value})
    # A second look through a large folder would take as long again.
    is_found = len(found) == 1 and plain and not _chosen(options)
    source = found[0] if is_found else find_source(collection, options)
    if project and remembered:
        _refuse_other_source(project, Path(remembered["path"]), source)
    return source, project or folder_of(source)


def _pointing_at(source: Source, options: ReadOptions) -> ReadOptions:
    if source.options.tag_file:
        return source.options
    return replace(options, input_format=source.format) if source.path.is_dir() else options


def _earlier_format(source: Source) -> str | None:
    """A folder keeps the format in which it was reviewed, even if another is found in it today."""
    if source.options.tag_file or (folder_of(source) / DATABASE).exists():
        return None
    folders = map(ProjectFolders(source.path).find, FORMATS) if source.path.is_dir() else ()
    return next((f.name for f in folders if stored_fact(f, FOUND_FROM_FOLDER) and has_decisions(f)), None)


def reads_otherwise(database: Database, collection: Collection) -> bool:
    """Whether the last reading followed other rules: those of another release, or other options."""
    earlier = database.fact("source")
    now = _stored_options(collection.source)
    return bool(earlier) and (earlier.get("reader"), earlier["options"]) != (READER, now)


def refuse_other_pictures(
    database: Database, collection: Collection, matching: Matching, state: State
) -> None:
    """A project kept elsewhere may go on with a copy of its collection, but not with another of that name."""
    earlier, source = Path((database.fact("source") or {}).get("path", "")), collection.source
    if not earlier.is_absolute() or not earlier.exists() or earlier.samefile(source.path):
        return
    known = sum(
        image >= 0 and (place not in matching.by_name or matching.same_tags(place, image))
        for place, image in enumerate(matching.ids)
    )
    if 2 * known <= min(len(collection.items), len(state.catalog.images.in_order)):
        raise _other_project(database.folder, earlier)


def _stored_options(source: Source) -> dict[str, str]:
    options = _chosen(source.options)
    if "images" in options:
        options["images"] = portable_path(options["images"], source.path)
    return options


def remember(database: Database, source: Source) -> None:
    # Only a project kept elsewhere needs the way back to its source.
    path = source.path.name if is_usual(database.folder) else str(source.path)
    database.set_fact("source", {"path": path, "options": _stored_options(source), "reader": READER})


def portable_path(path: str, source: Path) -> str:
    """A path within the collection's folder is stored relative to it, so that they can move together."""
    home, absolute = home_of(source), Path(path).absolute()
    return absolute.relative_to(home).as_posix() if absolute.is_relative_to(home) else str(absolute)


def absolute_path(stored: str, source: Path) -> str:
    return str(home_of(source) / stored)


def home_of(source: Path) -> Path:
    """The folder that is the source, or that holds it."""
    return source.absolute() if source.is_dir() else source.absolute().parent


def folder_of(source: Source) -> Path:
    return ProjectFolders(home_of(source.path)).find(project_name(source))


def _chosen(options: ReadOptions) -> dict[str, str]:
    return {name: value for name, value in asdict(options).items() if value is not None}


def _refuse_other_source(project: Path, earlier: Path, source: Source) -> None:
    if earlier.is_absolute() and earlier.name != source.path.name and earlier.exists():
        raise _other_project(project, earlier)


def _other_project(project: Path, earlier: Path) -> TagfixError:
    return TagfixError(f"{project}: this is the project of {earlier}; give --project another folder")
