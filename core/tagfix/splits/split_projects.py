"""Brings the verdicts of splits that were opened alone into the project of their whole data set."""

import os
import posixpath
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from tagfix.collection import Source
from tagfix.formats import split_sources
from tagfix.keys import images_of, pair_keys, tags_of
from tagfix.progress import Progress
from tagfix.review import pooling
from tagfix.review.verdicts import Review, log_verdicts
from tagfix.store import location
from tagfix.store.database import Database, has_decisions
from tagfix.store.log import NO_VERDICTS, Answer, Authority, Origin
from tagfix.store.store import Store
from tagfix.wording import counted

_BROUGHT_IN = "split_projects_brought_in"
"""The fact that holds, for each split, the time of its project's last step when it was brought in."""


def reviewed_alone(store: Store) -> list[str]:
    """The splits whose own projects have steps that were not brought in."""
    taken = store.database.fact(_BROUGHT_IN) or {}
    return [split for split, _, folder in _projects(store) if _last_step(folder) != taken.get(split)]


def offer_to_bring_in(store: Store) -> str:
    """What to tell on opening. Empty if there is nothing to bring in."""
    if not (splits := reviewed_alone(store)):
        return ""
    return (
        f"Verdicts were given on {' and '.join(splits)} opened alone. To bring them in, choose "
        "File › Splits in the window, or run `tagfix splits COLLECTION --bring-in`"
    )


def bring_in(store: Store, progress: Progress) -> Review:
    """One step, pooled like a colleague's. The splits' own projects are only read."""
    store.database.require_writer()
    parts, notes, times = [NO_VERDICTS], [], {}
    for split, source, folder in _projects(store):
        times[split] = _last_step(folder)
        source, _ = location.locate(source.path, None, source.options, progress)
        with closing(Store(source, folder, read_only=True, workers=store.workers)) as own:
            own.refresh(progress)  # so that its verdicts follow the pictures that have moved since
            entries, lost = _translated(own, store)
            if lost:
                cause = "the data set lacks their image or tag"
                notes.append(f"{counted(lost, 'verdict')} of {split} left out: {cause}")
            log = own.state.log
            steps = [edit.batch for edit in log.active_edits()] + [d.batch for d in log.active_decisions()]
            if any(log.batches[step].kind == "do" for step in steps):
                notes.append(
                    f"Only verdicts are brought in. For the other edits of {split}, such as renames, "
                    "open it alone and export it in place"
                )
        parts.append(entries)
    entries = np.concatenate(parts)
    with store.transaction():
        entries = pooling.news_among(store.state, entries, np.ones(len(entries), bool))
        review = log_verdicts(store, f"{len(entries):,} verdicts from {', '.join(times)}", entries)
        store.database.set_fact(_BROUGHT_IN, times)
    review.notes.extend(notes)
    return review


def _last_step(folder: Path) -> str:
    with closing(Database(folder, read_only=True)) as database:
        return database.rows("SELECT max(time) FROM batches WHERE kind != 'notice'")[0][0]


def _projects(store: Store) -> Iterator[tuple[str, Source, Path]]:
    catalog = store.state.catalog
    examples = {split: catalog.images.paths[ids[0]] for split, ids in catalog.splits.items() if len(ids)}
    for split, source in split_sources(store.source, examples) if examples else ():
        if has_decisions(folder := location.folder_of(source)):
            yield split, source, folder


def _translated(own: Store, whole: Store) -> tuple[np.ndarray, int]:
    """A split's verdicts in the ids of the whole, and how many have no place there."""
    state = own.state
    entries = state.latest[state.latest["answer"] <= Answer.UNSURE]
    entries["authority"][entries["authority"] != Authority.FINAL] = Authority.VOTE
    entries["origin"][entries["origin"] == Origin.AUDIT] = Origin.SEEN  # its audit stays behind
    entries["draw_chance"] = np.nan
    start = os.path.relpath(own.root, whole.root).replace(os.sep, "/")
    theirs, ours = state.catalog.images, whole.state.catalog.images
    images = np.array(
        [
            ours.ids.get(posixpath.normpath(f"{start}/{theirs.paths[image]}"), -1)
            if theirs.listed[image]
            else -1
            for image in images_of(entries["key"]).tolist()
        ],
        np.int64,
    )
    names = [state.tags.names[tag] for tag in tags_of(entries["key"]).tolist()]
    entries["key"] = pair_keys(images, whole.state.tags.register(names))
    entries = entries[images >= 0]
    entries, keep, _ = pooling.in_todays_vocabulary(
        whole.state, entries, np.ones(len(entries), bool), True, ()
    )
    keep &= (entries["answer"] == Answer.YES) | np.isin(tags_of(entries["key"]), whole.state.vocabulary)
    return entries[keep], len(images) - int(keep.sum())
