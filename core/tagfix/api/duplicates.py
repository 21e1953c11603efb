"""The calls about copies of an image, and images to exclude."""

from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

from tagfix.api.base import ProjectBase
from tagfix.duplicates import settling
from tagfix.duplicates.groups import DuplicateGroup, Groups, Leaks, leaks
from tagfix.progress import Progress
from tagfix.review.verdicts import Review, Verdict

# What needs SciPy is imported when it is first used, so that the window shows a collection sooner.
if TYPE_CHECKING:
    from tagfix.duplicates.candidates import ExclusionCandidate


class Duplicates(ProjectBase):
    def duplicates(self, *, progress: Progress | None = None) -> Sequence[DuplicateGroup]:
        """The groups of exact and near copies, less those that were excluded or said to differ.

        It needs no model. It reads each image once, and searches again only after the images have changed.
        """
        self._search_for_duplicates(progress)
        return Groups(self._store)

    def leaks(self, *, progress: Progress | None = None) -> Leaks:
        """The groups of duplicates that span splits."""
        if len(self._store.state.catalog.splits) > 1:
            self._search_for_duplicates(progress)
        return leaks(self._store)

    def twins(self, image: str) -> tuple[str, ...]:
        """The image's copies, as `duplicates` last found them."""
        return settling.twins_of(self._store, image)

    def with_twins(self, verdicts: Iterable[Verdict]) -> list[Verdict]:
        """These verdicts, and the same for each image's copies, with the origin twin. Pass them to `review`.

        A copy keeps a verdict that a person gave on it.
        """
        return settling.with_twins(self._store, verdicts)

    def make_tags_agree(self, *groups: DuplicateGroup, keep: Collection[str] | None = None) -> Review:
        """Give all the images of each group the same tags, as one step.

        `keep` names the differing tags that a person has chosen; the others are removed. Without it, a tag
        follows the latest verdict on any copy, or else goes to all, and the changes count as unseen. A group
        whose tags exclude each other is then left alone, and named in the notes.
        """
        return settling.agree(self._store, groups, keep)

    def keep_best(self, *groups: DuplicateGroup, progress: Progress | None = None) -> int:
        """Exclude all but each group's `best` copy, and say how many that were.

        The best takes over the others' tags, unseen, in the same step. `progress` gets notes on that.
        """
        return settling.keep_best(self._store, groups, progress or Progress())

    def mark_different(self, images: Sequence[str]) -> None:
        """Remember that these images are no copies of the others in their groups."""
        settling.mark_different(self._store, images)

    def exclude(self, images: Iterable[str]) -> int:
        """Leave these images out of the learning, and of exports to a new place. No file is touched.

        Returns how many were not excluded before.
        """
        return settling.set_excluded(self._store, images, True)

    def include(self, images: Iterable[str]) -> int:
        """Take excluded images back in."""
        return settling.set_excluded(self._store, images, False)

    def excluded(self) -> list[str]:
        state = self._store.state
        images = state.catalog.images
        return [images.paths[image] for image in images.in_order[state.excluded[images.in_order]]]

    def exclusion_candidates(self, *, progress: Progress | None = None) -> list["ExclusionCandidate"]:
        """The images that are unreadable, tiny, blank or, after a run, unlike all the others."""
        from tagfix.duplicates.candidates import candidates

        return candidates(self._engine, progress or Progress())

    def _search_for_duplicates(self, progress: Progress | None) -> None:
        from tagfix.duplicates.finding import search

        search(self._store, self._workers, progress or Progress())
