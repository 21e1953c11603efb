"""Takes a reading of the files into the project: which pictures they are, and what has changed."""

from typing import TYPE_CHECKING

import numpy as np

from tagfix.collection import Collection, Source
from tagfix.errors import TagfixError
from tagfix.files import remove_strays
from tagfix.formats import digest_of, project_name
from tagfix.keys import images_of, union, without
from tagfix.progress import Progress
from tagfix.store import location, unseen_changes
from tagfix.store.catalog import save_catalog
from tagfix.store.doubts import ASK_ABOUT_DOUBTS, DOUBT, doubt_decision
from tagfix.store.ground_truth import ground_truth_verdicts
from tagfix.store.home.id_file import NAME, read_id_file, write_id_file
from tagfix.store.identity import Known, Matching, tag_comparison
from tagfix.store.log import Answer, new_verdicts
from tagfix.store.moves import moves_between
from tagfix.store.overruling import overruled_edits
from tagfix.store.respelling import Respelling, respelling
from tagfix.store.sync import Reading, in_ids, reconcile
from tagfix.wording import counted, some_of

if TYPE_CHECKING:
    from tagfix.store.store import Store

LISTED_PROBLEMS = 10


def take_in(store: "Store", collection: Collection, stamp: str | None, progress: Progress) -> None:
    before, stored = store.state, store.fingerprints.all()
    # An undo would give an exported image its old tags back, so it needs proof as well.
    decided = np.union1d(before.log.decided_images(), before.catalog.slots["image"])
    known = Known(before.catalog.images, stored, set(decided.tolist()), before.log.heirs)
    paths, same_tags = [item.path for item in collection.items], tag_comparison(collection, before)
    matching = Matching(collection.root, paths, known, same_tags, progress)
    location.refuse_other_pictures(store.database, collection, matching, before)
    reading = in_ids(collection, matching.ids, before.catalog.images, before.tags)
    with store.lock:
        respelled = respelling(store.state, reading, location.reads_otherwise(store.database, collection))
        with store.transaction():
            notes = _reconcile(store, reading, respelled, matching)
            notes += _share_guesses(store, collection.source)
            files = zip(matching.ids, matching.files, strict=True)
            store.fingerprints.save({i: file for i, file in files if i >= len(stored) or file != stored[i]})
            location.remember(store.database, collection.source)
            store.database.set_fact("root", location.portable_path(str(collection.root), store.source.path))
            store.database.set_fact("stamp", stamp)
            store.database.set_fact("reading", collection.reading)
            store.exports.settle()
        store.source, store.root = collection.source, collection.root
    for note in notes:
        progress.note(note)
    store.complete_fingerprints()


def _reconcile(store: "Store", reading: Reading, respelled: Respelling, matching: Matching) -> list[str]:
    doubts = {matching.ids[place]: image for place, image in matching.doubted.items()}
    old, notes = store.state.catalog, _gone_with_changes(store, reading, list(doubts.values()))
    store.notice("Tags that are now read differently", respelled.verdicts, respelled.renames)
    catalog, overruled = reconcile(
        store.state, reading, store.exports.unsettled(), *store.exports.own_changes(), respelled.renames
    )
    if not (store.exports.unsettled() or respelled.renames):
        dropped, told = overruled_edits(store.state, catalog)
        store.notice("Changed by another program", decisions=dropped)
        notes += told
    if save_catalog(store.database, catalog, old):
        store.state = store.state.with_catalog(catalog)
    store.notice("Images moved", decisions=moves_between(old.images, catalog.images))
    checked = ground_truth_verdicts(store.state, reading.collection)
    overruled = without(overruled, union(checked["key"]))
    store.notice("Changed by another program", new_verdicts(overruled, Answer.OVERRULED, "another program"))
    store.notice("Ground truth in the files", checked)
    if doubts:
        store.notice("Doubtful pictures", decisions=[doubt_decision(DOUBT, doubts)])
        notes.append(
            f"{some_of(sorted(catalog.images.paths[image] for image in doubts))}: {ASK_ABOUT_DOUBTS}"
        )
    notes += list(map(str, respelled.problems[:LISTED_PROBLEMS]))
    if respelled.problems:
        store.database.set_fact("not_applied", [*map(list, store.not_applied + respelled.problems)])
        notes.append(f"{counted(len(respelled.problems), 'decision')} could not follow the new reading")
    if len(overruled):
        notes.append(
            f"another program changed {len(overruled)} reviewed tags against their verdicts: "
            "the files stand, and those tags are flagged for review"
        )
    return notes


def _gone_with_changes(store: "Store", reading: Reading, doubted: list[int]) -> list[str]:
    state, images = store.state, store.state.catalog.images
    gone = images.listed & ~reading.images.listed[: len(images.listed)]
    gone[doubted] = False
    if not (gone.any() and state.log.batches):
        return []
    changes = images_of(np.setxor1d(state.wanted, state.catalog.in_files))
    if len(reading.images.listed) > len(images.listed):
        # A new file may be one of them, edited. Its exported verdicts can then no longer be undone.
        changes = np.union1d(changes, state.log.decided_images())
    paths = [images.paths[image] for image in np.unique(changes[gone[changes]]).tolist()]
    return [f"{some_of(paths)}: the picture is gone, so its changes wait for it to return"] * bool(paths)


def _share_guesses(store: "Store", source: Source) -> list[str]:
    """Write them into `.tagfix-id` after an export or a restore, and take in those of another machine."""
    home, name = location.home_of(source.path), project_name(source)
    try:
        id_file = read_id_file(home)
    except TagfixError:
        return []  # With --project, that file is not needed.
    if not id_file:
        return []
    lines = unseen_changes.own_lines(id_file.guesses, name)
    if lines and digest_of("".join(lines).encode()) != store.database.fact("guesses"):
        catalog, verdicts = unseen_changes.adopted(store.state, lines)
        if save_catalog(store.database, catalog, store.state.catalog):
            store.state = store.state.with_catalog(catalog)
        store.notice("Changes that an earlier tagfix made unseen", verdicts)
    if store.exports.unsettled() and not store.database.read_only:
        remove_strays([home / NAME])
        others, lines = set(id_file.guesses).difference(lines), unseen_changes.guess_lines(store.state, name)
        if (all_lines := sorted([*others, *lines])) != id_file.guesses:
            try:
                write_id_file(home, id_file._replace(guesses=all_lines))
            except OSError as error:
                return [f"{home / NAME}: cannot be written ({error.strerror}), so it misses this export"]
    store.database.set_fact("guesses", digest_of("".join(lines).encode()))
    return []
