"""Edits of the tags themselves. Each is one step to undo, and reaches the export."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from os import PathLike
from pathlib import Path

import numpy as np

from tagfix.editing.browsing import Images, ImageSet, image_ids
from tagfix.editing.finding import replacer
from tagfix.errors import TagfixError
from tagfix.formats import KeywordList, indented_text, plain_tag, plain_text, read_keyword_list
from tagfix.keys import holds, pair_keys, tags_of, union
from tagfix.review.verdicts import check_tag_name, log_verdicts, login_name
from tagfix.review.view_quality import invisible_tags
from tagfix.review.wording import named
from tagfix.rules.graph import ACCEPTED, IMPLIES, Edge, graph_with, rule_graph
from tagfix.rules.rulebook import require_consistent, rule_decision
from tagfix.store import lookup
from tagfix.store.decisions import NEW_TAG, Decision, new_tags
from tagfix.store.keyword_tree import CATEGORY, MOVE, STAYS_AT_TOP
from tagfix.store.log import Answer, Origin, new_verdicts
from tagfix.store.store import Store
from tagfix.store.tag_edits import TagEdit, edited
from tagfix.vocabulary.keyword_names import with_path_names
from tagfix.vocabulary.spelling_variants import spelling_variants
from tagfix.vocabulary.tag_list import (
    DIFFERENT_TAGS,
    KEYWORD_LIST,
    LISTED_SYNONYMS,
    different_tags,
    listed_synonyms,
    listed_tags,
)
from tagfix.wording import counted


class Vocabulary:
    """`images` limits an edit to those paths, or to what `Project.images` gave.

    An edit of the whole collection also reaches the images that arrive before it is exported."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, tag: str | Iterable[str], description: str = "", examples: ImageSet = ()) -> list[str]:
        """Add one tag or several to teach, and return their names as they are kept.

        With SigLIP, the `description` or else the name finds the images. The `examples` get the tag.
        A tag that a few images have already is grown in the same way.
        """
        names = _names(tag)
        self._store.database.require_writer()
        images, tags = image_ids(self._store, examples), [self._new_id(name) for name in names]
        keys = np.concatenate([pair_keys(np.unique(images), each) for each in tags])
        verdicts = new_verdicts(keys, Answer.YES, login_name(), Origin.SEEN)
        decision = _decision(NEW_TAG, tags, " ".join(description.split()))
        log_verdicts(self._store, f"Add {named(names)} to teach", verdicts, [decision])
        return names

    def rename(self, tag: str, new_name: str, images: ImageSet | None = None) -> None:
        """A new name that is already a tag merges the two."""
        self._rename(f"Rename {tag} to {new_name}", [(tag, new_name, self._scope(images, [tag]))])

    def replace_in_names(
        self,
        old: str,
        new: str,
        images: ImageSet | None = None,
        *,
        match_case: bool = True,
        whole_words: bool = False,
        dry_run: bool = False,
    ) -> dict[str, str]:
        """Replace plain text in the tags' names, and return the new names by the old.

        Tags that end with the same name are merged. No name is left empty, and an emoticon such as `^_^`
        or `o_o` changes only if `old` is all of it.
        """
        state, replace = self._store.state, replacer(old, new, match_case, whole_words)
        names = {state.tags.names[tag] for tag in state.vocabulary}.difference(state.catalog.internal_tags)
        if images is not None:
            names.intersection_update(Images(self._store, state, image_ids(self._store, images)).tag_counts())
        results = {name: replace(name) for name in sorted(names) if name == old or not _is_emoticon(name)}
        results = {name: plain_tag(result.strip()) for name, result in results.items() if result != name}
        renamed = {name: result for name, result in results.items() if result not in ("", name)}
        for result in renamed.values():
            check_tag_name(result)
        if renamed and not dry_run:
            scope = self._scope(images, list(renamed))
            label = f"Replace “{old}” with “{new}” in {counted(len(renamed), 'tag name')}"
            self._rename(label, [(name, renamed[name], scope) for name in _freeing_order(renamed)])
        return renamed

    def merge(self, tags: Iterable[str], into: str, images: ImageSet | None = None) -> None:
        """Where the merged tags have opposite verdicts on an image, yes stands."""
        merged = [tag for tag in _plain(tags) if tag != plain_tag(into)]
        scope = self._scope(images, merged)
        self._rename(f"Merge {named(merged)} into {into}", [(tag, into, scope) for tag in merged])

    def merge_pairs(self, pairs: Iterable[tuple[str, str]]) -> None:
        """Merge the first tag of each pair into the second. Pairs that share a tag become one tag."""
        into: dict[str, str] = {}

        def final(name: str) -> str:
            while name in into:
                name = into[name]
            return name

        pairs = [(plain_tag(tag), plain_tag(other)) for tag, other in pairs]
        counts, ids = self._store.state.counts(), self._store.state.tags.ids
        for tag, other in pairs:
            source, target = final(tag), final(other)
            if (
                source != tag
                and target in ids
                and source in ids
                and counts[ids[source]] > counts[ids[target]]
            ):
                source, target = target, source  # Of two tags to merge into, the commoner stays.
            if source != target:
                into[source] = target
        if not into:
            return
        targets = list(dict.fromkeys(map(final, into)))
        label = f"Merge {named(list(into))} into {named(targets)}"
        self._rename(label, [(tag, final(tag), None) for tag in into])

    def delete(self, tag: str | Iterable[str], images: ImageSet | None = None) -> None:
        """One tag or several. The children of a deleted parent move up to its own parents."""
        names, reviewer = _names(tag), login_name()
        tags, scope = self._ids(names), self._scope(images, names)
        edits = [TagEdit("delete", each, images=scope, reviewer=reviewer) for each in tags]
        bridges = self._bridges(set(tags)) if scope is None else []
        self._append_checked(f"Delete {named(names)}", edits, bridges)

    def parents(self) -> dict[str, list[str]]:
        """What each tag implies directly, by a rule or in the files' hierarchy."""
        names, graph = self._store.state.tags.names, rule_graph(self._store.state)
        return {names[tag]: [names[parent] for parent in parents] for tag, parents in graph.parents.items()}

    def rare(self, under: int) -> list[str]:
        """The tags on fewer images than this, but for parents and the keywords of the list."""
        state = self._store.state
        counts = state.counts()
        kept = {parent for parents in rule_graph(state).parents.values() for parent in parents}
        kept |= listed_tags(state)
        names = [state.tags.names[tag] for tag in state.vocabulary if counts[tag] < under and tag not in kept]
        return [name for name in names if name not in state.catalog.internal_tags]

    def invisible(self) -> list[str]:
        """The tags that no view could tell from the images in the last iteration, such as a camera's name."""
        state = self._store.state
        return sorted(state.tags.names[tag] for tag in invisible_tags(state, self._store.iterations.get()))

    def leave_out(self, tag: str | Iterable[str], left_out: bool = True) -> None:
        """Keep one tag or several in the files, but out of the learning; or take them back in."""
        names, action, reviewer = _names(tag), "leave_out" if left_out else "learn", login_name()
        label = f"Leave out {named(names)}" if left_out else f"Learn {named(names)} again"
        self._store.append(
            label, edits=[TagEdit(action, each, reviewer=reviewer) for each in self._ids(names)]
        )

    def move(self, tags: Iterable[str], parent: str | None) -> None:
        """Make `parent`, which may be a new tag, the one that these imply. `None` moves them to the top."""
        names = _names([name for name in _names(tags) if name != (parent and plain_tag(parent))])
        children, above = self._ids(names), -1 if parent is None else self._new_id(parent)
        decisions = [*self._introducing([above]), _decision(MOVE, [above, *children])]
        place = "to the top" if parent is None else f"under {parent}"
        self._append_checked(f"Move {named(names)} {place}", decisions=decisions)

    def divide(self, tag: str | None, groups: Mapping[str, Iterable[str]]) -> None:
        """Give each group of images its name: in place of `tag` or, with `None`, as a new tag."""
        scopes = {name: image_ids(self._store, images) for name, images in groups.items()}
        label = f"Split {tag or 'the untagged images'} into {' and '.join(groups)}"
        if tag is not None:
            self._rename(label, [(tag, name, scope) for name, scope in scopes.items() if name != tag])
            return
        keys = np.concatenate([pair_keys(scope, self._new_id(name)) for name, scope in scopes.items()])
        log_verdicts(self._store, label, new_verdicts(keys, Answer.YES, login_name(), Origin.BULK))

    def spelling_variants(self) -> list[tuple[str, ...]]:
        """Groups of tags to offer for merging, each with its commonest spelling first."""
        state = self._store.state
        counts, ids, different = state.counts(), state.tags.ids, different_tags(state)
        used = {state.tags.names[tag]: int(counts[tag]) for tag in state.vocabulary if counts[tag]}
        groups = [
            (first, *(name for name in others if {ids[first], ids[name]} not in different))
            for first, *others in spelling_variants(used)
        ]
        return [group for group in groups if len(group) > 1]

    def keep_apart(self, pairs: Iterable[tuple[str, str]]) -> None:
        """Remember that the two tags of each pair are no synonyms."""
        if not (pairs := list(pairs)):
            return
        what = " and ".join(pairs[0]) if len(pairs) == 1 else f"{len(pairs):,} pairs of tags"
        decisions = [_decision(DIFFERENT_TAGS, self._ids(pair)) for pair in pairs]
        self._store.append(f"Keep {what} apart", decisions=decisions)

    def import_list(self, path: str | PathLike[str], *, encoding: str | None = None) -> None:
        """Take a keyword list, plain or in Lightroom's indented form, in place of any earlier one."""
        keywords = read_keyword_list(Path(path), encoding)
        self._store.database.require_writer()
        names = list(keywords.parents)
        ids = dict(
            zip(names, self._store.state.tags.register([*map(plain_tag, names)]).tolist(), strict=True)
        )
        families, parents = defaultdict(list), rule_graph(self._store.state).parents
        for name, parent in keywords.parents.items():
            # A list shows one parent of each tag, and moving the tag there would drop its others.
            if parent is not None and ids[parent] not in parents.get(ids[name], ()):
                families[ids[parent]].append(ids[name])
        categories = [ids[name] for name in sorted(keywords.categories)]
        self._append_checked(
            f"Import the keyword list {Path(path).name}",
            decisions=[
                *self._introducing(ids.values()),
                _decision(KEYWORD_LIST, list(ids.values()), "replace"),
                _decision(
                    LISTED_SYNONYMS, [ids[n] for n in keywords.synonyms], [*keywords.synonyms.values()]
                ),
                _decision(CATEGORY, categories),
                *(_decision(MOVE, [parent, *children]) for parent, children in families.items()),
            ],
        )

    def export_list(self, *, indented: bool = True) -> str:
        """All tags as a keyword list. In the indented form, a tag stands under the first that it implies."""
        state = self._store.state
        graph, names = rule_graph(state), state.tags.names
        tags = {tag for tag in state.vocabulary if names[tag] not in state.catalog.internal_tags}
        parents: dict[str, str | None] = {}
        for tag in tags:
            above = (p for p in graph.parents.get(tag, ()) if p in tags and tag not in graph.chains(p))
            parents[names[tag]] = next((names[parent] for parent in above), None)
        synonyms = {names[tag]: others for tag, others in listed_synonyms(state).items()}
        keywords = KeywordList(parents, synonyms, {names[tag] for tag in graph.categories & tags})
        return indented_text(keywords) if indented else plain_text(keywords)

    def set_listed(self, tags: Iterable[str], listed: bool = True) -> None:
        """Add tags to the keyword list, or take them off it."""
        names = _names(tags)
        label = f"Add {named(names)} to" if listed else f"Take {named(names)} off"
        decision = _decision(KEYWORD_LIST, self._ids(names), "add" if listed else "leave")
        self._store.append(f"{label} the keyword list", decisions=[decision])

    def unlisted(self) -> list[str] | None:
        """The tags in use that the keyword list lacks; `None` if there is no list."""
        state = self._store.state
        if not (listed := listed_tags(state)):
            return None
        counts = state.counts()
        names = [state.tags.names[tag] for tag in state.vocabulary if counts[tag] and tag not in listed]
        return [name for name in names if name not in state.catalog.internal_tags]

    def _rename(self, label: str, moves: Sequence[tuple[str, str, np.ndarray | None]]) -> None:
        if not moves or any(plain_tag(old) == plain_tag(new) for old, new, _ in moves):
            raise TagfixError("nothing would change: the old and the new name are the same")
        reviewer, tags = login_name(), self._ids([old for old, _, _ in moves])
        edits = [
            TagEdit("rename", tag, self._new_id(new), images, reviewer)
            for tag, (_, new, images) in zip(tags, moves, strict=True)
        ]
        state = self._store.state
        placed = state.keywords.parents
        targets = {edit.new_tag for edit in edits if edit.tag in placed}.difference(placed)
        at_top = sorted(filter(state.in_vocabulary, targets))
        self._append_checked(label, edits, [_decision(STAYS_AT_TOP, at_top)] * bool(at_top))

    def _append_checked(
        self, label: str, edits: Sequence[TagEdit] = (), decisions: Sequence[Decision] = ()
    ) -> None:
        """Refuses a step that would bring a cycle or a contradiction into the rules."""
        with self._store.lock:
            state = self._store.state
            edits, decisions = with_path_names(state, edits, decisions)
            coming, graph = (
                state.decisions.followed_by(edits, decisions, state.log.position),
                rule_graph(state),
            )
            if (graph.own or decisions) and not (graph.cycle() or graph.contradiction()):
                require_consistent(state, graph_with(state.catalog, coming))
            retractions = new_verdicts(
                self._harmful_refusals(coming.edits[len(state.given.edits) :]), Answer.RETRACTED, login_name()
            )
            self._store.append(label, retractions, edits, decisions=decisions)

    def _harmful_refusals(self, edits: Sequence[TagEdit]) -> np.ndarray:
        """A no on one of the merged tags must not take the merged tag from an image that holds another."""
        state = self._store.state
        merged = [tag for edit in edits if edit.action == "rename" for tag in (edit.tag, edit.new_tag)]
        refused = state.decided["key"][state.decided["answer"] == Answer.NO]
        if not len(refused := refused[np.isin(tags_of(refused), merged)]):
            return refused
        held = union(edited(state.wanted[np.isin(tags_of(state.wanted), merged)], 0, edits))
        return refused[holds(held, edited(refused, 0, edits))]

    def _bridges(self, deleted: set[int]) -> list[Decision]:
        """The rules that keep each remaining tag under its remaining ancestors."""
        graph, edges = rule_graph(self._store.state), []
        for tag, parents in graph.parents.items():
            if tag not in deleted and deleted.intersection(parents):
                edges += [
                    Edge(tag, IMPLIES, above)
                    for above, chain in graph.chains(tag).items()
                    if len(chain) > 2 and deleted.issuperset(chain[1:-1])
                    if above not in deleted and above not in graph.in_files.get(tag, ())
                ]
        return [rule_decision(edge, ACCEPTED) for edge in edges]

    def _introducing(self, tags: Iterable[int]) -> list[Decision]:
        """Keeps the tags in the vocabulary while no image has them."""
        added = new_tags(self._store.state)
        return [_decision(NEW_TAG, [tag for tag in tags if tag >= 0 and tag not in added])]

    def _ids(self, names: Sequence[str]) -> list[int]:
        state = self._store.state
        known = set(state.vocabulary)
        names = list(map(plain_tag, names))
        if unknown := [name for name in names if state.tags.ids.get(name) not in known]:
            raise lookup.unknown_tag(state, unknown[0])
        return [state.tags.ids[name] for name in names]

    def _new_id(self, name: str) -> int:
        tags, name = self._store.state.tags, plain_tag(name) or name
        if name not in tags.ids:
            check_tag_name(name)
            tags.register([name])
        return tags.ids[name]

    def _scope(self, images: ImageSet | None, names: Sequence[str]) -> np.ndarray | None:
        """A keyword has one path, so a parent cannot change for only some of its child's images."""
        if images is None:
            return None
        state, scope = self._store.state, image_ids(self._store, images)
        for tag in self._ids(names):
            for child in (child for child, above in state.keywords.ancestors.items() if tag in above):
                within = np.intersect1d(scope, lookup.holders(state, child))
                if len(np.setdiff1d(within, lookup.holders(state, tag))):
                    parent, leaf = state.tags.names[tag], state.tags.names[child]
                    raise TagfixError(
                        f"{parent!r} is a part of the path of {leaf!r}, which is the same on all images; "
                        f"change it for the whole collection, or change {leaf!r} on these images"
                    )
        return scope


def _is_emoticon(name: str) -> bool:
    """Two eyes, such as `^`, `o` or `<|>`, with an underscore between them."""
    return bool(re.fullmatch(r"\W*[0-9A-Za-z]?\W*_+\W*[0-9A-Za-z]?\W*", name))


def _freeing_order(renamed: Mapping[str, str]) -> list[str]:
    """A tag moves on before another takes its name, or else the two would merge."""
    try:
        order = list(TopologicalSorter({old: [new] for old, new in renamed.items()}).static_order())
    except CycleError:
        raise TagfixError("that would swap the names of some tags; rename those one at a time") from None
    return [name for name in order if name in renamed]


def _decision(kind: str, tags: Sequence[int], value: object = None) -> Decision:
    return Decision(kind, np.array(tags, np.int64), value=value, reviewer=login_name())


def _plain(tags: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(plain_tag(tag) or tag for tag in tags))


def _names(tags: str | Iterable[str]) -> list[str]:
    if names := _plain([tags] if isinstance(tags, str) else tags):
        return names
    raise TagfixError("nothing would change: name at least one tag")
