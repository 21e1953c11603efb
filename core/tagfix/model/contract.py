"""What every method is given, and what it gives back. Rows are images and columns are tags."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from scipy import sparse

from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.workers import Workers

KEPT_ERROR = 0.01
"""An outcome keeps the pairs whose chance of error is at least this."""
WEIGHT_BINS = 20
"""Equal bins over [-1, 1] in the histogram of weights."""


@dataclass(frozen=True)
class View:
    features: np.ndarray | sparse.csr_array
    """Dense rows are raw (not centred or scaled), of any float type, and may be a read-only memory map
    of a million rows. Sparse rows are TF-IDF of unit length."""
    present: np.ndarray
    """False for an image that lacks this view. Its row is zero."""


@dataclass(frozen=True)
class NameEvidence:
    """Images and tag names in one space, in rows of unit length. An image that lacks it has zeros."""

    images: np.ndarray
    tags: np.ndarray
    typical: np.ndarray | None = None
    """The mean of some everyday names."""


@dataclass(frozen=True)
class Verdicts:
    """The standing yes and no answers, each pair once."""

    rows: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    columns: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    present: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))
    seen: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))
    """False for a bulk acceptance, which pins the weight but is no known truth."""


@dataclass(frozen=True)
class Labels:
    given: sparse.csr_array
    """Boolean: the tags as given, without the verdicts and without tagfix's own exports."""
    verdicts: Verdicts = field(default_factory=Verdicts)
    names: NameEvidence | None = None
    bags: np.ndarray | None = None
    """Each image's album, numbered from 0, where tags belong to albums."""
    new: np.ndarray | None = None
    """A mask of the tags that the user chose to teach, which the taggers may never have considered."""


@dataclass(frozen=True)
class Pairs:
    rows: np.ndarray
    columns: np.ndarray
    presence: np.ndarray
    """The chance P that the tag is truly there. A pair's weight is 2P − 1; a verdict makes P 0 or 1."""
    view_presence: np.ndarray
    """Pairs × views: each view's own chance, NaN where the image lacks the view."""


@dataclass(frozen=True)
class TagFigures:
    """The first axis of each array is the tag."""

    learned: np.ndarray
    """False for a tag with too few examples. Its rates and qualities are NaN."""
    missing_rate: np.ndarray
    """The estimated share of the true tags that were not given."""
    wrong_rate: np.ndarray
    """The estimated share of the given tags that are wrong."""
    view_quality: np.ndarray
    """Tags × views: the held-out ROC AUC of each view against the tag."""
    flips: np.ndarray
    """How many weights changed sign in this iteration."""
    weight_histogram: np.ndarray
    """Tags × WEIGHT_BINS, over all images."""
    expected_missing: np.ndarray = field(default_factory=lambda: np.zeros(0))
    expected_wrong: np.ndarray = field(default_factory=lambda: np.zeros(0))
    """The errors among the pairs without a verdict, kept or not. NaN where a method does not say."""

    def __post_init__(self) -> None:
        for name in ("expected_missing", "expected_wrong"):
            if not len(getattr(self, name)):
                object.__setattr__(self, name, np.full(len(self.learned), np.nan, np.float32))


@dataclass(frozen=True)
class Model:
    """All that `predict` and the next iteration need, as plain numeric or string arrays.

    Images and tags come and go between iterations. The engine then reorders `per_tag` and `per_image`
    along their first axis and fills new places with zeros, so `shared` must depend on neither order.
    """

    shared: dict[str, np.ndarray] = field(default_factory=dict)
    per_tag: dict[str, np.ndarray] = field(default_factory=dict)
    per_image: dict[str, np.ndarray] = field(default_factory=dict)
    tag_by_tag: dict[str, np.ndarray] = field(default_factory=dict)
    """Reordered along both the first and the last axis."""


@dataclass(frozen=True)
class Outcome:
    """One iteration. A pair that `pairs` lacks is as given, with a chance of error under KEPT_ERROR.

    `pairs` may hold a sample of those too, as probes: questions that check the method where it is sure.
    """

    step: int
    """1 for the first iteration since the learning started over."""
    views: tuple[str, ...]
    pairs: Pairs
    figures: TagFigures
    model: Model
    """Empty in a previous outcome whose features have since changed."""


@dataclass(frozen=True)
class Prediction:
    presence: np.ndarray
    """Images × tags, from all the views that an image has; NaN for a tag that was not learned."""
    view_presence: dict[str, np.ndarray]


class Method(Protocol):
    """Made once for a set of features, so that it can keep what it derives from them alone."""

    def __init__(self, views: Mapping[str, View], settings: Settings) -> None: ...

    def iterate(
        self,
        labels: Labels,
        previous: Outcome | None,
        workers: Workers,
        progress: Progress,
        only: np.ndarray | None = None,
    ) -> Outcome:
        """Learn once. With `only`, relearn those columns and copy the others from `previous`."""
        ...

    @staticmethod
    def predict(
        model: Model,
        views: Mapping[str, View],
        names: NameEvidence | None = None,
        given: sparse.csr_array | None = None,
    ) -> Prediction:
        """Score a block of images from whichever views are passed.

        Without `given` they are new images that nobody has tagged. With it they belong to the
        collection, and the result is the chance that the reviewer would see.
        """
        ...
