"""Keeps the evidence of the keyword hierarchy in step with the files, apart from tagfix's own work."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from tagfix.collection import Collection
from tagfix.keys import pair_keys, tags_of
from tagfix.store.catalog import Catalog
from tagfix.store.state import State
from tagfix.store.tag_edits import TagEdit
from tagfix.store.waiting_edits import waiting_since


def with_hierarchy(before: State, catalog: Catalog, own_work: str, respelled: Sequence[TagEdit]) -> Catalog:
    """The catalog of a new reading, with the links that are new and were not decided."""
    old, ids = before.catalog, before.tags.ids
    if own_work == "restoring" or catalog.parents == old.parents:
        return catalog
    then, now = (_direct_parents(each.parents, ids) for each in (old, catalog))
    new_ids = {edit.tag: edit.new_tag for edit in respelled}
    then = {new_ids.get(tag, tag): new_ids.get(parent, parent) for tag, parent in then.items()}
    kept = np.ones(len(old.hierarchy), bool)
    if not own_work:
        held = {*np.unique(tags_of(catalog.in_files)).tolist(), *now.values()}
        now |= {tag: tag for tag in then if tag not in now and tag in held}
        kept = ~np.isin(tags_of(old.hierarchy), list(then.keys() - now.keys()))
    decided, waiting, position = before.keywords.parents, waiting_since(before), before.log.position
    fresh = {
        tag: parent for tag, parent in now.items() if parent not in (then.get(tag), decided.get(tag, tag))
    }
    since = [min(waiting.get(end, position) for end in link) for link in fresh.items()]
    return replace(
        catalog,
        hierarchy=np.append(old.hierarchy[kept], pair_keys(np.array([*fresh.values()]), np.array([*fresh]))),
        hierarchy_since=np.append(old.hierarchy_since[kept], np.array(since, np.int64)),
    )


def _direct_parents(parents: Mapping[str, Sequence[str]], ids: Mapping[str, int]) -> dict[int, int]:
    return {ids[name]: ids[above[-1]] for name, above in parents.items() if above}


def with_branches_joined(collection: Collection, before: State, own_work: str) -> Collection:
    """A keyword stays one tag while only some of its files have its new path.

    An export of a part leaves that behind, and a reading alone would name each branch by its whole path.
    """
    old = before.catalog
    if not old.nested or not (own_work or old.branches):
        return collection
    known = {before.tags.names[tag] for tag in before.vocabulary}
    named = {tag for item in collection.items for tag in item.tags}.union(collection.parents)
    fresh = {name for name in named - known if own_work and name.rpartition("|")[2] in known}
    leaves = {name: name.rpartition("|")[2] for name in sorted(fresh | named.intersection(old.branches))}
    named.update(*collection.parents.values())
    counts = Counter(leaves.values())
    # A branch at the top has the plain name already.
    leaves = {name: leaf for name, leaf in leaves.items() if counts[leaf] + (leaf in named) > 1}
    if not leaves:
        return collection

    def joined(names: Sequence[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(leaves.get(name, name) for name in names))

    parents: dict[str, tuple[str, ...]] = {}
    for name, above in collection.parents.items():
        tag, above = leaves.get(name, name), joined(above)
        if tag not in parents or list(above) == old.parents.get(tag):
            parents[tag] = above
    other_paths = {
        item.path: {
            **collection.other_paths.get(item.path, {}),
            **{leaves.get(t, t): tuple(t.split("|")) for t in item.tags if t in leaves or t in counts},
        }
        for item in collection.items
    }
    items = [item._replace(tags=joined(item.tags)) for item in collection.items]
    return replace(collection, items=items, parents=parents, other_paths=other_paths, branches=tuple(leaves))
