"""The methods that Co-Labeling is compared with. Each gives rows × tags of scores for each view."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.svm import LinearSVC

from colabeling_tasks import Trial
from tagfix.methods.colabeling.problem import Matrix

ROUNDS = 10


def svm(trial: Trial, cost: float, plain: bool = False) -> np.ndarray:
    """Learns from the labelled rows, or from the bags' labels."""
    labels = trial.known if trial.bags is None else (trial.known != 0).astype(int)
    views = trial.plain if plain else trial.prepared
    return np.array(
        [np.column_stack([_scores(view, labels[:, c], cost) for c in trial.columns]) for view in views]
    )


def co_training(trial: Trial, cost: float, growth: float) -> np.ndarray:
    """Blum and Mitchell's: in each round each view labels its surest rows, `growth` of the open ones."""
    tags = [_co_train(trial, trial.known[:, column].copy(), cost, growth) for column in trial.columns]
    return np.stack(tags, axis=-1)


def mi_svm(trial: Trial, cost: float) -> np.ndarray:
    """Andrews, Tsochantaridis and Hofmann's: relabel the positive bags until nothing changes."""
    inside = trial.known[:, 0] != 0
    by_view = []
    for view in trial.prepared:
        labels = inside
        for _ in range(ROUNDS):
            scores = _scores(view, labels.astype(int), cost)
            labels, before = inside & ((scores > 0) | _best_of_bags(trial, scores)), labels
            if (labels == before).all():
                break
        by_view.append(scores[:, None])
    return np.array(by_view)


def k_means(trial: Trial, plain: bool) -> np.ndarray:
    """The groups from each view and, last, from the joined views."""
    views = [v.toarray() if sparse.issparse(v) else v for v in (trial.plain if plain else trial.prepared)]
    groups = [KMeans(2, n_init=10, random_state=0).fit_predict(view) for view in (*views, np.hstack(views))]
    return np.array(groups)[..., None]


def _co_train(trial: Trial, labels: np.ndarray, cost: float, growth: float) -> np.ndarray:
    share = (labels == 1).sum() / (labels >= 0).sum()
    if trial.bags is not None:
        # It cannot read bags, so it starts from each positive bag's best image, and takes half to be true.
        first = _scores(trial.prepared[0], (labels != 0).astype(int), cost)
        labels[(labels != 0) & _best_of_bags(trial, first)], share = 1, 0.5
    step = growth * (trial.training & (labels < 0)).sum()
    positives, negatives = (max(round(step * part), 1) for part in (share, 1 - share))
    for _ in range(ROUNDS):
        for scores in _each_view(trial.prepared, labels, cost):
            ranked = np.argsort(scores)
            ranked = ranked[(trial.training & (labels < 0))[ranked]]
            labels[ranked[:negatives]], labels[ranked[-positives:]] = 0, 1
    return _each_view(trial.prepared, labels, cost)


def _each_view(views: Sequence[Matrix], labels: np.ndarray, cost: float) -> np.ndarray:
    return np.array([_scores(view, labels, cost) for view in views])


def _best_of_bags(trial: Trial, scores: np.ndarray) -> np.ndarray:
    best = np.full(trial.bags.max() + 1, -np.inf)
    np.maximum.at(best, trial.bags, scores)
    return scores == best[trial.bags]


def _scores(view: Matrix, labels: np.ndarray, cost: float) -> np.ndarray:
    rows = np.flatnonzero(labels >= 0)
    model = LinearSVC(C=cost, dual=True, tol=0.01, random_state=0).fit(view[rows], labels[rows])
    return view @ model.coef_[0].astype(np.float32) + model.intercept_[0]
