"""What every method is given, and what it gives back. Rows are images and columns are tags."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy import sparse

from tagfix.keys import Links, pair_keys
from tagfix.model.features.names import Names
from tagfix.model.features.regions import Regions
from tagfix.model.numerics import logit
from tagfix.progress import Progress
from tagfix.settings import STEPS, Settings
from tagfix.workers import Workers

KEPT_ERROR = 0.01
"""An outcome keeps the pairs whose chance of error is at least this."""
UNKEPT_ERROR = 0.003
"""What a pair's chance of error is taken to be if it is too small to be kept."""
WEIGHT_BINS = 20
"""Equal bins over [-1, 1] in the histogram of weights."""


def _no_places() -> np.ndarray:
    return np.zeros(0, np.int64)


def _no_flags() -> np.ndarray:
    return np.zeros(0, bool)


@dataclass(frozen=True)
class View:
    features: np.ndarray | sparse.csr_array
    """(images, width). Dense rows are raw (not centred or scaled), of any float type, and may be a
    read-only memory map of a million rows. Sparse rows are TF-IDF of unit length."""
    present: np.ndarray
    """(images,). False for an image that lacks this view. Its row is zero."""

    def take(self, rows: np.ndarray | slice) -> "View":
        return View(self.features[rows], self.present[rows])


@dataclass(frozen=True)
class UserScores:
    """What a user's own model says of some tags."""

    columns: np.ndarray
    """(scored tags,), sorted."""
    logits: np.ndarray
    """(images, scored tags). NaN where it says nothing."""

    @classmethod
    def of(cls, columns: np.ndarray, values: np.ndarray) -> "UserScores":
        """The `values` are chances, or else log-odds if any lies outside 0 to 1."""
        finite = np.isfinite(values)
        lowest, highest = values.min(initial=0, where=finite), values.max(initial=1, where=finite)
        are_chances = np.allclose((lowest, highest), (0, 1), atol=1e-4)  # Sums of chances overshoot.
        values = values.clip(lowest, highest)
        return cls(columns, (logit(values) if are_chances else values).astype(np.float32))

    def take(self, rows: np.ndarray | slice) -> "UserScores":
        return UserScores(self.columns, self.logits[rows])


@dataclass(frozen=True)
class Verdicts:
    """The pairs that are decided, each once."""

    rows: np.ndarray = field(default_factory=_no_places)
    columns: np.ndarray = field(default_factory=_no_places)
    present: np.ndarray = field(default_factory=_no_flags)
    seen: np.ndarray = field(default_factory=_no_flags)
    """False for a bulk acceptance, which decides its pair but teaches nothing."""

    @cached_property
    def keys(self) -> np.ndarray:
        return pair_keys(self.rows, self.columns)


@dataclass(frozen=True)
class Answers:
    """Every yes and no that a reviewer gave after a look. A pair has one for each reviewer and look."""

    rows: np.ndarray = field(default_factory=_no_places)
    columns: np.ndarray = field(default_factory=_no_places)
    present: np.ndarray = field(default_factory=_no_flags)
    reviewers: np.ndarray = field(default_factory=lambda: np.zeros(0, str))
    volunteered: np.ndarray = field(default_factory=_no_flags)
    """True where the reviewer picked the pair, as in typing a tag, and was not asked."""


@dataclass(frozen=True)
class Annotations:
    """Several annotators' work. An annotation is all that one person said of one image."""

    rows: np.ndarray
    annotators: np.ndarray
    """(annotations,), numbered from 0."""
    tags: sparse.csr_array
    """(annotations, tags), boolean."""


@dataclass(frozen=True)
class Rules:
    """How tags bear on each other. A tag that is not learned has a column beyond the last."""

    ancestors: Links = field(default_factory=Links)
    """Each tag to all that it implies."""
    opposites: Links = field(default_factory=Links)
    unwritten: Links = field(default_factory=Links)
    """Each tag to the ancestors that go without saying beside it."""
    spellings: Links = field(default_factory=Links)
    """One spelling of a tag to another."""


@dataclass(frozen=True)
class Labels:
    """All that is known of the tags."""

    given: sparse.csr_array
    """(images, tags), boolean: the tags as given, without the verdicts and without tagfix's own exports."""
    verdicts: Verdicts = field(default_factory=Verdicts)
    answers: Answers = field(default_factory=Answers)
    annotations: Annotations | None = None
    names: Names | None = None
    scores: Mapping[str, UserScores] = field(default_factory=dict)
    bags: np.ndarray | None = None
    """Each image's album, numbered from 0, where tags belong to albums."""
    asked: np.ndarray | None = None
    """A mask of the tags that the user chose to teach."""
    rules: Rules = field(default_factory=Rules)

    @cached_property
    def given_by_tag(self) -> sparse.csc_array:
        return sparse.csc_array(self.given)


