"""What a run learns from, and how."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from tagfix.errors import TagfixError, require_choice

DERIVED_VIEWS = ("tags", "neighbours", "name")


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


def _inside(value: float | None, low: float, high: float) -> bool:
    return value is None or low < value < high
