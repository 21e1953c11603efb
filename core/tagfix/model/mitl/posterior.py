"""The last pass over the images, which keeps the pairs that may be errors."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from tagfix.model.contract import KEPT_ERROR, Pairs
from tagfix.model.gaussian_process import MOST_ANSWERS
from tagfix.model.mitl.classes import Confusion
from tagfix.model.mitl.corrections import Answered, Correction, fallback_chance
from tagfix.model.mitl.labels import Block
from tagfix.model.mitl.noise.chances import Noise
from tagfix.model.mitl.noise.per_view import ViewProbabilities, has_view
from tagfix.model.mitl.scores.content import Source, score_blocks
from tagfix.model.mitl.scores.kinds import TAGS, VOTE
from tagfix.model.mitl.taught import Lessons
from tagfix.model.mitl.twin_tags import with_twins
from tagfix.model.numerics import logit, sigmoid
from tagfix.model.outcomes import in_mode, join
from tagfix.model.questions import probe_chances
from tagfix.model.similarity import Similarity
from tagfix.progress import Progress
from tagfix.workers import Workers

DOUBTED_EXAMPLES = 4
"""Averaging over what n examples leave unknown of a tag scales a logit by about √(n / (n + this))."""
UNSEEN_BY_CONTENT = 0.1
HEARSAY_CEILING = 0.8
"""An addition that the content puts under the first chance stays under the second. Otherwise a parent whose
images often have one child, as `france` has `paris`, brings that child to all of them."""


class TagSums(NamedTuple):
    """Each has a value for each tag."""

    true: np.ndarray
    right: np.ndarray
    """The given tags that are true."""
    missing: np.ndarray
    wrong: np.ndarray
    """This and `missing` count only the pairs without a verdict."""


class Chances(NamedTuple):
    """For a block, before any verdict."""

    presence: np.ndarray
    truth: np.ndarray
    view_logits: dict[str, np.ndarray]
    labels: Block


@dataclass(frozen=True)
class Posterior:
    source: Source
    columns: np.ndarray
    noise: Noise
    view_probabilities: ViewProbabilities
    confusion: Confusion | None
    similarity: Similarity | None
    """Needed only with verdicts."""
    mode: str
    seed: tuple[int, int]
    lessons: Lessons | None
    corrections: dict[int, Correction] = field(default_factory=dict)

    def chances(self, rows: slice) -> Chances:
        (scores, labels, whole), noise, tagging = self.source.score(rows), self.noise, self.source.tagging
        evidence, alone = noise.scales.apply(scores), self.view_probabilities.alone
        logits = {v: np.where(has_view(v, scores, labels), alone[v](evidence), np.nan) for v in alone}
        truth = np.broadcast_to(noise.truth(evidence), labels.given.shape)
        if not whole.all():
            truth = np.where(whole[:, None], truth, self.view_probabilities.blend(logits))
        twinned = with_twins(
            truth, noise.keep_rate(evidence), noise.false_rate(evidence), labels, tagging, rows
        )
        presence = _modest(noise.presence(twinned, evidence, labels), labels.given, tagging.examples)
        if self.confusion is not None:
            presence = self.confusion.presence(evidence, truth, twinned - truth, presence, labels, whole)
        elif TAGS in logits and (content := [logits[v] for v in logits if v not in (TAGS, VOTE.view)]):
            hearsay = (sigmoid(np.fmax.reduce(content)) < UNSEEN_BY_CONTENT) & (twinned <= truth)
            capped = np.minimum(presence, 0.5 + (presence - 0.5) * (2 * HEARSAY_CEILING - 1))
            presence = np.where(hearsay & ~labels.given, capped, presence)
        return Chances(presence, sigmoid(truth), logits, labels)


def _modest(presence: np.ndarray, given: np.ndarray, examples: np.ndarray) -> np.ndarray:
    """The fewer examples a tag has, the less sure are its suggested changes."""
    at = np.nonzero((presence > 0.5) != given)
    known = np.maximum(examples[at[1]], 1)
    presence[at] = sigmoid(logit(presence[at]) * np.sqrt(known / (known + DOUBTED_EXAMPLES)))
    return presence


def answered_pairs(
    shared: Posterior, priorities: np.ndarray, workers: Workers, progress: Progress
) -> dict[int, Answered]:
    """The seen verdicts, by the place of their tag. Those past the limit reach the classifiers anyway."""
    tagging = shared.source.tagging
    counts = tagging.answers.indptr
    tasks = [rows for rows in score_blocks(tagging) if counts[rows.stop] > counts[rows.start]]
    if not tasks:
        return {}
    results = progress.track("Reading the verdicts", workers.map(_block_answers, shared, tasks), len(tasks))
    slots, *parts = map(np.concatenate, zip(*results, strict=True))
    order = np.lexsort([priorities[parts[0]], slots])
    return {
        int(slots[places[0]]): Answered._make(part[places[:MOST_ANSWERS]] for part in parts)
        for places in np.split(order, 1 + np.flatnonzero(np.diff(slots[order])))
    }


def find_pairs(
    shared: Posterior, corrections: dict[int, Correction], workers: Workers, progress: Progress
) -> tuple[Pairs, TagSums]:
    tasks, shared = score_blocks(shared.source.tagging), replace(shared, corrections=corrections)
    results = progress.track("Finding errors", workers.map(_block_pairs, shared, tasks), len(tasks))
    pairs, sums = zip(*results, strict=True)
    return join(list(pairs)), TagSums(*np.sum(sums, axis=0))


def _block_answers(shared: Posterior, rows: slice) -> tuple[np.ndarray, ...]:
    presence, truth, _, labels = shared.chances(rows)
    at = np.nonzero(labels.answers)
    fallback = fallback_chance(labels.given[at], truth[at], shared.source.tagging.rates[at[1]])
    return at[1], rows.start + at[0], labels.answers[at] > 0, presence[at], fallback


def _block_pairs(shared: Posterior, rows: slice) -> tuple[Pairs, np.ndarray]:
    (presence, truth, logits, labels), tagging = shared.chances(rows), shared.source.tagging
    given = labels.given
    for slot, correction in shared.corrections.items():
        assert shared.similarity is not None
        fallback = fallback_chance(given[:, slot], truth[:, slot], tagging.rates[slot])
        presence[:, slot] = correction.apply(
            shared.similarity.between(rows, correction.rows), presence[:, slot], fallback
        )
    if shared.lessons is not None:
        shared.lessons.apply(presence, given, rows)
    presence = np.where(labels.answers == 0, presence, labels.targets)
    if shared.confusion is not None:
        presence = shared.confusion.one_each(presence, labels)
    pins = labels.answers + tagging.unseen[rows].toarray()
    right, is_open = presence * given, pins == 0
    parts = presence, right, (presence - right) * is_open, (given - right) * is_open
    sums = np.array([part.sum(axis=0, dtype=float) for part in parts])

    allowed = in_mode(np.full(given.shape, 0.5), given, shared.mode) != given
    presence = np.where(is_open, np.where(allowed, presence, given), pins > 0)
    draws = np.random.default_rng([*shared.seed, rows.start]).random(given.shape, np.float32)
    probes = (
        is_open
        & allowed
        & (draws < probe_chances(given, truth, tagging.given_examples / len(tagging.counts)))
    )
    at = np.nonzero((np.abs(presence - given) >= KEPT_ERROR) | probes)
    view_probabilities = np.empty((len(at[0]), len(logits)), np.float32)
    for place, values in enumerate(logits.values()):
        view_probabilities[:, place] = sigmoid(values[at])
    places = (rows.start + at[0]).astype(np.int32), shared.columns[at[1]].astype(np.int32)
    return Pairs(*places, presence[at].astype(np.float32), view_probabilities), sums