@dataclass(frozen=True)
class Pairs:
    rows: np.ndarray
    columns: np.ndarray
    presence: np.ndarray
    """The chance P that the tag is truly there. A pair's weight is 2P − 1."""
    view_presence: np.ndarray
    """(pairs, views): each view's own chance, NaN where the image lacks the view."""
    terms: np.ndarray = field(default_factory=lambda: np.zeros(0))
    """(pairs, views + STEPS): what each adds to the log-odds of P. The rest is the tag's baseline."""

    def __post_init__(self) -> None:
        if self.terms.ndim < 2:
            shape = len(self.rows), self.view_presence.shape[1] + len(STEPS)
            object.__setattr__(self, "terms", np.zeros(shape, np.float32))

    @cached_property
    def keys(self) -> np.ndarray:
        return pair_keys(self.rows, self.columns)

    def term(self, step: str) -> np.ndarray:
        return self.terms[:, STEPS.index(step) - len(STEPS)]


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
    """(tags, views): the held-out ROC AUC of each view against the tag."""
    flips: np.ndarray = field(default_factory=lambda: np.zeros(0))
    """How many weights changed sign in this iteration."""
    weight_histogram: np.ndarray = field(default_factory=lambda: np.zeros(0))
    """(tags, WEIGHT_BINS), over all images. A method leaves this and the flips to `figures.py`."""
    expected_missing: np.ndarray = field(default_factory=lambda: np.zeros(0))
    expected_wrong: np.ndarray = field(default_factory=lambda: np.zeros(0))
    """The errors among the pairs without a verdict, kept or not. NaN where a method does not say."""
    seen_by_name: np.ndarray = field(default_factory=lambda: np.zeros(0))
    """In a blind spot: the share of the images on which the name sees the tag. NaN elsewhere."""

    @classmethod
    def unlearned(cls, tags: int, views: int) -> "TagFigures":
        missing_rate, wrong_rate = np.full((2, tags), np.nan, np.float32)
        return cls(np.zeros(tags, bool), missing_rate, wrong_rate, np.full((tags, views), np.nan, np.float32))

    def __post_init__(self) -> None:
        for name in ("flips", "expected_missing", "expected_wrong", "seen_by_name"):
            if not len(getattr(self, name)):
                object.__setattr__(self, name, np.full(len(self.learned), np.nan, np.float32))
        if not len(self.weight_histogram):
            object.__setattr__(self, "weight_histogram", np.zeros((len(self.learned), WEIGHT_BINS), np.int64))


@dataclass(frozen=True)
class Model:
    """What a method keeps of an iteration, as plain numeric or string arrays.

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
class NewImages:
    """Images that nobody has tagged, with whichever of the learned views they have."""

    count: int
    views: Mapping[str, View]
    regions: Regions | None = None
    scores: Mapping[str, UserScores] = field(default_factory=dict)

    @property
    def described(self) -> np.ndarray:
        """(images,): whether a view or a score says anything of each."""
        scored = [~np.isnan(each.logits).all(axis=1) for each in self.scores.values()]
        return np.any(
            [np.zeros(self.count, bool), *(view.present for view in self.views.values()), *scored], axis=0
        )

    def take(self, rows: slice) -> "NewImages":
        views = {name: each.take(rows) for name, each in self.views.items()}
        scores = {name: each.take(rows) for name, each in self.scores.items()}
        return NewImages(rows.stop - rows.start, views, self.regions and self.regions.take(rows), scores)


@dataclass(frozen=True)
class Prediction:
    presence: np.ndarray
    """(images, tags), from all the views that an image has; NaN for a tag that was not learned."""
    view_presence: dict[str, np.ndarray]


class Scorer(Protocol):
    """What a method has learned, ready for questions."""

    def pairs(self, rows: np.ndarray, columns: np.ndarray) -> Pairs:
        """The first chances of any pairs of learned tags, in any order."""
        ...

    def view_logits(self, name: str, view: View, column: int) -> np.ndarray | None:
        """(images,): what one view alone says of other features, or None if it was not learned from."""
        ...

    def tag_effects(self, row: int, column: int) -> dict[int, float]:
        """By column: what each other tag of an image adds to the log-odds of the view `tags`."""
        ...

    def predict(self, images: NewImages) -> Prediction: ...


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

    def scorer(self, labels: Labels, outcome: Outcome, workers: Workers, progress: Progress) -> Scorer: ...
