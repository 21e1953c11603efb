"""The chances where each image has one tag at most, as in class folders.

An image's class is c, or none of them, with the chance softmax(weights · scores)[c]. Each annotator then
files it under g with the chance T[c, g]. Expectation-maximisation fits the weights and the confusion
matrices T in turn. A person's matrix shrinks towards the pooled one, made as sharp as that person is.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import softmax

from tagfix.keys import find, pair_keys, pick
from tagfix.model.batch import Batch
from tagfix.model.evidence.base import Task
from tagfix.model.features.regions import Rows
from tagfix.model.numerics import logit
from tagfix.model.sources.annotators import Crowd

FITTED_PAIRS = 400_000
STEPS = 15
USUAL_KEEP = 0.8
USUAL_IMAGES = 5.0
"""A row of a confusion matrix shrinks towards the level above it as if that had so many images behind it."""
NO_CLASS = 0.15
BIAS_DOUBT, NO_CLASS_DOUBT = 0.1, 0.2
SHARPNESS, SURENESS = (1.0, 1.3), (0.5, 1.0)
CLUSTERED = 0.4, 0.6
"""The scores were learned from the confused labels, so they explain part of the confusion as their own doubt.
Where neighbouring images share their class, the true classes are taken to be sharper than that. These are
the agreements, beyond chance, at which that begins and is complete. Weak features get none of it."""


@dataclass(frozen=True)
class Confusion:
    """The arrays over true classes have one more place, for no class."""

    pooled: np.ndarray
    """(true classes, filed classes)"""
    skills: np.ndarray
    """(annotators,): the factor on each one's odds of filing rightly."""
    cells: np.ndarray
    """The sorted keys of the annotators and the classes that they filed under."""
    cell_counts: np.ndarray
    """(cells, true classes)"""
    annotator_counts: np.ndarray
    """(annotators, true classes)"""

    @classmethod
    def fit(cls, people: np.ndarray, filed: np.ndarray, truth: np.ndarray, annotators: int) -> Self:
        """Each argument has a row for each answer. `truth` holds the weighted chances of the true classes."""
        classes = truth.shape[1] - 1
        counts = _sums(filed, classes, truth).T
        keep = (np.trace(counts[:classes]) + 2 * USUAL_KEEP) / (counts[:classes].sum() + 2)
        usual = np.where(np.eye(classes), keep, (1 - keep) / (classes - 1))
        filing_rates = (counts.sum(axis=0) + 1) / (counts.sum() + classes)
        pooled = counts + USUAL_IMAGES * np.vstack([usual, filing_rates])
        right = np.bincount(people, truth[np.arange(len(filed)), filed], annotators)
        by_person = _sums(people, annotators, truth)
        accuracies = (right + USUAL_IMAGES * keep) / (by_person[:, :classes].sum(axis=1) + USUAL_IMAGES)
        cells, places = np.unique(pair_keys(filed, people), return_inverse=True)
        skills = np.exp(logit(accuracies) - logit(keep))
        return cls(
            pooled / pooled.sum(axis=1, keepdims=True),
            skills,
            cells,
            _sums(places, len(cells), truth),
            by_person,
        )

    def log_chances(self, people: np.ndarray, filed: np.ndarray, own: np.ndarray | float = 0) -> np.ndarray:
        """(answers, true classes): log T. `own` is what each answer itself brought to the counts."""
        usual, skills = self.pooled[:, filed].T, self.skills[people, None]
        if len(self.skills) == 1:
            return np.log(usual)
        diagonal = np.append(np.diag(self.pooled), 0)
        usual = (
            usual
            * np.where(np.arange(len(diagonal)) == filed[:, None], skills, 1)
            / (1 + diagonal * (skills - 1))
        )
        hits = pick(self.cell_counts, find(self.cells, pair_keys(filed, people)), 0) - own
        trials = self.annotator_counts[people] - own
        return np.log((hits.clip(0) + USUAL_IMAGES * usual) / (trials.clip(0) + USUAL_IMAGES))


@dataclass(frozen=True)
class _Answers:
    """Those on some images that name exactly one class."""

    images: np.ndarray
    people: np.ndarray
    filed: np.ndarray
    summing: sparse.csr_array
    """(images, answers), with the discount for people who are misled alike."""

    @classmethod
    def on(cls, crowd: Crowd, tags: sparse.csr_array, rows: Rows) -> Self:
        of_images = crowd.of_images[rows].tocoo()
        single = np.diff(tags.indptr)[of_images.col] == 1
        images, annotations = of_images.row[single], of_images.col[single]
        entries = crowd.discounts[rows][images], (images, np.arange(len(images)))
        summing = sparse.csr_array(entries, (of_images.shape[0], len(images)))
        return cls(images, crowd.annotators[annotations], tags.indices[tags.indptr[annotations]], summing)


