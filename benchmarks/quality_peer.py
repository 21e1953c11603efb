"""cleanlab on a benchmark, with a logistic regression that is tuned on the given tags."""

from pathlib import Path

import numpy as np
import pandas as pd
from cleanlab.filter import find_label_issues
from cleanlab.multiannotator import get_label_quality_multiannotator
from cleanlab.multilabel_classification.filter import find_multilabel_issues_per_class
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from datasets import Benchmark, Scores
from tagfix.encoders.tfidf import tfidf

FOLDS = 5
COSTS = (1, 3, 10, 30, 100)
TUNED_TAGS = 5


def cleanlab_scores(bench: Benchmark, image: np.ndarray) -> Scores:
    """F1 comes from the pairs that cleanlab flags, and the rankings from its classifier's chances."""
    image = image.astype(np.float32)
    content = np.hstack([normalize(image - image.mean(0)), tfidf(bench.text).toarray()])
    if bench.answers is not None or (bench.given.sum(1) == 1).all():
        return _class_scores(bench, content)
    columns = np.flatnonzero(bench.given.sum(0) >= FOLDS)
    with threadpool_limits(1):  # NumPy's and SciPy's BLAS threads fight, and take several times as long.
        cost, with_tags = _tune(content, bench.given, columns)
        by_tag = [_chances(content, bench.given, c, cost, with_tags, FOLDS) for c in columns]
    return _flagged(bench, columns, np.column_stack(by_tag))


def cleanlab_on_scores(bench: Benchmark, file: Path) -> Scores:
    """With a user's own chances in place of the classifier's."""
    chances = pd.read_csv(file, index_col="image").loc[bench.images, bench.tags].to_numpy()
    return _flagged(bench, np.arange(len(bench.tags)), chances)


def _flagged(bench: Benchmark, columns: np.ndarray, chances: np.ndarray) -> Scores:
    given = bench.given[:, columns]
    flagged, doubt = np.zeros((2, *bench.given.shape))
    labels = [np.flatnonzero(row).tolist() for row in given]
    flagged[:, columns] = find_multilabel_issues_per_class(labels, chances, n_jobs=1)
    doubt[:, columns] = np.abs(chances - given)
    return _scores(bench, flagged, doubt)


def _class_scores(bench: Benchmark, content: np.ndarray) -> Scores:
    """With one class for each image, a flagged image takes the predicted class. A crowd gets CROWDLAB."""
    classes = bench.given.argmax(1)
    classifiers = (LogisticRegression(C=cost, max_iter=200) for cost in COSTS)
    with threadpool_limits(1):
        tried = [
            cross_val_predict(each, content, classes, cv=FOLDS, method="predict_proba")
            for each in classifiers
        ]
    chances = min(tried, key=lambda each: log_loss(classes, each))
    if bench.answers is None:
        cleaned = np.where(find_label_issues(classes, chances, n_jobs=1), chances.argmax(1), classes)
    else:
        consensus = get_label_quality_multiannotator(bench.answers, chances, verbose=False)
        cleaned = consensus["label_quality"]["consensus_label"].to_numpy()
    flagged = np.eye(len(bench.tags), dtype=bool)[cleaned] != bench.given
    return _scores(bench, flagged.astype(float), np.abs(chances - bench.given))


def _scores(bench: Benchmark, flagged: np.ndarray, doubt: np.ndarray) -> Scores:
    ranked, cleaned = bench.score(doubt), bench.score(flagged)
    return {name: cleaned[name] for name in ("f1_after", "macro_f1_after")} | {
        name: ranked[name] for name in ("missing_ap", "wrong_ap")
    }


def _tune(content: np.ndarray, given: np.ndarray, columns: np.ndarray) -> tuple[float, bool]:
    """By the held-out log loss on some tags: whether to use the other tags, then the best C downhill."""
    by_count = columns[np.argsort(given[:, columns].sum(0))]
    chosen = by_count[np.linspace(0, len(by_count) - 1, TUNED_TAGS).astype(int)]
    losses: dict[tuple[int, bool], float] = {}

    def loss(place: int, with_tags: bool) -> float:
        if (place, with_tags) not in losses:
            losses[place, with_tags] = sum(
                log_loss(given[:, c], _chances(content, given, c, COSTS[place], with_tags, 3)) for c in chosen
            )
        return losses[place, with_tags]

    place = len(COSTS) // 2
    with_tags = loss(place, True) < loss(place, False)
    for step in (-1, 1):
        while 0 <= place + step < len(COSTS) and loss(place + step, with_tags) < loss(place, with_tags):
            place += step
    return COSTS[place], with_tags


def _chances(
    content: np.ndarray, given: np.ndarray, column: int, cost: float, with_tags: bool, folds: int
) -> np.ndarray:
    if with_tags:
        content = np.hstack([content, normalize(np.delete(given, column, axis=1).astype(np.float32))])
    classifier = LogisticRegression(C=cost, max_iter=200)
    return cross_val_predict(classifier, content, given[:, column], cv=folds, method="predict_proba")[:, 1]
