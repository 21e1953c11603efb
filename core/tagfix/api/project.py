"""The way in: `open` a collection, then run, look at suggestions, review and export."""

from contextlib import ExitStack
from pathlib import Path

from tagfix.api.base import AnyPath
from tagfix.api.browsing import Browsing
from tagfix.api.duplicates import Duplicates
from tagfix.api.inspecting import Inspecting
from tagfix.api.learning import Learning
from tagfix.api.recording import Recording
from tagfix.api.searching import Searching
from tagfix.api.space import Freeing
from tagfix.api.vocabulary import Relating
from tagfix.cluster import open_workers
from tagfix.collection import ReadOptions
from tagfix.formats import read_stamped
from tagfix.progress import Progress
from tagfix.project.database import FILE_NAME
from tagfix.project.location import FOUND_FROM_FOLDER, locate
from tagfix.project.store import Store
from tagfix.review.split_projects import offer


class Project(Learning, Browsing, Recording, Inspecting, Duplicates, Searching, Relating, Freeing):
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
) -> Project:
    """Open a folder or a tag file, and its project, which is made on first use.

    project: the project folder, by default under `.tagfix/` beside the tags.
    read_only: store nothing, so that it works while another tagfix has the project open.
    refresh: false shows a known collection at once, as it last was, until `Project.refresh` is called.
    jobs, cluster: the most cores to use, or the address of a Dask scheduler.
    """
    progress = progress or Progress()
    place = Path(project).absolute() if project else None
    source, folder = locate(Path(collection), place, options or ReadOptions(), progress)
    # Reading comes first for a new project, so that bad input leaves nothing behind.
    first_reading = None if (folder / FILE_NAME).exists() else read_stamped(source, progress)
    with ExitStack() as opened:
        store = Store(source, folder, read_only)
        opened.callback(store.database.close)
        if refresh or store.database.fact("root") is None:
            store.refresh(progress, first_reading)
        if Path(collection).is_dir():
            store.database.set_fact(FOUND_FROM_FOLDER, True)
        if not read_only and (note := offer(store)):
            progress.note(note)
        result = Project(store, open_workers(jobs, cluster))
        opened.pop_all()
    return result
