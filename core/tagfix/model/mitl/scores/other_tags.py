"""What an image's other tags say, once they have been cleaned by the image's content alone.

Cleaned with each other's help, they would carry a tag's own state back into its evidence.
"""

from dataclasses import dataclass

import numpy as np

from tagfix.model.mitl.labels import Tagging
from tagfix.model.mitl.noise.chances import Noise
from tagfix.model.mitl.scores.content import KEPT_PAIRS, Scored, Source, score_blocks
from tagfix.model.mitl.scores.kinds import OTHER_TAGS, TAGS, ScoreId
from tagfix.model.mitl.scores.ridge import FREE_CONSTANT, held_out
from tagfix.model.numerics import logit, sigmoid
from tagfix.progress import Progress
from tagfix.workers import Workers

PENALTY = 10.0
REGRESSIONS = (OTHER_TAGS, ScoreId(TAGS, "surprise"))
"""A tag is regressed on the others' chances P, and its P − s on theirs: what the content did not foresee."""


@dataclass(frozen=True)
class FrequentTags:
    """The commonest tags of all the images."""

    columns: np.ndarray
    features: np.ndarray
    """Regressions × images × (1 + columns), with a constant first."""
    inverses: np.ndarray
    given_share: float
    """The given tags for each one that the content expects."""


@dataclass(frozen=True)
class OtherTags:
    """A source of the content's scores, with those of the other tags added."""

    content: Source
    scaled: Source
    """The content's scores as `noise` takes them."""
    noise: Noise
    frequent: FrequentTags
    own: np.ndarray
    """Each tag's place among the frequent tags' features; 0, the constant's, for any other tag."""
    planes: np.ndarray

    @property
    def tagging(self) -> Tagging:
        return self.content.tagging

    def score(self, rows: slice) -> Scored:
        scored, own, weights = self.content.score(rows), self.own, self.tagging.group_weights[rows, None]
        labels, scores, means = scored.labels, dict(scored.scores), self.tagging.group_targets[rows].toarray()
        scaled = scored if self.scaled is self.content else self.scaled.score(rows)
        targets = means, _clean(scaled, self.noise, self.tagging)[1] + means - labels.targets
        features = np.asarray(self.frequent.features[:, rows], np.float32)
        for place, score_id in enumerate(REGRESSIONS):
            inverse = self.frequent.inverses[place].astype(np.float32)
            reach = features[place] @ inverse
            leverage = np.einsum("ij,ij->i", reach, features[place])[:, None]
            leverage = leverage - (own > 0) * reach[:, own] ** 2 / inverse[own, own]
            scores[score_id] = held_out(
                features[place] @ self.planes[place], targets[place], leverage * weights
            )
        foreseen = features[0] - features[1]
        expected = foreseen.sum(axis=1, keepdims=True) - foreseen[:, own]
        surplus = (labels.others - self.frequent.given_share * expected) * labels.attention
        # More tags than expected may mean a diligent tagger, or no room for another. Each has its own sign.
        counts = {"expected": expected, "count": surplus, "room": -surplus}
        return scored._replace(scores=scores | {ScoreId(TAGS, kind): counts[kind] for kind in counts})


def fit_other_tags(
    content: Source,
    scaled: Source,
    noise: Noise,
    columns: np.ndarray,
    frequent: FrequentTags | np.ndarray,
    workers: Workers,
    progress: Progress,
) -> OtherTags:
    """`frequent` is that of an earlier pass over all the tags, or the columns to make it from."""
    stage, tasks = "Comparing the tags", score_blocks(content.tagging)
    if isinstance(frequent, FrequentTags):
        parts = workers.map(_moments, (scaled, noise, frequent), tasks)
        moments = sum(progress.track(stage, parts, len(tasks)), np.zeros(()))
    else:
        frequent, moments = _gather(scaled, noise, columns, frequent, workers, progress)
    own = np.where(np.isin(columns, frequent.columns), 1 + np.searchsorted(frequent.columns, columns), 0)
    inverses = frequent.inverses
    planes = inverses @ moments
    # This gives the regression that each tag would have had without its own column.
    shares = (own > 0) * planes[:, own, np.arange(len(own))] / inverses[:, own, own]
    planes -= inverses[:, :, own] * shares[:, None]
    return OtherTags(content, scaled, noise, frequent, own, planes.astype(np.float32))


def _gather(
    content: Source,
    noise: Noise,
    columns: np.ndarray,
    members: np.ndarray,
    workers: Workers,
    progress: Progress,
) -> tuple[FrequentTags, np.ndarray]:
    counts, tasks = content.tagging.counts, score_blocks(content.tagging)
    precision = np.float32 if len(counts) * len(members) <= KEPT_PAIRS else np.float16
    features = np.empty((len(REGRESSIONS), len(counts), 1 + len(members)), precision)
    results = workers.map(_gather_block, (content, noise, np.searchsorted(columns, members)), tasks)
    grams = moments = np.zeros(())
    tracked = progress.track("Comparing the tags", results, len(tasks))
    for rows, (block, gram, part) in zip(tasks, tracked, strict=True):
        features[:, rows], grams, moments = block, grams + gram, moments + part
    penalty = PENALTY * np.diag(np.append(FREE_CONSTANT, np.ones(len(members))))
    given_share = counts.sum() / max((grams[0] - grams[1])[0, 1:].sum(), 1)
    return FrequentTags(members, features, np.linalg.inv(grams + penalty), float(given_share)), moments


def _clean(scored: Scored, noise: Noise, tagging: Tagging) -> tuple[np.ndarray, np.ndarray]:
    evidence = noise.scales.apply(scored.scores)
    truth = np.where(scored.whole[:, None], noise.truth(evidence), logit(tagging.rates))
    labels = scored.labels
    presence = np.where(labels.answers == 0, noise.presence(truth, evidence, labels), labels.targets)
    return presence, presence - sigmoid(truth)


def _products(features: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return (features.transpose(0, 2, 1) @ (targets * weights[:, None])).astype(float)


def _gather_block(shared: tuple[Source, Noise, np.ndarray], rows: slice) -> tuple[np.ndarray, ...]:
    content, noise, slots = shared
    scored, weights = content.score(rows), content.tagging.weights[rows]
    presence, surprise = _clean(scored, noise, content.tagging)
    features = np.ones((len(REGRESSIONS), len(weights), 1 + len(slots)), np.float32)
    features[:, :, 1:] = np.array([presence[:, slots], surprise[:, slots]], np.float16)
    targets = np.array([scored.labels.targets, surprise])
    return features, _products(features, features, weights), _products(features, targets, weights)


def _moments(shared: tuple[Source, Noise, FrequentTags], rows: slice) -> np.ndarray:
    content, noise, frequent = shared
    scored = content.score(rows)
    targets = np.array([scored.labels.targets, _clean(scored, noise, content.tagging)[1]])
    return _products(
        np.asarray(frequent.features[:, rows], np.float32), targets, content.tagging.weights[rows]
    )
