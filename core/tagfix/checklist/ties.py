"""How one tick bears on the other rows, by the rules and the classes."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from tagfix.review.replacements import has_classes
from tagfix.rules.graph import rule_graph
from tagfix.store.iterations import StoredIteration
from tagfix.store.state import State


@dataclass(frozen=True, eq=False)
class Ties:
    state: State
    iteration: StoredIteration | None

    def following(self, tag: str, present: bool, others: Iterable[str]) -> dict[str, bool]:
        graph, ids = rule_graph(self.state), self.state.tags.ids
        if (own := ids.get(tag)) is None:
            return {}
        classes = set(np.flatnonzero(self.state.given.counts).tolist()) if has_classes(self.iteration) else ()
        implied, following = graph.chains(own), {}
        opposed = {other for each in implied for other in graph.opposed.get(each, ())}
        for name in set(others) - {tag}:
            chains = graph.chains(ids[name])
            clashes = opposed & chains.keys() or (own in classes and ids[name] in classes)
            if present and ids[name] in implied:
                following[name] = True
            elif clashes if present else own in chains:
                following[name] = False
        return following
