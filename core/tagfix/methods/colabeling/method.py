"""`--method co-labeling`: spreads tags to untagged images, or finds who in an album shows its tag."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse
from scipy.special import expit

from tagfix.errors import TagfixError
from tagfix.methods.colabeling.chances import USUAL_SLOPE
from tagfix.methods.colabeling.components import Components, fit_components, reduce
from tagfix.methods.colabeling.problem import linear_scores
from tagfix.methods.colabeling.rounds import Recipe
from tagfix.methods.colabeling.tag_report import Report, Task, report_tag, stored_scorer
from tagfix.methods.colabeling.training import Shared, Trained, own_slope, train_tag, were_picked
from tagfix.methods.colabeling.weighting import rescale_weights, weigh_views
from tagfix.methods.weights_scorer import WeightsScorer
from tagfix.model.assumptions import as_arrays, of_twins
from tagfix.model.contract import Labels, Model, Outcome, Prediction, View
from tagfix.model.features.twins import Twins, twins_in
from tagfix.model.numerics import softplus
from tagfix.model.outcomes import in_mode, splice
from tagfix.model.training import seen_votes
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.workers import Workers


class CoLabelingMethod:
    """One iteration holds all the rounds, and starts afresh from the given tags and the verdicts."""

    def __init__(self, views: Mapping[str, View], settings: Settings, recipe: Recipe | None = None) -> None:
        views = {name: view for name, view in views.items() if view.present.any() and view.features.shape[1]}
        if not views:
            raise TagfixError("no image has any features: check that the images can be read")
        self._settings, self._recipe, self._names = settings, recipe or Recipe(), tuple(views)
        self._present = np.column_stack([view.present for view in views.values()])
        rows, random = np.arange(len(self._present)), np.random.default_rng(settings.seed)
        self._components = [fit_components(view, rows, random) for view in views.values()]
        self._features = list(map(reduce, views.values(), self._components))
        self._pixels = views.get("image") or next(iter(views.values()))
        self._all_views = views
        self._twins: Twins | None = None

    def iterate(
        self,
        labels: Labels,
        previous: Outcome | None,
        workers: Workers,
        progress: Progress,
        only: np.ndarray | None = None,
    ) -> Outcome:
        given = sparse.csc_array(labels.given != 0)
        tags, tagged = given.shape[1], given.sum(axis=1) > 0
        if not tags:
            raise TagfixError("there are no tags to learn: tag a few images, or split the untagged ones")
        mode, seed = self._settings.mode, self._settings.seed
        self._twins = self._twins or twins_in(self._pixels, seed, workers, progress)
        twinned = of_twins(
            self._twins, seen_votes(labels.verdicts, given.shape), self._settings.assume
        ).assumption
        shared = Shared(
            self._features,
            self._present,
            given,
            tagged,
            labels.verdicts,
            labels.bags,
            mode,
            seed,
            self._recipe,
            self._twins if twinned.holds else Twins.singles(len(tagged)),
        )
        shared = replace(shared, picked=labels.bags is None and were_picked(shared))
        if previous is None:
            _warn(shared, progress)
        kept = previous if only is not None and previous and self._matches(previous) else None
        columns = np.unique(only) if kept and only is not None else np.arange(tags)

        trained = list(progress.track("Learning", workers.map(train_tag, shared, columns), len(columns)))
        pooled, weights = self._pool(trained, kept)
        tasks = [
            Task(column, each, own, float(pooled["slope"]))
            for column, each, own in zip(columns.tolist(), trained, weights, strict=True)
        ]
        reports = list(progress.track("Scoring", workers.map(report_tag, shared, tasks), len(tasks)))

        described = pooled | self._description(shared) | as_arrays([twinned])
        model = Model(described, self._per_tag(tags, columns, reports, kept))
        pairs, figures = splice(
            columns, [each.pairs for each in reports], [each.figures for each in reports], kept
        )
        return Outcome(previous.step + 1 if previous else 1, self._names, pairs, figures, model)

    def scorer(self, labels: Labels, outcome: Outcome, workers: Workers, progress: Progress) -> WeightsScorer:
        return WeightsScorer(partial(self.predict, outcome.model), self._all_views, outcome.views, labels)

    @staticmethod
    def predict(model: Model, views: Mapping[str, View], given: sparse.csr_array | None = None) -> Prediction:
        """Without `given` the images are new. With it, the result is the chance that a reviewer would see."""
        learned_from = model.shared["views"].tolist()
        passed = {v: views[name] for v, name in enumerate(learned_from) if name in views}
        if not passed:
            raise TagfixError(
                f"co-labeling learned from the view {' or '.join(learned_from)}: predict from that"
            )
        images, tags = len(next(iter(passed.values())).present), len(model.per_tag["learned"])
        chances = np.full((len(learned_from) + 1, images, tags), np.nan, np.float32)
        for v, view in passed.items():
            features = reduce(view, Components(model.shared[f"centre_{v}"], model.shared[f"axes_{v}"]))
            scores = linear_scores(features, model.per_tag[f"classifier_{v}"].T)
            chances[v, view.present] = scores[view.present]
        for column in np.flatnonzero(model.per_tag["learned"]).tolist():
            scorer, scores = stored_scorer(model.per_tag, column), chances[:-1, :, column].T
            odds = np.column_stack([scorer.view_odds(scores), scorer.odds(scores)]).T
            chances[:, :, column] = expit(odds)
            if given is None:
                # The lines hold within the tag's albums, so a new image must also belong in one.
                chances[:, :, column] *= expit(model.per_tag["album_offset"][column] + softplus(odds))
        if given is not None:
            states = given.toarray().astype(bool)
            is_open = states if model.shared["albums"] else ~states.any(axis=1, keepdims=True)
            shown = np.where(is_open & ~np.isnan(chances[-1]), chances[-1], states)
            chances[-1] = in_mode(shown, states, str(model.shared["mode"]))
        chances[:, :, ~model.per_tag["learned"]] = np.nan
        return Prediction(chances[-1], {learned_from[v]: chances[v] for v in passed})

    def _matches(self, previous: Outcome) -> bool:
        """Whether its classifiers read the same components as ours."""
        stored = previous.model.shared
        return previous.views == self._names and all(
            np.array_equal(stored.get(f"axes_{v}", []), each.axes) for v, each in enumerate(self._components)
        )

    def _pool(
        self, trained: list[Trained | None], kept: Outcome | None
    ) -> tuple[dict[str, np.ndarray], list[np.ndarray]]:
        """The view weights and the slope of the whole collection, and each tag's weights, drawn to those."""
        fits = [each.fit for each in trained if each]
        usual = weigh_views(sum((fit.evidence for fit in fits), np.zeros((len(self._names) + 1,) * 2)))
        usual = kept.model.shared["view_weights"] if kept else usual
        weights = [
            rescale_weights(weigh_views(each.fit.evidence, usual), each.fit.first_scores, each.fit.scores)
            if each
            else usual
            for each in trained
        ]
        if kept:
            return {"view_weights": usual, "slope": kept.model.shared["slope"]}, weights
        slopes = [own_slope(each, own) for each, own in zip(trained, weights, strict=True) if each]
        return {"view_weights": usual, "slope": np.array(np.median(slopes or [USUAL_SLOPE]))}, weights

    def _description(self, shared: Shared) -> dict[str, np.ndarray]:
        arrays = {"views": self._names, "mode": shared.mode, "albums": shared.bags is not None}
        for v, components in enumerate(self._components):
            arrays |= {f"centre_{v}": components.centre, f"axes_{v}": components.axes}
        return {name: np.asarray(value) for name, value in arrays.items()}

    def _per_tag(
        self, tags: int, columns: np.ndarray, reports: list[Report], kept: Outcome | None
    ) -> dict[str, np.ndarray]:
        if kept:
            arrays = {name: array.copy() for name, array in kept.model.per_tag.items()}
        else:
            arrays = {"learned": np.zeros(tags, bool)}
            for v, features in enumerate(self._features):
                arrays[f"classifier_{v}"] = np.zeros((tags, features.shape[1] + 1), np.float32)
        for column, report in zip(columns, reports, strict=True):
            arrays["learned"][column] = bool(report.model)
            for name, row in report.model.items():
                if name not in arrays:
                    arrays[name] = np.zeros((tags, *row.shape))
                arrays[name][column] = row
        return arrays


def _warn(shared: Shared, progress: Progress) -> None:
    if shared.bags is None and shared.tagged.all():
        progress.note(
            "every image has tags, so co-labeling has none to spread to: use --bags or --method mitl"
        )
    elif shared.bags is None and shared.mode == "wrong":
        progress.note("without --bags, co-labeling only adds tags, so --mode wrong suggests nothing")
    elif shared.bags is not None and len(np.unique(shared.bags)) == 1:
        progress.note("all the images are in one album, so co-labeling has no other to compare it with")
    elif shared.picked:
        progress.note(
            "the tagged images look picked rather than typical, so co-labeling's chances are rough: "
            "answer some informative questions, and run again"
        )
