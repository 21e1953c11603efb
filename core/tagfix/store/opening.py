"""Finds a collection's project or starts one, and opens its store."""

from contextlib import ExitStack
from pathlib import Path

from tagfix.collection import ReadOptions
from tagfix.errors import TagfixError
from tagfix.formats import project_name, read_stamped
from tagfix.progress import Progress
from tagfix.store.home.atomic_copy import DATABASE
from tagfix.store.home.folders import INSIDE, ProjectFolders, has_old_folder, is_inside
from tagfix.store.location import FOUND_FROM_FOLDER, home_of, locate
from tagfix.store.store import Store
from tagfix.workers import Workers


def open_store(
    collection: Path,
    project: Path | None,
    options: ReadOptions,
    workers: Workers,
    progress: Progress,
    *,
    read_only: bool,
    refresh: bool,
    move_project: bool,
) -> tuple[Store, list[str]]:
    """The store, and what the user should hear about where it is kept. `tagfix.open` has the arguments."""
    source, found = locate(collection, project, options, progress)
    # Reading comes first for a new project, so that bad input leaves nothing behind.
    first_reading = None if (found / DATABASE).exists() else read_stamped(source, progress)
    folder, record = found, None
    if move_project and (project or read_only):
        raise TagfixError("a project is moved by opening its collection for writing, without --project")
    if not project:
        folders = ProjectFolders(home_of(source.path))
        if move_project:
            folders.move_out(progress)
        folder, record = folders.open(project_name(source), read_only, progress), folders.record
    started_elsewhere = bool(record and record.started_elsewhere) and not is_inside(folder)
    with ExitStack() as opened:
        store = Store(source, folder, read_only, workers, started_elsewhere)
        opened.callback(store.database.close)
        if record and record.behind:
            store.exports.missed(*record.behind)
        if refresh or store.database.fact("root") is None:
            store.refresh(progress, first_reading)
        if collection.is_dir():
            store.database.set_fact(FOUND_FROM_FOLDER, True)
        whereabouts = [] if project else _whereabouts(store, found)
        opened.pop_all()
    return store, whereabouts


def _whereabouts(store: Store, found: Path) -> list[str]:
    """`found` is where the project was before this opening, which may have moved or copied it."""
    sentences, folder = [], store.database.folder
    if store.is_empty and store.started_elsewhere:
        sentences.append("This collection's project is not on this machine, so a new one starts")
    if (store.is_empty or folder != found) and not (store.database.read_only or is_inside(folder)):
        sentences.append(f"The project is kept in {folder}")
    if has_old_folder(store.home):
        sentences.append(
            f"{store.home / INSIDE} holds reviewers' names, old captions and backups, and goes along when "
            "the folder is shared. To take it out, run `tagfix space COLLECTION --move`, or choose "
            "File › Move the project out of the collection"
        )
    return sentences
