"""The graph of rules between tags: the user's own, and the files' keyword hierarchy.

Everything here looks upwards, from a tag to what it implies, since a tag has few ancestors but may have
thousands of descendants.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from tagfix.keys import Links, holds, union
from tagfix.store.catalog import Catalog
from tagfix.store.decisions import Decision, Decisions
from tagfix.store.keyword_tree import CATEGORY, MOVE, keyword_tree
from tagfix.store.state import State

IMPLIES, EXCLUDES = RELATIONS = ("implies", "excludes")
RULE = "rule"
"""A decision on two tags. Its value is [relation, ACCEPTED, REMOVED or DISMISSED]."""
ACCEPTED, REMOVED, DISMISSED = "accepted", "removed", "dismissed"
KINDS = (RULE, MOVE, CATEGORY)


class Edge(NamedTuple):
    tag: int
    relation: str
    other: int

    @property
    def identity(self) -> "Edge":
        """The same for both ways of writing an exclusion."""
        turned = self.relation == EXCLUDES and self.other < self.tag
        return Edge(self.other, EXCLUDES, self.tag) if turned else self


@dataclass(frozen=True, eq=False)
class RuleGraph:
    own: tuple[Edge, ...]
    """The user's rules, the oldest first."""
    in_files: Mapping[int, Sequence[int]]
    """Each tag's ancestors in the keyword hierarchy. A keyword's path holds them, so no image lacks them."""
    dismissed: frozenset[Edge] = frozenset()
    categories: frozenset[int] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.own or self.in_files)

    @cached_property
    def file_edges(self) -> list[Edge]:
        """From each keyword to its parent."""
        edges = []
        for tag, ancestors in self.in_files.items():
            higher = {above for ancestor in ancestors for above in self.in_files.get(ancestor, ())}
            edges += [Edge(tag, IMPLIES, parent) for parent in ancestors if parent not in higher]
        return edges

    @cached_property
    def parents(self) -> dict[int, list[int]]:
        parents: dict[int, list[int]] = {}
        for tag, relation, other in dict.fromkeys([*self.file_edges, *self.own]):
            if relation == IMPLIES:
                parents.setdefault(tag, []).append(other)
        return parents

    @cached_property
    def opposed(self) -> dict[int, list[int]]:
        """The tags that a rule says each tag excludes."""
        opposed = defaultdict(list)
        for tag, relation, other in self.own:
            if relation == EXCLUDES:
                opposed[tag].append(other)
                opposed[other].append(tag)
        return dict(opposed)

    @cached_property
    def tags(self) -> np.ndarray:
        """Those that any rule names."""
        edges = (*self.own, *self.file_edges)
        return np.array(sorted({tag for edge in edges for tag in (edge.tag, edge.other)}), np.int64)

    @cached_property
    def ancestors(self) -> Links:
        return Links({tag: self.chains(tag).keys() - {tag} for tag in self.parents})

    @cached_property
    def unwritten(self) -> Links:
        """The ancestors that go without saying: those in a keyword's path, and categories."""
        grouping = {tag: self.categories & self.chains(tag).keys() for tag in self.parents if self.categories}
        return Links({tag: {*self.in_files.get(tag, ()), *grouping.get(tag, ())} for tag in self.parents})

    @cached_property
    def opposites(self) -> Links:
        return Links(self.opposed)

    def chains(self, tag: int) -> dict[int, list[int]]:
        """The tag and each that it implies, with a shortest chain of tags that leads there."""
        chains, waiting = {tag: [tag]}, [tag]
        for lower in waiting:
            for parent in self.parents.get(lower, ()):
                if parent not in chains:
                    chains[parent] = [*chains[lower], parent]
                    waiting.append(parent)
        return chains

    def says(self, edge: Edge) -> bool:
        """Whether it follows from the rules."""
        if edge.relation == IMPLIES:
            return edge.other in self.chains(edge.tag)
        others = self.chains(edge.other)
        return any(other in others for tag in self.chains(edge.tag) for other in self.opposed.get(tag, ()))

    def cycle(self) -> list[int] | None:
        """A chain through one of the user's rules that ends where it starts."""
        for tag, relation, other in reversed(self.own):
            if relation == IMPLIES and (back := self.chains(other).get(tag)):
                return [tag, *back]
        return None

    def contradiction(self) -> tuple[list[int], list[int]] | None:
        """Two chains from one tag whose ends exclude each other."""
        for tag in self.parents if self.opposed else ():
            chains = self.chains(tag)
            for one in chains:
                for other in self.opposed.get(one, ()):
                    if other in chains:
                        return chains[one], chains[other]
        return None

    def with_implied(self, keys: np.ndarray) -> np.ndarray:
        return union(keys, self.ancestors.reach(keys))

    def to_write(self, keys: np.ndarray) -> np.ndarray:
        """The pairs that these imply, less those that go without saying."""
        implied = self.ancestors.reach(keys)
        return implied[~holds(self.unwritten.reach(union(keys, implied)), implied)]

    def ruled_out_by(self, keys: np.ndarray) -> np.ndarray:
        return self.opposites.reach(self.with_implied(keys))

    def leads_to(self, keys: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """For each pair, whether it is or implies one of the sorted targets."""
        found = holds(targets, keys)
        places, implied = self.ancestors.follow(keys)
        found[places[holds(targets, implied)]] = True
        return found


def rule_graph(state: State) -> RuleGraph:
    return graph_with(state.catalog, state.decisions)


@lru_cache(maxsize=2)
def graph_with(catalog: Catalog, decisions: Decisions) -> RuleGraph:
    return _graph_of(decisions.of(*KINDS), keyword_tree(catalog, decisions).ancestors)


def _graph_of(decisions: Sequence[Decision], in_files: Mapping[int, Sequence[int]]) -> RuleGraph:
    answers: dict[Edge, tuple[Edge, str]] = {}
    upward: dict[int, list[Edge]] = defaultdict(list)
    categories = {tag for each in decisions if each.kind == CATEGORY for tag in each.tags.tolist()}
    for decision in (each for each in decisions if each.kind != CATEGORY):
        first, *rest = decision.tags.tolist()
        if decision.kind == RULE:
            edges, answer = [Edge(first, decision.value[0], rest[0])], decision.value[1]
        else:
            edges, answer, children = [Edge(child, IMPLIES, first) for child in rest], ACCEPTED, set(rest)
            for earlier in (edge for child in children for edge in upward.pop(child, ())):
                answers.pop(earlier, None)
        # A merge may have made the two tags one, and a deleted tag is -1.
        for edge in (each for each in edges if each.tag != each.other and min(each.tag, each.other) >= 0):
            answers[edge.identity] = edge, answer
            if edge.relation == IMPLIES:
                upward[edge.tag].append(edge)
    own = tuple(edge for edge, answer in answers.values() if answer == ACCEPTED)
    dismissed = frozenset(edge.identity for edge, answer in answers.values() if answer == DISMISSED)
    return RuleGraph(own, in_files, dismissed, frozenset(categories))
