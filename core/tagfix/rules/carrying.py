"""Carries a batch of verdicts through the rules.

- A yes brings what the tag implies, and takes away what it excludes. A no takes away what implies it.
- A rule never overrules a person. Where two seen verdicts break a rule, it stays broken for review.
- A verdict that nobody saw is dropped if it would break a rule, and takes no other tag away.
- What a rule has carried is retracted when its cause goes.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tagfix.errors import TagfixError
from tagfix.keys import NO_KEYS, holds, images_of, last_of_each, tags_of, union, without
from tagfix.rules.graph import RuleGraph, rule_graph
from tagfix.store.current_pairs import current_suggestions
from tagfix.store.log import SEEN_ORIGINS, Answer, Origin, new_verdicts
from tagfix.store.state import State
from tagfix.store.store import Store

CAUTIOUS_ORIGINS = (Origin.BULK, Origin.RULE)


class Carried(NamedTuple):
    kept: np.ndarray
    added: np.ndarray
    dropped: int
    """How many unseen verdicts would have broken a rule."""


@dataclass(frozen=True)
class _Standing:
    """The tags that rules name, on the images of one batch."""

    given: np.ndarray
    verdicts: np.ndarray
    """One for each pair, sorted by key."""

    @classmethod
    def of(cls, state: State, concerns: Callable[[np.ndarray], np.ndarray]) -> "_Standing":
        return cls(
            state.given.keys[concerns(state.given.keys)], state.standing[concerns(state.standing_keys)]
        )

    def after(self, entries: np.ndarray) -> "_Standing":
        both = np.concatenate([self.verdicts, entries])
        return _Standing(self.given, both[last_of_each(both["key"])])

    def answered(self, answer: Answer, among: np.ndarray | bool = True) -> np.ndarray:
        return self.verdicts["key"][(self.verdicts["answer"] == answer) & among]

    @property
    def held(self) -> np.ndarray:
        return union(without(self.given, self.answered(Answer.NO)), self.answered(Answer.YES))

    @property
    def seen(self) -> np.ndarray:
        return np.isin(self.verdicts["origin"], SEEN_ORIGINS)

    @property
    def by_rule(self) -> np.ndarray:
        return np.equal(self.verdicts["origin"], Origin.RULE)


def carried(store: Store, entries: np.ndarray) -> Carried:
    state = store.state
    graph = rule_graph(state)
    named = np.isin(tags_of(entries["key"]), graph.tags)
    if not named.any():
        return Carried(entries, entries[:0], 0)
    concerns = _on_images(state, graph, images_of(entries["key"][named]))
    before = _Standing.of(state, concerns)
    # Only what stands is carried: a verdict may lose the vote on its pair.
    batch = state.outcomes(entries[named])
    breaking = _breaking(graph, before, batch)
    dropped, batch = batch["key"][breaking], batch[~breaking]
    after, suggested = before.after(batch), _suggested(store)
    added = _consequences(graph, after, batch, suggested[concerns(suggested)])
    orphans = np.intersect1d(_caused(graph, before), _uncaused(graph, after.after(added)))
    added = np.concatenate([added, new_verdicts(orphans, Answer.RETRACTED, "", Origin.RULE)])
    reviewers = dict(zip(images_of(entries["key"]).tolist(), entries["reviewer"], strict=True))
    added["reviewer"] = [reviewers[image] for image in images_of(added["key"]).tolist()]
    return Carried(entries[~holds(dropped, entries["key"])], added, len(dropped))


def carried_anew(store: Store, recounted: State) -> np.ndarray:
    """What the rules add and take back when the votes are counted anew, with or without somebody's."""
    state, graph = store.state, rule_graph(store.state)
    concerns = _on_images(state, graph, images_of(np.append(state.standing_keys, recounted.standing_keys)))
    before, after = _Standing.of(state, concerns), _Standing.of(recounted, concerns)
    # A rule's verdict bears one person's name, though others may have given its cause too.
    lost = before.verdicts[before.by_rule & ~holds(after.verdicts["key"], before.verdicts["key"])]
    kept = lost[holds(_caused(graph, after.after(lost)), lost["key"])]
    changed = after.verdicts[state.answers(after.verdicts["key"]) != after.verdicts["answer"]]
    after, suggested = after.after(kept), _suggested(store)
    added = _consequences(graph, after, changed, suggested[concerns(suggested)])
    orphans = np.intersect1d(
        union(_caused(graph, before), changed["key"]), _uncaused(graph, after.after(added))
    )
    retractions = new_verdicts(orphans, Answer.RETRACTED, "", Origin.RULE)
    return np.concatenate([new_verdicts(kept["key"], kept["answer"], "", Origin.RULE), added, retractions])


