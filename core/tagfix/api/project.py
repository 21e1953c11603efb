"""The way in: `open` a collection, then run, look at suggestions, review and export."""

from contextlib import ExitStack
from pathlib import Path

from tagfix.api.base import AnyPath
from tagfix.api.browsing import Browsing
from tagfix.api.duplicates import Duplicates
from tagfix.api.inspecting import Inspecting
from tagfix.api.learning import Learning
from tagfix.api.pictures import Pictures
from tagfix.api.recording import Recording
from tagfix.api.searching import Searching
from tagfix.api.space import Freeing
from tagfix.api.vocabulary import Relating
from tagfix.cluster import open_workers
from tagfix.collection import ReadOptions
from tagfix.errors import TagfixError
from tagfix.formats import project_name, read_stamped
from tagfix.progress import Progress
from tagfix.splits.split_projects import offer
from tagfix.store.home.atomic_copy import DATABASE
from tagfix.store.home.folders import INSIDE, ProjectFolders, has_old_folder, is_inside
from tagfix.store.home.records import projects_home
from tagfix.store.location import FOUND_FROM_FOLDER, home_of, locate
from tagfix.store.store import Store


class Project(Learning, Browsing, Recording, Inspecting, Duplicates, Searching, Relating, Freeing, Pictures):
    """An open collection, made by `tagfix.open`. Every change is saved at once.

    One thread may run, refresh or export while another reads and reviews.
    """


def open(
    collection: AnyPath,
    *,
    project: AnyPath | None = None,
    options: ReadOptions | None = None,
    read_only: bool = False,
    refresh: bool = True,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
    move_project: bool = False,
) -> Project:
    """Open a folder or a tag file, and its project, which is made on first use.

    project: the project folder, by default in the user's data folder, or under `TAGFIX_PROJECTS`.
    read_only: store nothing, so that it works while another tagfix has the project open.
    refresh: false shows a known collection at once, as it last was, until `Project.refresh` is called.
    jobs, cluster: the most cores to use, or the address of a Dask scheduler.
    move_project: first move the `.tagfix/` of an earlier release out of the collection.
    """
    progress = progress or Progress()
    place = Path(project).absolute() if project else None
    source, found = locate(Path(collection), place, options or ReadOptions(), progress)
    # Reading comes first for a new project, so that bad input leaves nothing behind.
    first_reading = None if (found / DATABASE).exists() else read_stamped(source, progress)
    folder, record = found, None
    if move_project and (place or read_only):
        raise TagfixError("a project is moved by opening its collection for writing, without --project")
    if not place:
        folders = ProjectFolders(home_of(source.path))
        if move_project:
            folders.move_out(progress)
        folder, record = folders.open(project_name(source), read_only, progress), folders.record
    with ExitStack() as opened:
        store = Store(source, folder, read_only)
        opened.callback(store.database.close)
        store.started_elsewhere = bool(record and record.started_elsewhere) and not is_inside(folder)
        if record and record.behind:
            store.exports.missed(*record.behind)
        if refresh or store.database.fact("root") is None:
            store.refresh(progress, first_reading)
        if Path(collection).is_dir():
            store.database.set_fact(FOUND_FROM_FOLDER, True)
        if not read_only and (note := offer(store)):
            progress.note(note)
        result = Project(store, open_workers(jobs, cluster, projects_home()))
        result.whereabouts = [] if place else _whereabouts(store, found)
        opened.pop_all()
    return result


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
