"""The tags of an image's twins, as second opinions on its own."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from tagfix.model.features.regions import Rows
from tagfix.model.features.twins import Twins
from tagfix.model.numerics import logit, sigmoid
from tagfix.model.sources.tagger import Tagger, log_ratio


@dataclass(frozen=True)
class TwinTags:
    twins: Twins
    closeness: np.ndarray
    """(images,): the chance that an image shows what its twins show."""
    attention: np.ndarray
    others_attention: np.ndarray
    """(images,): how many of its twins were looked at."""
    having: sparse.csr_array
    """(groups, tags): how many of the group were given the tag."""
    copied_share: float
    """Of the tagged twins, those whose tags are the same as their group's first image's."""
    has_others: np.ndarray
    """(tags,). A twin cannot speak against a tag's only example, which is all that is known of it."""

    @classmethod
    def of(
        cls, twins: Twins, strength: float, tagger: Tagger, columns: np.ndarray, has_others: np.ndarray
    ) -> Self:
        given, attention = tagger.given, tagger.attention
        later = np.flatnonzero((twins.firsts != np.arange(len(twins.ids))) & (tagger.counts > 0))
        differing = np.count_nonzero(np.diff((given[later] != given[twins.firsts[later]]).indptr))
        having = twins.summing(np.ones(len(attention))) @ given[:, columns]
        others = twins.totals(attention) - attention
        return cls(
            twins,
            strength * twins.closeness,
            attention,
            others,
            having,
            1 - differing / (len(later) + 1),
            has_others,
        )

    def term(
        self, rows: Rows, given: np.ndarray, content: np.ndarray, keep: np.ndarray, false: np.ndarray
    ) -> np.ndarray:
        """What they add to the `content`'s log-odds. The arrays are (rows, tags); the last two are logits.

        A twin that disagrees is a second opinion. One that agrees may be a copy, as far as twins with
        identical tags are common. Several that say the same count as the square root of their number.
        """
        term, at = np.zeros_like(content), np.flatnonzero(self.twins.sizes[rows] > 1)
        given, content, keep, false = (each[at] for each in (given, content, keep, false))
        having = self.having[self.twins.ids[rows][at]].toarray() - given
        lacking = np.maximum(self.others_attention[rows][at, None] - having, 0) * self.has_others
        separate = np.float32(1 - self.copied_share)
        says = np.sqrt(having) * np.where(given, separate, 1) * log_ratio(True, keep, false).clip(0)
        says += np.sqrt(lacking) * np.where(given, 1, separate) * log_ratio(False, keep, false).clip(max=0)
        alone = sigmoid(content)
        together = alone + self.closeness[rows][at, None] * (sigmoid(content + says) - alone)
        term[at] = logit(together) - logit(alone)
        return term
