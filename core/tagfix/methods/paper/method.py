"""`--method mitl-paper`: the published algorithms, run on every tag of a collection."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import partial

import numpy as np
from scipy import sparse

from tagfix.errors import TagfixError
from tagfix.methods.paper.one_tag import Shared, Task, learn_tag
from tagfix.methods.paper.step import Classifier, Rules
from tagfix.methods.paper.two_views import OTHER_TAGS, centre_of, choose_views, lacking, other_tags, scaled
from tagfix.methods.weights_scorer import WeightsScorer
from tagfix.model.contract import Labels, Model, Outcome, Prediction, View
from tagfix.model.outcomes import in_mode, splice
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.workers import Workers

RULE_SETTINGS = ("neighbours", "coupling", "sure_weight", "doubted_weight")
KEPT_CLASSIFIERS = 2


class PaperMitl:
    def __init__(self, views: Mapping[str, View], settings: Settings) -> None:
        if not any(view.present.any() for view in views.values()):
            raise TagfixError("no image has any features: check that the images can be read")
        self._settings, self._all_views = settings, views
        chosen = {name: value for name in RULE_SETTINGS if (value := getattr(settings, name)) is not None}
        self._rules = Rules(**chosen, keeps_given=settings.mode == "missing")
        self._names = choose_views(views)
        self._unused = [name for name in views if name not in self._names and views[name].present.any()]
        self._centres = {name: centre_of(views[name]) for name in self._names if name != OTHER_TAGS}
        self._views = {name: scaled(views[name], centre) for name, centre in self._centres.items()}

    def iterate(
        self,
        labels: Labels,
        previous: Outcome | None,
        workers: Workers,
        progress: Progress,
        only: np.ndarray | None = None,
    ) -> Outcome:
        if previous is not None and (previous.views != self._names or not previous.model.per_tag):
            previous = None
        if previous is None:
            self._introduce(progress)
        tags = labels.given.shape[1]
        columns = np.arange(tags) if only is None or previous is None else np.unique(only)
        step = previous.step + 1 if previous else 1
        a, b = self._views[self._names[0]], self._views.get(self._names[1])
        mode, seed = self._settings.mode, self._settings.seed
        shared = Shared(
            a, b, labels.given.tocsc(), _reviewed(labels), labels.verdicts, self._rules, mode, seed, step
        )
        histories = [_history(previous.model, column) if previous else [] for column in range(tags)]
        tasks = [Task(column, histories[column]) for column in columns.tolist()]
        results = list(progress.track("Learning", workers.map(learn_tag, shared, tasks), len(tasks)))

        for task, result in zip(tasks, results, strict=True):
            histories[task.column] = result.history
        pairs, figures = [result.pairs for result in results], [result.figures for result in results]
        return Outcome(step, self._names, *splice(columns, pairs, figures, previous), self._model(histories))

    def scorer(self, labels: Labels, outcome: Outcome, workers: Workers, progress: Progress) -> WeightsScorer:
        return WeightsScorer(partial(self.predict, outcome.model), self._all_views, outcome.views, labels)

    @staticmethod
    def predict(model: Model, views: Mapping[str, View], given: sparse.csr_array | None = None) -> Prediction:
        """Without `given` the images are new. With it, the result is the chance that a reviewer would see."""
        name_a, name_b = model.shared["views"].tolist()
        passed = {
            name: scaled(views[name], model.shared[f"centre_{side}"])
            for name, side in ((name_a, "a"), (name_b, "b"))
            if name in views
        }
        by_tags = name_b == OTHER_TAGS and given is not None
        if not passed:
            learned_from = " or ".join(name for name in (name_a, name_b) if name != OTHER_TAGS)
            raise TagfixError(f"mitl-paper learned from the view {learned_from}: predict from that")
        images, tags = len(next(iter(passed.values())).present), len(model.per_tag["classifiers"])
        mode = str(model.shared["mode"])
        rules = Rules(
            sure_weight=float(model.shared["sure_weight"]),
            doubted_weight=float(model.shared["doubted_weight"]),
            keeps_given=mode == "missing",
        )
        chances = np.full((3, images, tags), np.nan, np.float32)
        for column in np.flatnonzero(model.per_tag["classifiers"]).tolist():
            history = _history(model, column)
            a = passed.get(name_a) or lacking(images, len(history[0].a) - 1)
            b = passed.get(name_b) or lacking(images, len(history[0].b) - 1)
            if by_tags:
                b = other_tags(given, column)
            presences = [classifier.presence(classifier.scores(a, b)) for classifier in history]
            from_a, from_b, joint = presences[-1].T
            if given is None:
                joint = np.where(np.isnan(joint), np.fmax(from_a, from_b), joint)
            else:
                tagged = given[:, [column]].toarray().ravel()
                weights = np.where(tagged, 1.0, -1.0)
                for presence in presences:
                    weights = rules.reweigh(presence[:, :2], weights, tagged)
                joint = in_mode((1 + weights) / 2, tagged, mode)
            chances[:, :, column] = from_a, from_b, joint
        shown = {name_a: name_a in passed, name_b: name_b in passed or by_tags}
        return Prediction(chances[2], {name: chances[side] for side, name in enumerate(shown) if shown[name]})

    def _introduce(self, progress: Progress) -> None:
        if self._unused:
            progress.note(f"mitl-paper takes two views, so it leaves out {', '.join(self._unused)}")
        if self._settings.mode != "wrong":
            progress.note(
                "mitl-paper assumes that a tag is on half the images, so it proposes too many additions "
                "of rarer tags; --method mitl does not"
            )

    def _model(self, histories: list[list[Classifier]]) -> Model:
        """A plane over the other tags is kept apart, to be reordered with them."""
        tags = len(histories)
        width_a, width_b = (
            tags if name == OTHER_TAGS else self._views[name].features.shape[1] for name in self._names
        )
        shapes = (width_a + 1,), (width_b + 1,), (3, 2)
        a, b, sigmoids = (np.zeros((tags, KEPT_CLASSIFIERS, *shape), np.float32) for shape in shapes)
        for column, history in enumerate(histories):
            for place, classifier in enumerate(history):
                a[column, place], b[column, place], sigmoids[column, place] = classifier
        shared = {"views": np.array(self._names), "mode": np.array(self._settings.mode)}
        shared |= {
            name: np.array(value) for name, value in asdict(self._rules).items() if name in RULE_SETTINGS
        }
        shared |= {
            f"centre_{side}": centre for side, centre in zip("ab", self._centres.values(), strict=False)
        }
        counts = np.array([len(history) for history in histories], np.int8)
        model = Model(
            shared, {"classifiers": counts, "plane_a": a, "bias_b": b[..., -1:], "sigmoids": sigmoids}
        )
        (model.tag_by_tag if self._names[1] == OTHER_TAGS else model.per_tag)["normal_b"] = b[..., :-1]
        return model


def _history(model: Model, column: int) -> list[Classifier]:
    stored = {name: array[column] for name, array in (model.per_tag | model.tag_by_tag).items()}
    planes_b = np.hstack([stored["normal_b"], stored["bias_b"]])
    slots = zip(stored["plane_a"], planes_b, stored["sigmoids"], strict=True)
    return [Classifier(*slot) for slot in slots][: stored["classifiers"]]


def _reviewed(labels: Labels) -> sparse.csr_array:
    verdicts = labels.verdicts
    votes = np.where(verdicts.present, 1, -1).astype(np.int8)
    changes = sparse.csr_array((votes, (verdicts.rows, verdicts.columns)), shape=labels.given.shape)
    return (labels.given.astype(np.int8) + changes) > 0