def _on_images(state: State, graph: RuleGraph, images: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    tag_mask, image_mask = np.zeros(len(state.tags.names), bool), np.zeros(len(state.excluded), bool)
    tag_mask[graph.tags] = image_mask[images] = True
    return lambda keys: tag_mask[tags_of(keys)] & image_mask[images_of(keys)]


def _suggested(store: Store) -> np.ndarray:
    with suppress(TagfixError):  # A damaged iteration must not cost a verdict.
        return current_suggestions(store.iterations.get(), store.state.given).pairs.keys
    return NO_KEYS


def _breaking(graph: RuleGraph, before: _Standing, batch: np.ndarray) -> np.ndarray:
    keys, is_yes = batch["key"], batch["answer"] == Answer.YES
    cautious, was_held = np.isin(batch["origin"], CAUTIOUS_ORIGINS), holds(before.held, keys)
    adds, removes = cautious & is_yes & ~was_held, cautious & (batch["answer"] == Answer.NO) & was_held
    breaking = np.zeros(len(batch), bool)
    while (adds | removes).any():
        after = before.after(batch[~breaking])
        held = after.held
        refused = union(after.answered(Answer.NO, after.seen), after.answered(Answer.OVERRULED))
        barred = union(without(refused, held), graph.ruled_out_by(held))
        found = adds & graph.leads_to(keys, barred) & ~breaking
        if not found.any():
            found = removes & holds(graph.ancestors.reach(held), keys) & ~breaking
        if not found.any():
            break
        breaking |= found
    return breaking


def _consequences(graph: RuleGraph, after: _Standing, batch: np.ndarray, suggested: np.ndarray) -> np.ndarray:
    firm = ~np.isin(batch["origin"], CAUTIOUS_ORIGINS)
    is_yes, is_no = batch["answer"] == Answer.YES, batch["answer"] == Answer.NO
    firm_yes, unseen_yes = batch["key"][is_yes & firm], batch["key"][is_yes & ~firm]
    yes = union(graph.to_write(firm_yes), without(graph.to_write(unseen_yes), after.held))
    candidates = union(after.held, suggested)
    no = candidates[
        graph.leads_to(candidates, union(batch["key"][is_no & firm], graph.ruled_out_by(firm_yes)))
    ]
    settled = union(
        batch["key"],
        np.intersect1d(yes, no),
        after.verdicts["key"][after.verdicts["disputed"]],
        after.answered(Answer.YES, after.seen),
        after.answered(Answer.NO, after.seen),
    )
    return np.concatenate(
        [
            new_verdicts(without(without(keys, settled), after.answered(answer)), answer, "", Origin.RULE)
            for keys, answer in ((yes, Answer.YES), (no, Answer.NO))
        ]
    )


def _caused(graph: RuleGraph, standing: _Standing) -> np.ndarray:
    """The pairs with a rule's verdict for which the image still gives a reason."""
    by_rule = standing.by_rule
    yes, no = standing.answered(Answer.YES, by_rule), standing.answered(Answer.NO, by_rule)
    causes = without(standing.held, without(yes, standing.given))
    barred = union(standing.answered(Answer.NO, ~by_rule), graph.ruled_out_by(standing.answered(Answer.YES)))
    return union(yes[holds(graph.ancestors.reach(causes), yes)], no[graph.leads_to(no, barred)])


def _uncaused(graph: RuleGraph, standing: _Standing) -> np.ndarray:
    by_rule = standing.by_rule & (standing.verdicts["answer"] <= Answer.YES)
    return without(standing.verdicts["key"][by_rule], _caused(graph, standing))
