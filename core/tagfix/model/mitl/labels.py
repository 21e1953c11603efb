"""What the given tags and the verdicts say, before any scores."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tagfix.model.assumptions import Assumption, of_twins
from tagfix.model.contract import Labels, Verdicts
from tagfix.model.features.twins import Twins
from tagfix.model.mitl.assumptions import of_classes, of_untagged
from tagfix.model.teaching import is_taught

LEAST_EXAMPLES = 3
"""A tag gets classifiers of its own if so many images have it, and so many do not."""
MOST_EMPHASISED = 400


class Block(NamedTuple):
    """Some images × the tags, or one value for each sampled pair."""

    given: np.ndarray
    targets: np.ndarray
    answers: np.ndarray
    others: np.ndarray
    """How many other tags the image was given."""
    attention: np.ndarray
    """The chance, from those alone, that somebody looked at the image."""


@dataclass(frozen=True)
class Tagging:
    """The matrices are images × tags."""

    given: sparse.csr_array
    targets: sparse.csr_array
    """The given tags with the answers applied, as 0 and 1."""
    answers: sparse.csr_array
    """The verdicts that a person saw, as ±1."""
    unseen: sparse.csr_array
    """The other verdicts. They repeat the model's own guesses, so nothing learns from them."""
    counts: np.ndarray
    """How many tags each image was given."""
    looked_at: float
    """The chance that somebody considered an image that has no tags."""
    classes: np.ndarray
    """Which tags exclude each other: all the given ones, or none."""
    asked: np.ndarray
    """Which tags the user chose to teach."""
    twins: Twins
    copied_share: float
    """Of the tagged twins, those whose tags are the same as their group's first image's."""
    assumptions: tuple[Assumption, ...]

    @classmethod
    def of(cls, labels: Labels, twins: Twins, overrides: Mapping[str, bool]) -> "Tagging":
        given, verdicts = sparse.csr_array(labels.given, dtype=np.float32, copy=True), labels.verdicts
        given.eliminate_zeros()
        answers, unseen = (_votes(verdicts, among, given.shape) for among in (verdicts.seen, ~verdicts.seen))
        exclusive, twinned = of_classes(given, answers, overrides), of_twins(twins, verdicts, overrides)
        unlooked, looked_at = of_untagged(given, answers, overrides)
        return cls(
            given=given,
            targets=(given + answers > 0).astype(np.float32),
            answers=answers,
            unseen=unseen,
            counts=np.diff(given.indptr),
            looked_at=looked_at,
            classes=(np.bincount(given.indices, minlength=given.shape[1]) > 0) & exclusive.holds,
            asked=np.zeros(given.shape[1], bool) if labels.new is None else labels.new,
            twins=twins if twinned.holds or not len(twins.grouped) else Twins.singles(given.shape[0]),
            copied_share=_copied_share(given, twins),
            assumptions=(exclusive, unlooked, twinned),
        )

    def select(self, columns: np.ndarray) -> "Tagging":
        matrices = {
            name: getattr(self, name)[:, columns] for name in ("given", "targets", "answers", "unseen")
        }
        return replace(self, classes=self.classes[columns], asked=self.asked[columns], **matrices)

    def emphasis(self) -> sparse.csc_array:
        """The weight that some answers of each tag lack, on untagged images, signed by the answer."""
        extra = self.answers.tocsc()
        first = np.arange(extra.nnz) - np.repeat(extra.indptr[:-1], np.diff(extra.indptr)) < MOST_EMPHASISED
        extra.data = first * extra.data * (1 - self.attention[extra.indices])
        extra.eliminate_zeros()
        return extra

    def block(self, rows: slice) -> Block:
        given = self.given[rows].toarray() > 0
        others = self.counts[rows, None].astype(np.float32) - given
        attention = np.where(others > 0, np.float32(1), np.float32(self.looked_at))
        return Block(given, self.targets[rows].toarray(), self.answers[rows].toarray(), others, attention)

    @cached_property
    def attention(self) -> np.ndarray:
        """The chance that somebody considered each image."""
        return np.where(self.counts > 0, 1, self.looked_at).astype(np.float32)

    @cached_property
    def shares(self) -> np.ndarray:
        """Twins together count as one image."""
        return self.twins.shares(self.attention)

    @cached_property
    def weights(self) -> np.ndarray:
        """How much each image counts in training."""
        return self.attention * self.shares

    @cached_property
    def group_weights(self) -> np.ndarray:
        return self.twins.totals(self.weights)

    @cached_property
    def group_targets(self) -> sparse.csr_array:
        return self.twins.means(self.targets, self.weights)

    @cached_property
    def group_examples(self) -> sparse.csr_array:
        """How many examples of each tag are left out with each image."""
        return (self.twins.summing(self.shares) @ self.targets)[self.twins.ids]

    @cached_property
    def twin_sums(self) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Groups × tags: the sums of the given tags, and of the answers."""
        summing = self.twins.summing(np.ones(len(self.counts)))
        return summing @ self.given, summing @ self.answers

    @cached_property
    def twin_attention(self) -> np.ndarray:
        return self.twins.totals(self.attention)

    @cached_property
    def examples(self) -> np.ndarray:
        """How many images have each tag, where twins count once."""
        groups = self.twins.summing(np.ones(len(self.counts))) @ self.targets
        return np.bincount(groups.indices, minlength=self.targets.shape[1])

    @cached_property
    def given_examples(self) -> np.ndarray:
        return np.bincount(self.given.indices, minlength=self.given.shape[1])

    @cached_property
    def taught(self) -> np.ndarray:
        """The share of each tag's examples that verdicts brought."""
        shares = 1 - self.given_examples / np.maximum(self.targets.sum(axis=0), 1)
        return shares.clip(0)

    @cached_property
    def from_scratch(self) -> np.ndarray:
        """Which tags rest on their names and verdicts alone."""
        confirmed, answers = ((self.answers > 0) > self.given).sum(axis=0), (self.answers != 0).sum(axis=0)
        return is_taught(self.given_examples, confirmed, answers, self.asked) & ~self.classes

    @cached_property
    def trainable(self) -> np.ndarray:
        return np.minimum(self.examples, self.twins.ids.max(initial=0) + 1 - self.examples) >= LEAST_EXAMPLES

    @cached_property
    def rates(self) -> np.ndarray:
        """The share of the considered images that has each tag."""
        rates = (self.shares @ self.targets + 0.5) / (self.weights.sum() + 1)
        return rates.clip(max=0.99).astype(np.float32)


def _copied_share(given: sparse.csr_array, twins: Twins) -> float:
    later = np.flatnonzero((twins.firsts != np.arange(len(twins.ids))) & (np.diff(given.indptr) > 0))
    differing = np.count_nonzero(np.diff((given[later] != given[twins.firsts[later]]).indptr))
    return 1 - differing / (len(later) + 1)


def _votes(verdicts: Verdicts, among: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    places = verdicts.rows[among], verdicts.columns[among]
    return sparse.csr_array((np.where(verdicts.present[among], 1, -1), places), shape, np.float32)
