"""The keyword hierarchy as decided: the files' own, after the renames, merges, deletions and moves."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from tagfix.collection import Keyword
from tagfix.formats import split_keyword
from tagfix.keys import images_of, tags_of
from tagfix.store.catalog import Catalog
from tagfix.store.decisions import Decision, Decisions
from tagfix.store.tag_edits import TagEdit

MOVE = "parent"
"""Its first tag, or -1 for none, becomes the only parent of the others, whatever files and rules say."""
CATEGORY = "category"
"""Its tags only group others in a keyword list, and are not written to images."""
STAYS_AT_TOP = "stays at the top"
"""Its tags had no parent when others were merged into them, and do not take those tags' places."""
TOP = -1


class KeywordTree:
    """`nested` says that any tag can get a path. Otherwise a move is only a rule, unless the tag has one."""

    def __init__(self, catalog: Catalog, decisions: Decisions, nested: bool) -> None:
        self.parents: dict[int, int] = {}
        self.moved: set[int] = set()
        """The tags that a move has given another parent."""
        self._children: dict[int, set[int]] = defaultdict(set)
        self._nested = nested
        logged = [each for each in decisions.logged if each.kind in (MOVE, STAYS_AT_TOP)]
        links = zip(tags_of(catalog.hierarchy).tolist(), images_of(catalog.hierarchy).tolist(), strict=True)
        # A link was read after the entry of the log at its position.
        steps: list[tuple[float, TagEdit | Decision | tuple[int, int]]] = [
            *zip((catalog.hierarchy_since + 0.5).tolist(), links, strict=True)
        ]
        if steps or (logged and nested):
            steps += [(decision.position, decision) for decision in logged]
            steps += [(edit.position, edit) for edit in decisions.edits if edit.moves]
        for _, step in sorted(steps, key=lambda step: step[0]):
            if isinstance(step, TagEdit):
                self._edit(step)
            elif isinstance(step, Decision):
                self._decide(step)
            else:
                self._link(*step)
        categories = {tag for each in decisions.of(CATEGORY) for tag in each.tags.tolist()}
        for category in categories.difference(images_of(catalog.hierarchy).tolist()):
            self._hand_over(category, self.parents.get(category, TOP))

    @cached_property
    def ancestors(self) -> dict[int, list[int]]:
        """From the top down."""
        return {tag: list(self._above(tag))[::-1] for tag in self.parents}

    def path(self, tag: int, names: Sequence[str]) -> Keyword:
        """A name with bars is a path already."""
        path: Keyword = ()
        for parts in (split_keyword(names[each]) for each in (*self.ancestors.get(tag, ()), tag)):
            path = parts if len(parts) > 1 else path + parts
        return path

    def _above(self, tag: int) -> Iterator[int]:
        while (tag := self.parents.get(tag, TOP)) != TOP:
            yield tag

    def _place(self, tag: int, parent: int) -> None:
        if parent == tag or tag in self._above(parent):
            return
        self._children[self.parents.pop(tag, TOP)].discard(tag)
        if parent != TOP:
            self.parents[tag] = parent
            self._children[parent].add(tag)

    def _link(self, tag: int, parent: int) -> None:
        """The files stand. A tag that is linked to itself has no parent."""
        if tag in self._above(parent):
            self._place(parent, self.parents.get(tag, TOP))
        self._place(tag, TOP if parent == tag else parent)
        self.moved.discard(tag)

    def _hand_over(self, tag: int, heir: int) -> None:
        for child in list(self._children[tag]):
            self._place(child, heir)

    def _edit(self, edit: TagEdit) -> None:
        old, new, parent = edit.tag, edit.new_tag, self.parents.get(edit.tag, TOP)
        everywhere = edit.images is None
        if edit.action == "rename" and (new not in self.parents or (everywhere and old in self._above(new))):
            self._place(new, parent)
            self.moved.update([new] * (old in self.moved))
        if everywhere:
            self._hand_over(old, new if edit.action == "rename" else parent)
            self._place(old, TOP)
            self.moved.discard(old)

    def _decide(self, decision: Decision) -> None:
        tags = decision.tags.tolist()
        parent, *children = tags if decision.kind == MOVE else [TOP, *tags]
        for tag in children:
            if (self._nested or tag in self.parents or self._children[tag]) and (
                self.parents.get(tag, TOP) != parent
            ):
                self._place(tag, parent)
                self.moved.update([tag] * (decision.kind == MOVE))


@lru_cache(maxsize=4)
def keyword_tree(catalog: Catalog, decisions: Decisions, nested: bool = False) -> KeywordTree:
    """With `nested`, as it would be in a format in which any tag can have a path."""
    return KeywordTree(catalog, decisions, nested or catalog.nested)
