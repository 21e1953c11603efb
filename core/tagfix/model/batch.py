"""Some tags, with all that is known of them. A large collection is scored block by block, and never kept."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from tagfix.model.evidence import AllEvidence
from tagfix.model.evidence.base import Task
from tagfix.model.features.regions import Rows
from tagfix.model.numerics import blocks
from tagfix.model.sources.annotators import AnnotatorRates
from tagfix.model.sources.tagger import Tagger

BLOCK_PAIRS = 120_000


class Block(NamedTuple):
    """Each array is (rows, tags), and the scores (scores, rows, tags)."""

    scores: np.ndarray
    given: np.ndarray
    targets: np.ndarray
    annotators: np.ndarray
    reviewers: np.ndarray
    """This and the last are the sources' log-likelihood ratios."""
    inattention: np.ndarray


@dataclass(frozen=True)
class Batch:
    """The matrices are (images, tags of the batch), and the arrays (images,), but for the rates."""

    columns: np.ndarray
    evidence: AllEvidence
    rates: np.ndarray
    given: sparse.csr_array
    targets: sparse.csr_array
    answered: sparse.csr_array
    tagger: Tagger
    annotators: AnnotatorRates | None
    """Where there are several, they speak in place of the tagger."""
    attention: np.ndarray
    shares: np.ndarray
    priorities: np.ndarray
    has_primary_view: np.ndarray

    @classmethod
    def of(cls, task: Task) -> Self:
        training, columns = task.training, task.columns
        annotators = None
        if training.labels.annotations:
            annotators = AnnotatorRates.fit(training.crowd, training.with_answers(training.presence), columns)
        return cls(
            columns,
            AllEvidence.fit(task),
            task.rates,
            training.given[:, columns],
            training.targets[:, columns],
            training.answered[:, columns].tocsr(),
            training.tagger,
            annotators,
            training.attention,
            training.shares,
            training.prepared.priorities,
            training.prepared.has_primary_view,
        )

    def blocks(self) -> list[slice]:
        return blocks(len(self.shares), int(np.clip(BLOCK_PAIRS // len(self.columns), 256, 8192)))

    def block(self, rows: Rows) -> Block:
        given = self.given[rows].toarray() > 0
        return Block(
            self.evidence.held_out(rows, len(given)),
            given,
            self.targets[rows].toarray(),
            self.annotators.log_ratios(rows) if self.annotators else np.zeros(given.shape, np.float32),
            self.answered[rows].toarray(),
            self.tagger.inattention(self.tagger.other_tags(rows, given)),
        )
