"""What a run learns from, and how."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar

from tagfix.errors import TagfixError, require_choice

DERIVED_VIEWS = ("tags", "neighbours", "name", "regions")
STEPS = ("tagger", "twins", "classes", "verdicts", "rules")
"""What moves a pair's log-odds after the views have spoken, in the order in which it does."""
BASELINE = "baseline"
"""A tag's log-odds before any of them."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A project remembers its settings. `None` leaves a number to the method."""

    METHODS: ClassVar = ("mitl", "mitl-paper", "co-labeling")
    MODES: ClassVar = ("both", "missing", "wrong")
    IMAGE_VIEWS: ClassVar = ("dinov2", "siglip2", "siglip", "sift", "classic")
    TEXT_VIEWS: ClassVar = ("tfidf", "minilm", "none")
    ASSUMPTIONS: ClassVar = ("classes", "selective", "unlooked", "twins")

    method: str = "mitl"
    mode: str = "both"
    image_views: tuple[str, ...] = ("dinov2",)
    """The first is the view `image`; any further one is a view under its own name."""
    text_view: str = "tfidf"
    views: Mapping[str, str] = field(default_factory=dict)
    """The user's own features, as name and .npz file. `image` and `text` replace those views."""
    scores: Mapping[str, str] = field(default_factory=dict)
    """What the user's own models say, as name and file. Each is shown as a view."""
    model_dir: str | None = None
    bags: str | None = None
    """Co-Labeling only: `folder`, or the column that names each image's album."""
    seed: int = 0
    neighbours: int | None = None
    """The paper's u: how many images, itself included, each image's views are coupled to."""
    coupling: float | None = None
    """The paper's R: the weight of the coupling against that of the labels."""
    sure_weight: float | None = None
    """The paper's e: two successive weights beyond it become ±1."""
    doubted_weight: float | None = None
    """The paper's c: the most weight that a doubted given tag keeps."""
    assume: Mapping[str, bool] = field(default_factory=dict)
    """Overrules what tagfix would assume, by name: see `Project.assumptions`."""

    def __post_init__(self) -> None:
        views = [self.image_views] if isinstance(self.image_views, str) else self.image_views
        object.__setattr__(self, "image_views", tuple(dict.fromkeys(views)))
        chosen: list[tuple[str, str, tuple[str, ...]]] = [
            ("method", self.method, self.METHODS),
            ("mode", self.mode, self.MODES),
        ]
        chosen += [("text view", self.text_view, self.TEXT_VIEWS)]
        chosen += [("image view", view, self.IMAGE_VIEWS) for view in self.image_views]
        chosen += [("assumption", name, self.ASSUMPTIONS) for name in self.assume]
        for name, value, choices in chosen:
            require_choice(name, value, choices)
        if taken := [name for name in self.views if name in DERIVED_VIEWS]:
            raise TagfixError(f"the view {taken[0]!r} is tagfix's own: give your features another name")
        others = {"image", "text", *DERIVED_VIEWS, *STEPS, BASELINE, *self.IMAGE_VIEWS, *self.views}
        if taken := [name for name in self.scores if name in others]:
            raise TagfixError(f"the name {taken[0]!r} is in use: give your scores another")
        if self.scores and self.method != "mitl":
            raise TagfixError("--scores needs --method mitl; `--scores NAME=` forgets one")
        if self.bags is not None and self.method != "co-labeling":
            raise TagfixError("--bags needs --method co-labeling")
        for broken, rule in [
            (
                any(holds not in (True, False) for holds in self.assume.values()),
                "an assumption is True or False",
            ),
            (self.seed < 0, "the seed must be 0 or more"),
            (self.neighbours is not None and self.neighbours < 1, "--neighbours (u) must be 1 or more"),
            (self.coupling is not None and not self.coupling >= 0, "--coupling (R) must be 0 or more"),
            (not _inside(self.sure_weight, 0.5, 1), "--sure-weight (e) must lie between 0.5 and 1"),
            (not _inside(self.doubted_weight, 0, 0.5), "--doubted-weight (c) must lie between 0 and 0.5"),
        ]:
            if broken:
                raise TagfixError(rule)

    def with_paths(self, changed: Callable[[str], str]) -> "Settings":
        """With the path of each of the user's files and folders changed so."""
        views, scores = (
            {name: changed(path) for name, path in each.items()} for each in (self.views, self.scores)
        )
        return replace(self, views=views, scores=scores, model_dir=self.model_dir and changed(self.model_dir))


def _inside(value: float | None, low: float, high: float) -> bool:
    return value is None or low < value < high
