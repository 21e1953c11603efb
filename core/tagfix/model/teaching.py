"""Learns a tag that the taggers never considered, from its name and a few answers.

Its absence from an image says nothing, so there is no noise to model. It is a Bayesian linear classifier
with a probit link, whose prior mean follows the name. Few answers leave it unsure, and the chances modest.
"""

from dataclasses import dataclass

import numpy as np

from tagfix.model.contract import NameEvidence
from tagfix.model.gaussian_process import MOST_ANSWERS, Process, fit_process

FEW_GIVEN = 15
"""A tag that was given to so many images is learned from its given tags, like any other."""
NAMELESS_MEAN = -13.0
"""The prior mean without a name. It is low, since the examples were picked and say nothing of the rate."""
NAME_WEIGHT = 4.5
CONSTANT_SPREAD, NAME_SPREAD, LOOKS_SPREAD = 3.0, 1.0, 5.0
"""The prior standard deviations of the weights."""
EVEN_SCORE, EVEN_MARGIN = 1.43, 0.05
"""Before any answer, an image has an even chance if it lies so many standard deviations above the others,
and its cosine beats a typical name's by so much. The first alone would find any name in 8% of the images."""
TAIL = 1.5
"""Lowers the chances under one half. The process doubts every image that is unlike the answered ones, and
over a collection those doubts would add up to several times the tag's real count."""
SAMPLE = 4096


def is_taught(given: np.ndarray, confirmed: np.ndarray, answers: np.ndarray, asked: np.ndarray) -> np.ndarray:
    """For each tag, from its numbers of given examples, of those that verdicts brought, and of verdicts.

    `asked` marks the tags that the user chose to teach.
    """
    return (given < FEW_GIVEN) & (answers + given <= MOST_ANSWERS) & (asked | (confirmed >= given))


@dataclass(frozen=True)
class Name:
    """Scores how well images fit a name."""

    direction: np.ndarray
    mean: float
    spread: float

    @classmethod
    def all_of(cls, names: NameEvidence, columns: np.ndarray) -> list["Name"]:
        directions = names.tags[columns] - (0 if names.typical is None else names.typical)
        sample = np.asarray(names.images[:: 1 + len(names.images) // SAMPLE], np.float32)
        margins = (sample[sample.any(axis=1)] if sample.any() else sample) @ directions.T
        return list(map(cls, directions, margins.mean(axis=0), margins.std(axis=0) + 1e-6))

    def scores(self, images: np.ndarray) -> np.ndarray:
        """An image must stand out among the others, and fit this name better than any name."""
        margins = np.asarray(images, np.float32) @ self.direction
        return (margins - max(self.mean, EVEN_MARGIN - EVEN_SCORE * self.spread)) / self.spread


@dataclass(frozen=True)
class Lesson:
    """What the answers taught, as a process over the weights of `_features`."""

    process: Process
    trust: float
    """In the name: 1, or 0 once the answers show that it means nothing."""

    @classmethod
    def of(cls, points: np.ndarray, name_scores: np.ndarray | None, answers: np.ndarray) -> "Lesson":
        """The arguments have a row for each answer. `points` are those of `Similarity`."""

        def fit(trust: float) -> "Lesson":
            features, mean = _features(points, name_scores, trust)
            process = fit_process(features @ features.T, mean, answers)
            root = np.asarray(np.linalg.qr(process.root @ features, "r")) if len(answers) else features
            return cls(Process(process.weights @ features, root, process.held_out), trust)

        def support(lesson: Lesson) -> float:
            chances = np.where(answers, lesson.process.held_out, 1 - lesson.process.held_out)
            return float(np.log(chances.clip(1e-4)).sum())

        return fit(0) if name_scores is None else max(fit(1), fit(0), key=support)

    def chances(self, points: np.ndarray, name_scores: np.ndarray | None) -> np.ndarray:
        features, mean = _features(points, name_scores, self.trust)
        chances = self.process.chances(features, mean, np.einsum("ij,ij->i", features, features))
        return np.minimum(chances, (2 * chances) ** TAIL / 2)


def _features(points: np.ndarray, name_scores: np.ndarray | None, trust: float) -> tuple[np.ndarray, ...]:
    """Their products are the prior covariances. Also the prior mean."""
    named = np.zeros(len(points), np.float32) if name_scores is None else np.float32(trust) * name_scores
    features = np.empty((len(points), 2 + points.shape[1]), np.float32)
    features[:, 0], features[:, 1] = CONSTANT_SPREAD, NAME_SPREAD * named
    np.multiply(points, LOOKS_SPREAD, out=features[:, 2:])
    return features, NAME_WEIGHT * (named - EVEN_SCORE) if trust else named + NAMELESS_MEAN
