"""The last pass over the images, which keeps the pairs that may be errors."""

from dataclasses import dataclass

import numpy as np

from tagfix.learn.contract import KEPT_ERROR, Pairs
from tagfix.learn.mitl.classes import one_class
from tagfix.learn.mitl.labels import Block
from tagfix.learn.mitl.noise.fit import Noise
from tagfix.learn.mitl.noise.per_view import ViewProbabilities, has_view
from tagfix.learn.mitl.scores.content import Source, score_blocks
from tagfix.learn.numerics import sigmoid
from tagfix.learn.outcomes import in_mode, join
from tagfix.progress import Progress
from tagfix.workers import Workers


@dataclass(frozen=True)
class Posterior:
    source: Source
    columns: np.ndarray
    noise: Noise
    view_probabilities: ViewProbabilities
    mode: str


def find_pairs(shared: Posterior, workers: Workers, progress: Progress) -> tuple[Pairs, np.ndarray]:
    """The pairs, and the tags' missing rates above their wrong rates."""
    tasks = score_blocks(shared.source.tagging)
    results = progress.track("Finding errors", workers.map(_block_pairs, shared, tasks), len(tasks))
    pairs, sums = zip(*results, strict=True)
    true, right, given = np.sum(sums, axis=0)
    rates = (true - right) / np.maximum(true, 1), (given - right) / np.maximum(given, 1)
    return join(list(pairs)), np.array(rates, np.float32)


def _block_pairs(shared: Posterior, rows: slice) -> tuple[Pairs, np.ndarray]:
    scores, labels, whole = shared.source.score(rows)
    noise, alone, classes = shared.noise, shared.view_probabilities.alone, shared.source.tagging.classes
    evidence = noise.scales.apply(scores)
    logits = {view: np.where(has_view(view, scores, labels), alone[view](evidence), np.nan) for view in alone}
    truth = np.broadcast_to(noise.truth(evidence), labels.given.shape)
    if not whole.all():
        truth = np.where(whole[:, None], truth, shared.view_probabilities.blend(logits))
    presence = noise.presence(truth, evidence, labels)
    if classes.any():
        of_classes = Block(*(part[:, classes] for part in labels))
        keep_rate, false_rate = (
            np.broadcast_to(part, truth.shape)[:, classes]
            for part in (noise.keep_rate(evidence), noise.false_rate)
        )
        presence[:, classes] = one_class(
            truth[:, classes],
            keep_rate,
            false_rate,
            float(noise.clarity[classes].mean()),
            of_classes,
            shared.source.tagging,
        )
    sums = np.array([presence, presence * labels.given, labels.given]).sum(axis=1, dtype=float)
    presence = np.where(labels.answers == 0, in_mode(presence, labels.given, shared.mode), presence)
    at = np.nonzero(np.abs(presence - labels.given) >= KEPT_ERROR)
    view_probabilities = np.empty((len(at[0]), len(alone)), np.float32)
    for place, logit in enumerate(logits.values()):
        view_probabilities[:, place] = sigmoid(logit[at])
    places = (rows.start + at[0]).astype(np.int32), shared.columns[at[1]].astype(np.int32)
    return Pairs(*places, presence[at].astype(np.float32), view_probabilities), sums
