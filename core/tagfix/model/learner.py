"""A method and the posterior together: all that turns features and labels into the chances that are shown."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from tagfix.keys import find
from tagfix.methods import method_class
from tagfix.model.contract import Labels, Model, Outcome, Pairs, Scorer, View
from tagfix.model.features.looks import Looks
from tagfix.model.figures import final_figures
from tagfix.model.new_tags import is_new
from tagfix.model.numerics import logit, sigmoid
from tagfix.model.outcomes import no_pairs, splice, take
from tagfix.model.posterior import Posterior, Trust
from tagfix.model.sources.reviewers import stored_slips
from tagfix.model.steps import in_key_order
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.workers import Workers


class Learner:
    """Made once for a set of features, so that it can keep what it derives from them alone."""

    def __init__(self, views: Mapping[str, View], images: int, settings: Settings) -> None:
        self.method = method_class(settings.method)(views, settings)
        self._looks, self._mode = Looks(views, images, settings.seed), settings.mode

    def iterate(
        self,
        labels: Labels,
        previous: Outcome | None,
        workers: Workers,
        progress: Progress,
        only: np.ndarray | None = None,
    ) -> Outcome:
        """Learn once. With `only`, relearn those columns and keep the others from `previous`."""
        own = previous and replace(previous, figures=replace(previous.figures, learned=_modelled(previous)))
        outcome = self.method.iterate(labels, own, workers, progress, only)
        carried = _trust(previous.model) if previous else Trust()
        trust = replace(_trust(outcome.model), slips=carried.slips, support=carried.support)
        learned, first = outcome.figures.learned, in_key_order(outcome.pairs)
        posterior = Posterior(
            labels, self._looks, outcome.views, learned, self._mode, trust, workers, progress
        )
        goes_on = previous is not None and outcome.step > previous.step and previous.views == outcome.views
        is_partial = only is not None and goes_on
        columns = posterior.linked(only) if only is not None and is_partial else np.arange(len(learned))
        first = take(first, np.isin(first.columns, columns))
        posterior = posterior.weighed(first, columns, of_reviewers=not is_partial)
        final = posterior(first, columns)
        lacking = np.isnan(final.view_presence).all(axis=1) & final.terms.any(axis=1) & learned[final.columns]
        if lacking.any():
            final = described(final, self.method.scorer(labels, outcome, workers, progress), lacking)
        earlier = previous.pairs if previous else no_pairs(0)
        inside = np.isin(earlier.columns, columns)
        figures = final_figures(outcome.figures, first, final, take(earlier, inside), labels, posterior.new)
        if previous and is_partial:
            unchanged = replace(previous, figures=replace(previous.figures, flips=0 * figures.flips))
            final, figures = splice(columns, [final], [take(figures, columns)], unchanged)
            final = in_key_order(final)
        return replace(outcome, pairs=final, figures=figures, model=_with_trust(outcome.model, posterior))

    def posterior(self, labels: Labels, outcome: Outcome, workers: Workers, progress: Progress) -> Posterior:
        """That of the outcome, with later verdicts and rules."""
        trust, learned = _trust(outcome.model), _modelled(outcome)
        if trust.spreads:
            learned = learned & ~is_new(np.diff(labels.given_by_tag.indptr), labels.asked)
        return Posterior(labels, self._looks, outcome.views, learned, self._mode, trust, workers, progress)


def described(pairs: Pairs, scorer: Scorer, lacking: np.ndarray) -> Pairs:
    """Gives the `lacking` pairs, which only a verdict or a rule has made doubtful, their views and terms.

    The pairs are in the order of their keys, and are changed in place.
    """
    first = scorer.pairs(pairs.rows[lacking], pairs.columns[lacking])
    first = take(first, ~np.isnan(first.presence))
    at = find(pairs.keys, first.keys)
    shift, by_rules = logit(pairs.presence[at]) - logit(first.presence), pairs.term("rules")[at]
    by_verdicts = np.where(pairs.term("verdicts")[at] != 0, shift - by_rules, 0)
    pairs.terms[at] = first.terms
    pairs.term("verdicts")[at], pairs.term("rules")[at] = by_verdicts, shift - by_verdicts
    pairs.view_presence[at] = sigmoid(logit(first.view_presence) + by_verdicts[:, None])
    return pairs


def _modelled(outcome: Outcome) -> np.ndarray:
    """(tags,): those that the method itself learned. The figures also call a new tag learned."""
    return outcome.model.per_tag.get("modelled", outcome.figures.learned)


def _trust(model: Model) -> Trust:
    support = model.per_tag.get("support", np.zeros(0))
    class_strength, spreads = (model.shared.get(name, 0) for name in ("class_strength", "spreads"))
    weighed = {column: support[column].item() for column in np.flatnonzero(support).tolist()}
    return Trust(stored_slips(model.shared), weighed, float(class_strength), bool(spreads))


def _with_trust(model: Model, posterior: Posterior) -> Model:
    trust, support = posterior.trust, np.zeros(len(posterior.learned), np.float32)
    support[list(trust.support)] = list(trust.support.values())
    slips = {"reviewers": np.array(list(trust.slips), str), "slips": np.array(list(trust.slips.values()))}
    per_tag = model.per_tag | {"support": support, "modelled": posterior.learned}
    return replace(model, shared=model.shared | slips, per_tag=per_tag)
