"""The calls for a data set whose splits are opened together."""

import numpy as np

from tagfix.api.base import ProjectBase
from tagfix.duplicates.groups import leaks
from tagfix.errors import TagfixError
from tagfix.formats import is_held_out
from tagfix.progress import Progress
from tagfix.review.verdicts import Review
from tagfix.splits import protection, split_projects


class Splits(ProjectBase):
    @property
    def splits(self) -> dict[str, int]:
        """How many images each split has. Of those opened alone, only a held-out split is named."""
        return {name: len(ids) for name, ids in self._store.state.catalog.splits.items()}

    @property
    def held_out_splits(self) -> list[str]:
        """Those that models are judged on, such as `val` and `test`. They are protected at first."""
        return [name for name in self.splits if is_held_out(name)]

    @property
    def protected_splits(self) -> list[str]:
        """Those that take only verdicts that a person saw: none in bulk, by a rule or from a twin."""
        return protection.protected_splits(self._store)

    def unprotect(self, split: str, lifted: bool = True) -> None:
        """Let a split take every verdict, until the project is closed. `lifted=False` takes that back."""
        if (name := split.lower()) not in self.splits:
            known = ", ".join(self.splits) or "none"
            raise TagfixError(f"{self.source}: has no split {split!r} to unprotect; it has {known}")
        (self._store.unprotected.add if lifted else self._store.unprotected.discard)(name)

    def splits_reviewed_alone(self) -> list[str]:
        """The splits with a project of their own, whose latest verdicts have not been brought in."""
        return split_projects.reviewed_alone(self._store)

    def bring_in_verdicts(self, *, progress: Progress | None = None) -> Review:
        """Copy the verdicts from the splits' own projects, as one step."""
        return split_projects.bring_in(self._store, progress or Progress())

    def _leaked(self, progress: Progress) -> np.ndarray:
        """A mask over the image ids, of the copies that an export without leaks leaves out."""
        from tagfix.duplicates.finding import search

        if len(self.splits) < 2:
            raise TagfixError(f"{self.source}: has no splits to leak between; open the whole data set")
        search(self._store, self._workers, progress)
        images = self._store.state.catalog.images
        mask = np.zeros(len(images.paths), bool)
        mask[[images.ids[path] for path in leaks(self._store).images]] = True
        return mask
