"""Makes any method's chances keep the rules, and offer only one spelling of a tag.

Chances that already agree with a rule stay as they are. Otherwise:

- where the given tags mostly keep an implication, a doubted parent lowers its child, halfway in logits;
- a tag is at least as likely as each tag that implies it;
- two tags that exclude each other share a chance of 1, by the difference of their logits;
- a tag is no likelier than an ancestor that a verdict or an exclusion has lowered.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tagfix.keys import find, holds, images_of, pair_keys, pick, tag_span, tags_of, union
from tagfix.learning.frame import Frame
from tagfix.model.contract import KEPT_ERROR, WEIGHT_BINS, Outcome, Pairs
from tagfix.model.numerics import logit, sigmoid
from tagfix.model.outcomes import in_mode
from tagfix.rules.graph import RuleGraph, rule_graph

TIE = 1e-3
"""Of two given tags that are equally sure, neither is suggested for removal: a person has to choose."""


def constrained(
    outcome: Outcome, previous: Outcome | None, frame: Frame, spellings: Sequence[tuple[int, int]], mode: str
) -> Outcome:
    graph = rule_graph(frame.state)
    tags = np.union1d(graph.tags, np.array(spellings, np.int64))
    if not len(tags):
        return outcome

    def named(keys: np.ndarray) -> np.ndarray:
        return keys[np.isin(tags_of(keys), tags)]

    scored, verdicts = frame.keys(outcome.pairs.rows, outcome.pairs.columns), frame.verdicts
    pinned = frame.keys(verdicts.rows, verdicts.columns)
    keys = graph.with_implied(union(named(scored), named(frame.given_keys), named(pinned)))
    given, is_pinned = holds(frame.given_keys, keys), np.isin(keys, pinned)
    # A given tag that the method says nothing of is as reliable as the collection's tags are.
    learned = pick(outcome.figures.learned, frame.column_of[tags_of(keys)], False)
    wrong_rates = outcome.figures.wrong_rate[outcome.figures.learned]
    doubt = float(np.nanmean([KEPT_ERROR, *wrong_rates]).clip(KEPT_ERROR, 0.4))
    before = given * np.where(learned, 1 - KEPT_ERROR, 1 - doubt)
    for source, chances in ((scored, outcome.pairs.presence), (pinned, verdicts.present)):
        places = find(keys, source)
        before[places[places >= 0]] = chances[places >= 0]

    after = _one_spelling(keys, before, given | is_pinned, spellings)
    after = _doubted_by_parents(graph, keys, after, given, learned & ~is_pinned)
    after = _within_rules(graph, keys, after, is_pinned)
    after = in_mode(np.where(given, after.clip(min=KEPT_ERROR), after.clip(max=1 - KEPT_ERROR)), given, mode)
    changed = (np.abs(after - before) > KEPT_ERROR) | ((after > 0.5) != (before > 0.5))
    changed &= ~is_pinned & frame.inside(keys)
    if not changed.any():
        return outcome
    return _revised(outcome, previous, frame, keys[changed], after[changed])


def _one_spelling(
    keys: np.ndarray, presence: np.ndarray, fixed: np.ndarray, spellings: Sequence[tuple[int, int]]
) -> np.ndarray:
    """An addition gives way to another spelling that the image has, or that is likelier."""
    result, claim = presence.copy(), np.where(fixed & (presence > 0), 2, presence)
    for one, other in spellings:
        ones = np.arange(*tag_span(keys, one).indices(len(keys)))
        others = find(keys, pair_keys(images_of(keys[ones]), other))
        ones, others = ones[others >= 0], others[others >= 0]
        losers = np.where(claim[ones] < claim[others], ones, others)
        result[losers[~fixed[losers]]] = 0
    return result


def _doubted_by_parents(
    graph: RuleGraph, keys: np.ndarray, presence: np.ndarray, given: np.ndarray, modelled: np.ndarray
) -> np.ndarray:
    """Otherwise a wrong tag would bring its parent along. A parent that taggers seldom added has no say."""
    lower, upper = graph.ancestors.follow(keys)
    upper = find(keys, upper)
    rules = np.unique(pair_keys(tags_of(keys[lower]), tags_of(keys[upper])), return_inverse=True)[1]
    kept = 2 * np.bincount(rules, given[lower] & given[upper]) > np.bincount(rules, given[lower])
    heard = kept[rules] & modelled[lower] & modelled[upper] & (presence[upper] < presence[lower])
    logits, result = logit(presence.clip(KEPT_ERROR, 1 - KEPT_ERROR)), presence.copy()
    np.minimum.at(result, lower[heard], sigmoid((logits[lower[heard]] + logits[upper[heard]]) / 2))
    return result


def _within_rules(graph: RuleGraph, keys: np.ndarray, presence: np.ndarray, pinned: np.ndarray) -> np.ndarray:
    lower, upper = graph.ancestors.follow(keys)
    upper = find(keys, upper)

    def under(chances: np.ndarray, ceilings: np.ndarray) -> np.ndarray:
        lowest = ceilings.copy()
        np.minimum.at(lowest, lower, ceilings[upper])
        return np.where(pinned, presence, np.minimum(chances, lowest))

    own = under(presence, np.where(pinned, presence, 1))
    raised = own.copy()
    np.maximum.at(raised, upper, own[lower])
    raised[pinned] = presence[pinned]

    one, other = graph.opposites.follow(keys)
    other = find(keys, other)
    one, other = one[other >= 0], other[other >= 0]
    clash = raised[one] + raised[other] > 1
    one, other = one[clash], other[clash]
    share = sigmoid((logit(raised[one]) - logit(raised[other])) / 2)
    ceilings = np.ones(len(keys))
    np.minimum.at(ceilings, one, np.where(pinned[other], 0, share + TIE * (np.abs(share - 0.5) < TIE)))
    # An ancestor that a keyword's path holds is not suggested beside its child.
    unwritten = holds(graph.unwritten.reach(keys[own > 0.5]), keys)
    return under(np.where(unwritten, own, raised), ceilings)


def _revised(
    outcome: Outcome, previous: Outcome | None, frame: Frame, keys: np.ndarray, presence: np.ndarray
) -> Outcome:
    """The outcome with new chances for these sorted pairs, and with figures to match."""
    old, given = outcome.pairs, holds(frame.given_keys, keys)
    places = find(keys, frame.keys(old.rows, old.columns))
    views = np.full((len(keys), old.view_presence.shape[1]), np.nan, np.float32)
    before = given.astype(float)
    views[places[places >= 0]] = old.view_presence[places >= 0]
    before[places[places >= 0]] = old.presence[places >= 0]
    rows, columns = frame.cells(keys)
    kept = np.abs(presence - given) >= KEPT_ERROR
    parts = zip(vars(old).values(), (rows, columns, presence, views), strict=True)
    pairs = Pairs(*(np.concatenate([part[places < 0], new[kept].astype(part.dtype)]) for part, new in parts))

    histogram, flips = outcome.figures.weight_histogram.copy(), outcome.figures.flips.copy()
    for chances, step in ((before, -1), (presence, 1)):
        np.add.at(histogram, (columns, (chances * WEIGHT_BINS).astype(int).clip(0, WEIGHT_BINS - 1)), step)
    earlier = given.astype(float)
    if previous is not None:
        places = find(keys, frame.keys(previous.pairs.rows, previous.pairs.columns))
        earlier[places[places >= 0]] = previous.pairs.presence[places >= 0]
    for chances, step in ((before, -1), (presence, 1)):
        np.add.at(flips, columns[(chances > 0.5) != (earlier > 0.5)], step)
    figures = replace(outcome.figures, weight_histogram=histogram.clip(min=0), flips=flips.clip(min=0))
    return replace(outcome, pairs=pairs, figures=figures)
