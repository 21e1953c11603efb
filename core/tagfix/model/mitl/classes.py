"""The chances where each image has one tag at most, as in class folders.

An image's class is c with the chance softmax(weights · scores)[c], and it is then filed under g with the
chance T[c, g]. Expectation-maximisation fits the weights and the confusion matrix T in turn.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from tagfix.model.mitl.labels import Block
from tagfix.model.mitl.noise.chances import Noise
from tagfix.model.mitl.noise.likelihood import VERDICT_LOGIT
from tagfix.model.mitl.scores.content import Source, score_blocks
from tagfix.model.mitl.scores.kinds import Evidence, ScoreId
from tagfix.progress import Progress

FITTED_PAIRS = 300_000
STEPS = 15
USUAL_IMAGES = 5.0
"""In each row of T, the collection's usual confusion counts as much as this many images."""
PENALTY = 0.1
SHARPENING = 1.2
"""The scores were learned from the confused labels, so they explain part of the confusion as their own doubt.
Of the fits that are about equally good, this power prefers the one with clear classes."""


@dataclass(frozen=True)
class Confusion:
    places: np.ndarray
    """Which of the tags are the classes."""
    score_ids: tuple[ScoreId, ...]
    weights: np.ndarray
    log_matrix: np.ndarray
    """log T, transposed."""

    def presence(
        self,
        evidence: Evidence,
        truth: np.ndarray,
        twins_say: np.ndarray,
        presence: np.ndarray,
        labels: Block,
        whole: np.ndarray,
    ) -> np.ndarray:
        """`presence` as it is for tags that are independent, with the classes' chances replaced."""
        given, own = labels.given[:, self.places], presence[:, self.places]
        logits = np.tensordot(self.weights, _inputs(evidence, truth, self.score_ids)[:, :, self.places], 1)
        logits = np.where(whole[:, None], logits, truth[:, self.places]) + twins_say[:, self.places]
        chances = softmax(logits + given @ self.log_matrix, axis=1)
        # An image may be in no class, or in one with too few examples to be learned.
        unclassed = np.minimum(own.sum(axis=1, keepdims=True), 1) * (labels.others[:, :1] == 0)
        result = presence.copy()
        result[:, self.places] = chances * np.where(given.any(axis=1, keepdims=True), 1, unclassed)
        return result

    def one_each(self, presence: np.ndarray, labels: Block) -> np.ndarray:
        """The chances of the classes without a verdict share what the verdicts leave."""
        chances, answers = presence[:, self.places], labels.answers[:, self.places]
        open_chances, result = chances * (answers == 0), presence.copy()
        total = open_chances.sum(axis=1, keepdims=True)
        # With its class rejected, the image is most likely of another.
        total = np.where(labels.given[:, self.places].any(axis=1, keepdims=True), total + 1e-4, total.clip(1))
        left = ~(answers > 0).any(axis=1, keepdims=True)
        result[:, self.places] = np.where(answers == 0, left * open_chances / total, chances)
        return result


def fit_confusion(source: Source, noise: Noise, progress: Progress) -> Confusion:
    tagging, tasks = source.tagging, score_blocks(source.tagging)
    places, classes = np.flatnonzero(tagging.classes), int(tagging.classes.sum())
    every = 1 + len(tagging.counts) * classes // FITTED_PAIRS
    parts = []
    for rows in progress.track("Comparing the classes", tasks, len(tasks)):
        scores, labels, whole = source.score(rows)
        evidence = noise.scales.apply(scores)
        score_ids = tuple(each for each in evidence if each.use.speaks_for_view)
        used = whole & (labels.given[:, places].sum(axis=1) == 1)
        at = np.ix_(np.flatnonzero(used)[::every], places)
        inputs = _inputs(evidence, np.broadcast_to(noise.truth(evidence), labels.given.shape), score_ids)
        parts.append(
            (inputs[:, at[0], at[1]], labels.given[at], labels.answers[at], tagging.shares[rows][at[0]])
        )
    inputs, given, answers, shares = (np.concatenate(part, axis=-2) for part in zip(*parts, strict=True))
    weights, matrix = _fit(inputs, given, VERDICT_LOGIT * answers, shares)
    return Confusion(places, score_ids, weights.astype(np.float32), np.log(matrix.T, dtype=np.float32))


def _inputs(evidence: Evidence, truth: np.ndarray, score_ids: tuple[ScoreId, ...]) -> np.ndarray:
    return np.array([truth, *(evidence[each] for each in score_ids)], np.float32)


def _fit(
    inputs: np.ndarray, given: np.ndarray, known: np.ndarray, shares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`inputs` is scores × images × classes."""
    weights, classes = np.eye(len(inputs))[0], given.shape[1]
    start = weights.copy()
    matrix = _confusion(0.7 * given + 0.3 / classes, given, shares)
    for _ in range(STEPS):
        chances = softmax(np.tensordot(weights, inputs, 1), axis=1)
        true = softmax(SHARPENING * np.log(chances + 1e-12) + given @ np.log(matrix.T) + known, axis=1)
        matrix = _confusion(true, given, shares)
        centred = inputs - (inputs * chances).sum(axis=2, keepdims=True)
        flat = centred.reshape(len(inputs), -1)
        slope = flat @ (shares * true).ravel() - PENALTY * (weights - start)
        curvature = (flat * (shares * chances).ravel()) @ flat.T + PENALTY * np.eye(len(inputs))
        step = np.linalg.solve(curvature, slope)
        weights = weights + step / max(1, np.abs(step).max())
    return weights, matrix


def _confusion(true: np.ndarray, given: np.ndarray, shares: np.ndarray) -> np.ndarray:
    counts, classes = (true * shares).T @ given, given.shape[1]
    kept = (np.trace(counts) + 1) / (counts.sum() + 1.1)
    usual = np.where(np.eye(classes), kept, (1 - kept) / max(classes - 1, 1))
    counts = counts + USUAL_IMAGES * usual
    return counts / counts.sum(axis=1, keepdims=True)
