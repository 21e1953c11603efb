"""The calls that learn, and those that use what was learned."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tagfix.api.base import AnyPath, ProjectBase
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.store.iterations import Iteration

# What learns is imported when it is first used, so that the window shows a collection sooner.
if TYPE_CHECKING:
    from tagfix.learning.prediction import PredictedTag
    from tagfix.model.assumptions import Assumption
    from tagfix.vocabulary.dividing import Split


class Learning(ProjectBase):
    @property
    def settings(self) -> Settings:
        """Those of the last run."""
        return self._store.settings

    @property
    def iterations(self) -> list[Iteration]:
        return [stored.summary for stored in self._store.iterations.all]

    def run(
        self,
        iterations: int | None = None,
        *,
        reset: bool = False,
        tags: Sequence[str] | None = None,
        progress: Progress | None = None,
        **settings: Any,
    ) -> list[Iteration]:
        """Learn that many more iterations or, by default, until the weights settle (at most 5).

        `settings` are fields of `Settings`, and are remembered. `reset` starts the learning over and
        keeps the verdicts. `tags` relearns only those, once, and leaves the others as they are.
        """
        return self._engine.run(self._changed(settings), iterations, reset, tags, progress or Progress())

    def estimate_seconds(self, **settings: Any) -> float:
        """Roughly how long the features that are not cached yet will take."""
        return self._engine.features.estimate_seconds(self._store.state, self._changed(settings))

    def advice(self, **settings: Any) -> str | None:
        """Which other encoder or method did better in the benchmarks, on a collection like this one."""
        from tagfix.learning.advice import advice

        return advice(self._store.state, self._changed(settings))

    def assumptions(self) -> list["Assumption"]:
        """What the last iteration took for granted, and why. `run(assume={name: False})` overrules one."""
        from tagfix.model.assumptions import from_rows

        last = self._store.iterations.get()
        return from_rows(last.assumptions if last else ())

    def predict(
        self,
        images: AnyPath,
        *,
        use: Sequence[str] | None = None,
        views: Mapping[str, AnyPath] | None = None,
        min_probability: float = 0.5,
        progress: Progress | None = None,
    ) -> Iterator["PredictedTag"]:
        """Tag new images: a file, a folder, or a tag file that gives their text.

        `use` names the views to go by (all, by default). `views` supplies their own features.
        """
        from tagfix.learning import prediction

        supplied = {name: str(Path(path).absolute()) for name, path in (views or {}).items()}
        return prediction.predict(
            self._engine, Path(images), supplied, use, min_probability, progress or Progress()
        )

    def split(
        self,
        tag: str | None,
        *,
        share: float | None = None,
        progress: Progress | None = None,
        **settings: Any,
    ) -> "Split":
        """Divide a tag's images, or with `None` the untagged ones, in two. `Vocabulary.divide` names them.

        `share` is the smaller group's share of the images, if you know it.
        """
        from tagfix.vocabulary import dividing

        return dividing.split(self._engine, tag, share, self._changed(settings), progress or Progress())

    def _changed(self, changes: dict[str, Any]) -> Settings:
        if "views" in changes:
            changes["views"] = {name: str(Path(path).absolute()) for name, path in changes["views"].items()}
        if changes.get("model_dir"):
            changes["model_dir"] = str(Path(changes["model_dir"]).absolute())
        if changes.get("method", "co-labeling") != "co-labeling":
            changes.setdefault("bags", None)
        return replace(self.settings, **changes)
