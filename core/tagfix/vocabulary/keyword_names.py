"""Keywords whose leaves clash are named by their paths, so an edit above them renames them too."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tagfix.errors import TagfixError
from tagfix.formats import name_keywords, split_keyword
from tagfix.review.verdicts import login_name
from tagfix.store.decisions import Decision
from tagfix.store.keyword_tree import keyword_tree
from tagfix.store.state import State
from tagfix.store.tag_edits import TagEdit, edited_tags


def with_path_names(
    state: State, edits: Sequence[TagEdit], decisions: Sequence[Decision]
) -> tuple[Sequence[TagEdit], Sequence[Decision]]:
    """One step of the log, with the renames after which each tag is named as the files would give it."""
    names = state.tags.names
    if not any("|" in names[tag] for tag in state.keywords.parents):
        return edits, decisions
    coming = state.decisions.followed_by(edits, decisions, state.log.position)
    ancestors = keyword_tree(state.catalog, coming).ancestors
    held = np.flatnonzero(state.counts())
    used = {*edited_tags(held, state.log.position, coming.edits).tolist(), *(edit.new_tag for edit in edits)}
    used.update([above for tag in used for above in ancestors.get(tag, ())])
    # A path that the user has typed is left as it is, and so is a flat tag that only looks like one.
    typed = {edit.new_tag for edit in edits if edit.new_tag not in state.keywords.parents}
    paths = {
        tag: tuple(split_keyword(names[each])[-1] for each in (*ancestors.get(tag, ()), tag))
        for tag in used - {-1}
        if "|" not in names[tag] or (tag not in typed and (tag in ancestors or tag in state.keywords.parents))
    }
    right = name_keywords(paths.values())[0]
    nested = {right[path]: path for path in paths.values() if len(path) > 1}
    for tag, path in paths.items():
        if len(path) == 1 and tag in state.keywords.parents and right[path] in nested:
            raise TagfixError(
                f"without a parent, {names[tag]!r} would be read as {'|'.join(nested[right[path]])!r}; "
                "rename one of the two first"
            )
    wrong = sorted(tag for tag, path in paths.items() if right[path] != names[tag])
    new = dict(zip(wrong, state.tags.register([right[paths[tag]] for tag in wrong]).tolist(), strict=True))
    renames = [TagEdit("rename", tag, new[tag], reviewer=login_name()) for tag in wrong]
    moved = [replace(each, tags=np.array([new.get(t, t) for t in each.tags.tolist()])) for each in decisions]
    return [*edits, *renames], moved