@dataclass(frozen=True)
class Classes:
    weights: np.ndarray
    """(scores,)"""
    biases: np.ndarray
    """(true classes,)"""
    confusion: Confusion
    crowd: Crowd
    filed: sparse.csr_array
    """(annotations, classes)"""
    fitted_rows: np.ndarray
    fitted_truth: np.ndarray
    """(fitted rows, true classes): what each answer on such an image brought to the counts."""
    sureness: float
    """The factor on the log-odds of a suggested change."""

    @classmethod
    def fit(cls, task: Task, batch: Batch) -> Self:
        training, classes = task.training, len(task.columns)
        crowd, usable = training.crowd, batch.has_primary_view & (training.crowd.counts > 0)
        reviewed = np.diff(batch.answered.indptr) > 0
        rows = np.flatnonzero(
            usable & (reviewed | (batch.priorities < FITTED_PAIRS / classes / max(usable.sum(), 1)))
        )
        block, filed, shares = batch.block(rows), crowd.tags[:, task.columns], batch.shares[rows, None]
        answers, values = _Answers.on(crowd, filed, rows), _with_no_class(np.nan_to_num(block.scores))
        scores, verdicts = batch.evidence.scores, _with_no_class(block.reviewers)
        assumed = np.array([*(each.weight for each in scores), *np.log(task.rates), np.log(NO_CLASS)])
        precisions = (
            np.array([*(each.doubt for each in scores), *[BIAS_DOUBT] * classes, NO_CLASS_DOUBT]) ** -2.0
        )
        agreement = training.agreement
        sharpness = np.interp(agreement, CLUSTERED, SHARPNESS)
        truth = _with_no_class(USUAL_KEEP * block.targets + (1 - USUAL_KEEP) / classes)
        parameters = assumed.copy()
        for step in range(STEPS):
            task.progress.step("Comparing the classes", step, STEPS)
            counted = (shares * truth)[answers.images]
            confusion = Confusion.fit(answers.people, answers.filed, counted, crowd.annotators.max() + 1)
            fitted_truth = shares * truth
            said = answers.summing @ confusion.log_chances(answers.people, answers.filed, counted) + verdicts
            logits = np.tensordot(parameters[: len(scores)], values, 1) + parameters[len(scores) :]
            truth = softmax(sharpness * logits + said, axis=1)
            gradient, curvature = _softmax_slopes(values, softmax(logits, axis=1), truth, shares)
            change = np.linalg.solve(
                curvature + np.diag(precisions), gradient - precisions * (parameters - assumed)
            )
            parameters += change / max(1, np.abs(change).max())
        weights, biases = np.split(parameters.astype(np.float32), [len(scores)])
        return cls(
            weights,
            biases,
            confusion,
            crowd,
            filed,
            rows,
            fitted_truth,
            float(np.interp(agreement, CLUSTERED, SURENESS)),
        )

    def content_logits(self, values: np.ndarray) -> np.ndarray:
        """(rows, true classes) from the scores (scores, rows, classes)."""
        return _with_no_class(np.tensordot(self.weights, values, 1)) + self.biases

    def chances(self, logits: np.ndarray, rows: Rows | None = None) -> np.ndarray:
        """(rows, classes), with what the annotators said if the images are these `rows` of the collection."""
        if rows is not None:
            answers = _Answers.on(self.crowd, self.filed, rows)
            images = np.arange(len(self.crowd.counts))[rows][answers.images]
            own = pick(self.fitted_truth, find(self.fitted_rows, images), 0)
            logits = logits + answers.summing @ self.confusion.log_chances(answers.people, answers.filed, own)
        return softmax(logits, axis=1)[:, :-1].astype(np.float32)


def _with_no_class(values: np.ndarray) -> np.ndarray:
    return np.concatenate([values, np.zeros_like(values[..., :1])], axis=-1)


def _sums(groups: np.ndarray, count: int, rows: np.ndarray) -> np.ndarray:
    return (
        sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))), (count, len(groups)))
        @ rows
    )


def _softmax_slopes(
    values: np.ndarray, chances: np.ndarray, truth: np.ndarray, shares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The gradient and the curvature of a softmax regression, by the scores' weights and then the biases."""
    centred = values - (values * chances).sum(axis=2, keepdims=True)
    weighted, flat = shares * chances, centred.reshape(len(values), chances.size)
    gradient = np.append(flat @ (shares * truth).ravel(), (shares * truth - weighted).sum(axis=0))
    across = (centred * weighted).sum(axis=1)
    of_biases = np.diag(weighted.sum(axis=0)) - weighted.T @ chances
    return gradient, np.block([[(flat * weighted.ravel()) @ flat.T, across], [across.T, of_biases]])
