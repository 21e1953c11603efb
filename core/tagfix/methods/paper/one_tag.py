"""One iteration for one tag of a collection: its sample, its weights and its figures."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tagfix.methods.paper.step import Classifier, Rules, learn_step
from tagfix.methods.paper.two_views import other_tags
from tagfix.model.contract import KEPT_ERROR, Pairs, TagFigures, Verdicts, View
from tagfix.model.numerics import roc_auc
from tagfix.model.outcomes import in_mode

LEAST_EXAMPLES = 3
"""Of each class: two to train on, and one for the sigmoids."""
MOST_EXAMPLES = 1500


@dataclass(frozen=True)
class Shared:
    a: View
    b: View | None
    """None where the other tags are view b."""
    given: sparse.csc_array
    reviewed: sparse.csr_array
    """The given tags with the verdicts applied."""
    verdicts: Verdicts
    rules: Rules
    mode: str
    seed: int
    step: int


class Task(NamedTuple):
    column: int
    history: list[Classifier]
    """The tag's last two classifiers, or as many as it has had, the latest last."""


class Result(NamedTuple):
    history: list[Classifier]
    pairs: Pairs
    figures: TagFigures


def learn_tag(shared: Shared, task: Task) -> Result:
    column, history = task
    a, b, rules = shared.a, shared.b or other_tags(shared.reviewed, column), shared.rules
    given = shared.given[:, [column]].toarray().ravel()
    own = shared.verdicts.columns == column
    judged, answers = shared.verdicts.rows[own], shared.verdicts.present[own]
    tagged = given.copy()
    tagged[judged] = answers

    def pinned(weights: np.ndarray) -> np.ndarray:
        weights[judged] = np.where(answers, 1, -1)
        return weights

    usable = a.present | b.present
    learned = min(np.sum(usable & tagged), np.sum(usable & ~tagged)) >= LEAST_EXAMPLES
    last = weights = np.where(tagged, 1.0, -1.0)
    presence, quality = np.full((len(given), 2), np.nan), [np.nan] * 2
    if learned:
        random = np.random.default_rng([shared.seed, column])
        rows, unweighted = draw_sample(tagged, usable, judged, rules.keeps_given, random)
        last[unweighted] = 0
        # A weight depends on the one before only through its being past e, so two classifiers restore it.
        for earlier in history:
            last = pinned(rules.reweigh(earlier.presence(earlier.scores(a, b))[:, :2], last, tagged))
        random = np.random.default_rng([shared.seed, column, shared.step])
        classifier, training = learn_step(a, b, shared.reviewed, rows, last, rules, random, column)
        scores = classifier.scores(a, b)
        presence = classifier.presence(scores)[:, :2]
        weights = pinned(rules.reweigh(presence, last, tagged))
        unseen, truth = np.delete(scores, training, axis=0), np.delete(tagged, training)
        quality = [roc_auc(view[~np.isnan(view)], truth[~np.isnan(view)]) for view in unseen.T[:2]]
        history = [*history[-1:], classifier]

    shown = in_mode((1 + weights) / 2, given, shared.mode)
    shown[judged] = answers
    kept = np.flatnonzero(np.abs(shown - given) >= KEPT_ERROR)
    rates = [np.nan] * 2
    if learned:
        rates = [shown[~given].sum() / max(shown.sum(), 1), (1 - shown[given]).sum() / max(given.sum(), 1)]
    figures = TagFigures(
        learned=np.array([learned]),
        missing_rate=np.array(rates[:1]),
        wrong_rate=np.array(rates[1:]),
        view_quality=np.array([quality]),
    )
    pairs = Pairs(
        kept, np.full(len(kept), column), shown[kept].astype(np.float32), presence[kept].astype(np.float32)
    )
    return Result(history if learned else [], pairs, figures)


def draw_sample(
    tagged: np.ndarray, usable: np.ndarray, judged: np.ndarray, keeps_given: bool, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The tag's training set, balanced as in the paper, and those of its rows that begin with no weight.

    Algorithm 3 takes twice as many images without the tag, and half of them are its first negatives.
    Images with a verdict are always in.
    """
    order = random.permutation(len(tagged))
    order = order[usable[order]]
    positives, negatives = order[tagged[order]], order[~tagged[order]]
    size = min(len(positives), len(negatives), MOST_EXAMPLES)
    unweighted = np.setdiff1d(negatives[size : 2 * size if keeps_given else size], judged)
    parts = positives[:size], negatives[:size], unweighted, judged[usable[judged]]
    return np.unique(np.concatenate(parts)), unweighted
