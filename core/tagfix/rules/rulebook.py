"""Lists, proposes, accepts and checks the rules between tags."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tagfix.errors import TagfixError, require_choice
from tagfix.keys import (
    NO_KEYS,
    holds,
    images_of,
    pair_keys,
    pick,
    places_of,
    tag_span,
    union,
    without,
)
from tagfix.lazy_list import LazyList, Records
from tagfix.review.questions import Question
from tagfix.review.verdicts import log_verdicts, login_name
from tagfix.rules.counter_examples import Trial
from tagfix.rules.graph import (
    ACCEPTED,
    DISMISSED,
    EXCLUDES,
    IMPLIES,
    RELATIONS,
    REMOVED,
    RULE,
    Edge,
    RuleGraph,
    rule_graph,
)
from tagfix.search.query import images_where
from tagfix.store import lookup
from tagfix.store.current_pairs import LIKELY, current_tag_ids
from tagfix.store.decisions import Decision
from tagfix.store.log import Answer, Origin, new_verdicts
from tagfix.store.slots import tags_on
from tagfix.store.state import State
from tagfix.store.store import Store
from tagfix.store.stored_pairs import StoredPairs

if TYPE_CHECKING:
    from tagfix.likeness.space import Space

MOST_PROPOSALS = 30
MOST_UNCHECKED = 10
MOST_EXCLUSIONS = 300
"""The strongest candidates, which are all that are looked at."""


@dataclass(frozen=True)
class Rule:
    """An image with `tag` always has `other`, or never."""

    tag: str
    relation: str
    """implies or excludes."""
    other: str
    support: int = field(default=0, compare=False, kw_only=True)
    """How many images with `tag` keep the rule."""
    counter_examples: int = field(default=0, compare=False, kw_only=True)
    """How many break it."""
    source: str = field(default="user", compare=False, kw_only=True)
    """user, files (a keyword hierarchy), proposal or unchecked."""

    def __str__(self) -> str:
        return f"{self.tag} {self.relation} {self.other}"


class BrokenRule(NamedTuple):
    """An image whose tags go against a rule in force."""

    image: str
    rule: Rule


class Rules:
    """Each change is one step to undo. The chances follow the rules from the next iteration on."""

    def __init__(self, store: Store, space_at_hand: Callable[[State], "Space | None"]) -> None:
        self._store, self._space_at_hand = store, space_at_hand

    def all(self) -> Records[Rule]:
        """Yours and the files', by name."""
        tally = _Tally(self._store.state)
        sources = dict.fromkeys(tally.graph.own, "user") | dict.fromkeys(tally.graph.file_edges, "files")
        return Records(Rule, sorted(map(tally.described, sources, sources.values()), key=str))

    def counted(self, rules: Iterable[Rule]) -> list[Rule]:
        """These rules, with how many images keep and break each now."""
        tally = _Tally(self._store.state)
        return [tally.described(_edge(self._store.state, rule), rule.source) for rule in rules]

    def propose(self, limit: int = MOST_PROPOSALS) -> list[Rule]:
        """New rules that the tags mostly keep already, the strongest implications first.

        An exclusion is among them only once its `questions` have found no image with both tags.
        """
        tally = _Tally(self._store.state)
        implied = list(islice(self._candidates(tally, IMPLIES), max(limit, 0)))
        opposed = [edge for edge in self._candidates(tally, EXCLUDES) if tally.trial(edge).passed]
        opposed = opposed[: max(limit // 3, limit - len(implied), 0)]
        return [tally.described(edge, "proposal") for edge in implied[: limit - len(opposed)] + opposed]

    def unchecked(self, limit: int = MOST_UNCHECKED) -> list[Rule]:
        """The exclusions that the tags suggest, and that still have `questions`, the strongest first."""
        tally = _Tally(self._store.state)
        edges = (edge for edge in self._candidates(tally, EXCLUDES) if tally.trial(edge).is_open)
        return [tally.described(edge, "unchecked") for edge in islice(edges, max(limit, 0))]

    def questions(self, rules: Iterable[Rule] | None = None) -> list[Question]:
        """About the images that most likely break these exclusions, by default the `unchecked` ones.

        Answer them with `Project.review`. A yes may bring a further question.
        """
        state = self._store.state
        tally, space = _Tally(state), self._space_at_hand(state) if self._store.iterations.all else None
        edges = self._edges(self.unchecked() if rules is None else rules)
        trials = [tally.trial(edge) for edge in edges if edge.relation == EXCLUDES]
        keys = dict.fromkeys(key for trial in trials for key in trial.questions(space).tolist())
        return [Question(*state.names_of(key)) for key in keys]

    def _candidates(self, tally: "_Tally", relation: str) -> Iterator[Edge]:
        from tagfix.rules import proposing as mining
        from tagfix.store.pair_matrix import tag_matrix
        from tagfix.vocabulary.spelling_variants import related_names

        state, graph = tally.state, tally.graph
        held = tag_matrix(state, tally.held)

        def is_new(edge: Edge) -> bool:
            extended = replace(graph, own=(*graph.own, edge))
            return not (
                edge.identity in graph.dismissed
                or graph.says(edge)
                or any(state.is_left_out(tag) for tag in (edge.tag, edge.other))
                or related_names([state.tags.names[edge.tag], state.tags.names[edge.other]])
                or (edge.relation == IMPLIES and edge.tag in graph.chains(edge.other))
                or extended.contradiction()
            )

        if relation == IMPLIES:
            found = mining.implications(held, self._keep_rates(state))
        else:
            found = islice(mining.exclusions(held), MOST_EXCLUSIONS)
        return filter(is_new, (Edge(each.tag, relation, each.other) for each in found))

    def add(self, rules: Iterable[Rule]) -> None:
        """All or none: a cycle or a contradiction is refused."""
        with self._store.lock:
            state = self._store.state
            graph, edges = rule_graph(state), self._edges(rules)
            require_consistent(state, replace(graph, own=(*graph.own, *edges)))
            self._decide("Add", edges, ACCEPTED)

    def remove(self, rules: Iterable[Rule]) -> None:
        """The tags that they have brought stay."""
        state, edges = self._store.state, self._edges(rules)
        graph = rule_graph(state)
        own = {edge.identity for edge in graph.own}
        for edge in edges:
            if edge in graph.file_edges:
                raise TagfixError(
                    f"“{_wording(state, edge)}” is the files' own keyword hierarchy: "
                    "move the tag under another parent, or delete the parent"
                )
            if edge.identity not in own:
                raise TagfixError(f"there is no rule “{_wording(state, edge)}”")
        self._decide("Remove", edges, REMOVED)

    def dismiss(self, rules: Iterable[Rule]) -> None:
        """Never propose these again."""
        self._decide("Dismiss", self._edges(rules), DISMISSED)

    def broken(
        self, rules: Iterable[Rule] | None = None, *, where: str | None = None
    ) -> Sequence[BrokenRule]:
        """The images that break these rules, which may be proposals, or else any rule."""
        state, tally = self._store.state, _Tally(self._store.state, images_where(self._store, where))
        listed = self.all() if rules is None else list(rules)
        found = [tally.split(_edge(state, rule))[1] for rule in listed]
        images, places = np.concatenate([NO_KEYS, *found]), np.repeat(range(len(found)), [*map(len, found)])
        paths = state.catalog.images.paths
        return LazyList(len(images), lambda place: BrokenRule(paths[images[place]], listed[places[place]]))

    def mend(self, rules: Iterable[Rule] | None = None, *, where: str | None = None) -> int:
        """Add the implied tags that images lack, unless a verdict or an exclusion bars them. Say how many."""
        store = self._store
        with store.lock:
            tally = _Tally(store.state, images_where(store, where))
            edges = tally.graph.own if rules is None else self._edges(rules)
            lacking = [pair_keys(tally.split(e)[1], e.other) for e in edges if e.relation == IMPLIES]
            keys = union(NO_KEYS, *lacking)
            seen = store.state.decided["key"][store.state.decided["seen"]]
            entries = new_verdicts(without(keys, seen), Answer.YES, login_name(), Origin.RULE)
            before = len(store.state.wanted)
            log_verdicts(store, "Add the tags that the rules imply", entries)
            return len(store.state.wanted) - before

    def _edges(self, rules: Iterable[Rule]) -> list[Edge]:
        return [_edge(self._store.state, rule) for rule in rules]

    def _decide(self, verb: str, edges: Sequence[Edge], answer: str) -> None:
        if not edges:
            return
        what = (
            f"the rule {_wording(self._store.state, edges[0])}"
            if len(edges) == 1
            else f"{len(edges):,} rules"
        )
        self._store.append(f"{verb} {what}", decisions=[rule_decision(edge, answer) for edge in edges])

    def _keep_rates(self, state: State) -> np.ndarray:
        if (iteration := self._store.iterations.get()) is None:
            return np.ones(len(state.tags.names))
        columns = places_of(current_tag_ids(iteration, state.given), len(state.tags.names))
        return 1 - np.nan_to_num(pick(iteration.figures["missing_rate"], columns, 0))


def rule_decision(edge: Edge, answer: str) -> Decision:
    tags = np.array([edge.tag, edge.other])
    return Decision(RULE, tags, value=[edge.relation, answer], reviewer=login_name())


def require_consistent(state: State, graph: RuleGraph) -> None:
    def spelled(chain: Sequence[int]) -> str:
        first, *rest = (state.tags.names[tag] for tag in chain)
        return f"{first} implies {', which implies '.join(rest)}"

    if cycle := graph.cycle():
        raise TagfixError(
            f"that would make a cycle: {spelled(cycle)}; remove one of these rules, or merge the tags"
        )
    if chains := graph.contradiction():
        causes = [spelled(chain) for chain in chains if len(chain) > 1]
        causes.append(_wording(state, Edge(chains[0][-1], EXCLUDES, chains[1][-1])))
        raise TagfixError(
            f"that would be a contradiction: {', and '.join(causes)}, "
            f"so no image could have {state.tags.names[chains[0][0]]}; remove one of these rules"
        )


def rules_bearing_on(state: State, pairs: StoredPairs, image: int, tag: int) -> tuple[str, ...]:
    """For Why: a sentence for each rule that ties the pair to another tag of the same image."""
    graph, names = rule_graph(state), state.tags.names
    if tag not in graph.tags:
        return ()
    keys, has = pair_keys(image, graph.tags), set(tags_on(state, image))
    answers = dict(zip(graph.tags.tolist(), state.answers(keys).tolist(), strict=True))
    offered = graph.tags[(pairs.errors_of(keys) >= LIKELY) & ~holds(state.given.keys, keys)].tolist()
    reasons = {other: f"{names[other]} is suggested" for other in offered if answers[other] != Answer.NO}
    reasons |= {other: f"the image has {names[other]}" for other in has}
    own, sentences = graph.chains(tag), []
    for other, reason in reasons.items():
        if other != tag and tag in graph.chains(other):
            sentences.append(f"{names[other]} implies {names[tag]}, and {reason}")
        elif graph.says(Edge(other, EXCLUDES, tag)):
            sentences.append(f"{names[other]} excludes {names[tag]}, and {reason}")
    for parent in own.keys() - {tag}:
        if answers[parent] == Answer.NO:
            sentences.append(f"{names[tag]} implies {names[parent]}, which was answered no")
        elif parent not in has and parent not in (*graph.in_files.get(tag, ()), *graph.categories):
            sentences.append(f"{names[tag]} implies {names[parent]}, which the image lacks")
    return tuple(sorted(sentences))


class _Tally:
    """Which images keep a rule, and which break it. Excluded images count for nothing."""

    def __init__(self, state: State, among: np.ndarray | bool = True) -> None:
        self.state, self.graph = state, rule_graph(state)
        wanted = state.wanted[(among & ~state.excluded)[images_of(state.wanted)]]
        refused = state.decided["key"][state.decided["answer"] == Answer.NO]
        self.held = union(wanted, without(self.graph.unwritten.reach(wanted), refused))
        self._implied = self.graph.with_implied(self.held) if self.graph.own else self.held

    def split(self, edge: Edge) -> tuple[np.ndarray, np.ndarray]:
        keys = self.held if edge.relation == IMPLIES else self._implied
        images = images_of(keys[tag_span(keys, edge.tag)])
        keeps = holds(keys, pair_keys(images, edge.other)) == (edge.relation == IMPLIES)
        return images[keeps], images[~keeps]

    def trial(self, edge: Edge) -> Trial:
        return Trial.of(self.state, self.held, edge.tag, edge.other)

    def described(self, edge: Edge, source: str) -> Rule:
        names, (keeping, breaking) = self.state.tags.names, self.split(edge)
        tag, other = names[edge.tag], names[edge.other]
        return Rule(
            tag, edge.relation, other, support=len(keeping), counter_examples=len(breaking), source=source
        )


def _edge(state: State, rule: Rule) -> Edge:
    require_choice("relation", rule.relation, RELATIONS)
    if rule.tag == rule.other:
        raise TagfixError(f"a rule needs two tags, and this names {rule.tag!r} twice")
    # A tag that has lost its last image may still be named by a rule.
    ids, in_rules = state.tags.ids, rule_graph(state).tags
    tag, other = (
        ids[name] if name in ids and ids[name] in in_rules else lookup.tag_id(state, name)
        for name in (rule.tag, rule.other)
    )
    return Edge(tag, rule.relation, other)


def _wording(state: State, edge: Edge) -> str:
    return f"{state.tags.names[edge.tag]} {edge.relation} {state.tags.names[edge.other]}"
