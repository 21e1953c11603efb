"""What one iteration learns from: the sources' words, and the weights that the evidence is fitted to."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from tagfix.model import assumptions
from tagfix.model.assumptions import Belief
from tagfix.model.contract import Labels, Pairs, Verdicts
from tagfix.model.features.prepared import Prepared
from tagfix.model.features.twins import Twins
from tagfix.model.numerics import logit, sigmoid
from tagfix.model.sources import reviewers
from tagfix.model.sources.annotators import Crowd
from tagfix.model.sources.tagger import Tagger
from tagfix.settings import Settings

COMPARED_IMAGES = 5000
GIVEN_LOGIT = 1.0
"""Beside a reviewer's answer, the given state counts so much in training."""


@dataclass(frozen=True, eq=False)
class Training:
    """The matrices are (images, tags)."""

    labels: Labels
    prepared: Prepared
    settings: Settings
    tagger: Tagger
    answered: sparse.csc_array
    """The log-likelihood ratio of the reviewers' answers on each pair that has some."""
    earlier: Pairs | None
    """The last iteration's."""
    classes: Belief
    twinned: Belief
    generation: int
    """Relearning single tags keeps it, and with it what was derived from all the tags together."""

    @classmethod
    def of(
        cls,
        labels: Labels,
        prepared: Prepared,
        settings: Settings,
        earlier: Pairs | None,
        slips: dict[str, float],
        generation: int,
    ) -> Self:
        given = sparse.csr_array(labels.given, dtype=np.float32, copy=True)
        given.eliminate_zeros()
        votes = seen_votes(labels.verdicts, given.shape)
        return cls(
            labels,
            prepared,
            settings,
            Tagger.of(given, votes, settings.assume, labels.annotations is not None),
            reviewers.log_ratios(labels.answers, slips, given.shape),
            earlier,
            assumptions.of_classes(given, votes, settings.assume),
            assumptions.of_twins(prepared.twins, votes, settings.assume),
            generation,
        )

    @property
    def given(self) -> sparse.csr_array:
        return self.tagger.given

    @cached_property
    def crowd(self) -> Crowd:
        """A single tagger is a crowd of one."""
        annotations = self.labels.annotations
        return Crowd.of(annotations, self.given, self.agreement if annotations else 0)

    @cached_property
    def presence(self) -> sparse.csr_array:
        """The last iteration's chances P, before each pair's own verdict. At first, the votes' shares."""
        if (earlier := self.earlier) is None:
            return self.crowd.vote_shares
        return replaced(self.given, earlier.rows, earlier.columns, earlier.presence)

    @cached_property
    def agreement(self) -> float:
        """How far a tagged image's neighbours have its tags, from 0 by chance to 1."""
        if (neighbours := self.prepared.neighbours) is None:
            return 0
        tagged, ids = self.tagger.counts > 0, self.twins.ids
        rows = np.flatnonzero(tagged)[:: 1 + tagged.sum() // COMPARED_IMAGES]
        others = neighbours.rows[rows]
        at = np.nonzero(
            np.isfinite(neighbours.cosines[rows]) & tagged[others] & (ids[others] != ids[rows, None])
        )
        shared = self.given[rows[at[0]]].multiply(self.given[others[at]]).sum() / max(len(at[0]), 1)
        rates = self.given.sum(axis=0) / max(tagged.sum(), 1)
        return float((shared - rates @ rates) / max(rates.sum() - rates @ rates, 1e-6))

    @cached_property
    def twins(self) -> Twins:
        """The groups that are left out together."""
        return self.prepared.twins if self.twinned.strength else Twins.singles(self.given.shape[0])

    @cached_property
    def attention(self) -> np.ndarray:
        """(images,): the chance that somebody considered each."""
        if self.labels.annotations:
            return np.where(self.crowd.counts > 0, 1, 1e-3).astype(np.float32)
        return self.tagger.attention

    @cached_property
    def shares(self) -> np.ndarray:
        """(images,): factors by which twins together count as one image."""
        return self.twins.shares(self.attention)

    @cached_property
    def weights(self) -> np.ndarray:
        """(images,): how much each counts in training."""
        return self.attention * self.shares

    @cached_property
    def weighing(self) -> int:
        """Changes with the `weights` and the `twins`, and so with all that is derived from them."""
        return hash((self.weights.tobytes(), self.twins.ids.tobytes()))

    @cached_property
    def targets(self) -> sparse.csr_array:
        """What the evidence is fitted to, from 0 to 1.

        Where several people answered, that is the posterior. Where one did, it would only teach the model
        its own guesses, so it is the given state.
        """
        if not self.labels.annotations:
            return self.with_answers(self.given)
        several = (self.crowd.counts > 1).astype(np.float32)[:, None]
        return self.with_answers(sparse.csr_array(self.presence * several + self.given * (1 - several)))

    def with_answers(self, chances: sparse.csr_array) -> sparse.csr_array:
        answered = self.answered.tocoo()
        before = logit(values_at(chances, answered.row, answered.col)).clip(-GIVEN_LOGIT, GIVEN_LOGIT)
        return replaced(chances, answered.row, answered.col, sigmoid(before + answered.data))

    @cached_property
    def examples(self) -> np.ndarray:
        """(tags,): how many images have each, where twins count once."""
        groups = self.twins.summing(np.ones(len(self.shares))) @ (self.targets > 0.5)
        return np.bincount(groups.indices, minlength=self.given.shape[1])

    @cached_property
    def rates(self) -> np.ndarray:
        """(tags,): the share of the considered images that has each."""
        return self._rates(self.targets)

    @cached_property
    def given_rates(self) -> np.ndarray:
        return self._rates(self.given)

    def _rates(self, tags: sparse.csr_array) -> np.ndarray:
        return ((self.weights @ tags + 1) / (self.weights.sum() + 2)).astype(np.float32)


def seen_votes(verdicts: Verdicts, shape: tuple[int, int]) -> sparse.csr_array:
    """+1 or −1 where a verdict that somebody saw says yes or no."""
    seen = verdicts.seen
    places = verdicts.rows[seen], verdicts.columns[seen]
    return sparse.csr_array((np.where(verdicts.present[seen], 1, -1), places), shape, np.float32)


def values_at(matrix: sparse.csr_array, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return matrix[rows, columns] if len(rows) else np.zeros(0, matrix.dtype)


def replaced(
    matrix: sparse.csr_array, rows: np.ndarray, columns: np.ndarray, values: np.ndarray
) -> sparse.csr_array:
    changes = values - values_at(matrix, rows, columns)
    return matrix + sparse.csr_array((changes, (rows, columns)), matrix.shape, np.float32)
