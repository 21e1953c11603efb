"""The calls that say what the learning did, and how clean the tags are."""

from functools import cached_property
from typing import TYPE_CHECKING

from tagfix.api.base import ProjectBase
from tagfix.review.suggestions import Suggestions

# What needs SciPy is imported when it is first used, so that the window shows a collection sooner.
if TYPE_CHECKING:
    from tagfix.audit.result import Audit
    from tagfix.audit.spot_check import SpotCheck
    from tagfix.audit.status import Status
    from tagfix.explain.inspector import Inspector


class Inspecting(ProjectBase):
    @cached_property
    def inspector(self) -> "Inspector":
        from tagfix.explain.inspector import Inspector

        return Inspector(self._engine)

    def status(self) -> "Status":
        """What was changed, how many errors are probably left, and what to do next."""
        from tagfix.audit.status import status

        return status(self._store)

    def audits(self) -> list["Audit"]:
        """The oldest first, each with the answers that it has now."""
        from tagfix.audit.auditing import audits

        return audits(self._store, self._store.state)

    def start_audit(
        self, questions: int = 400, *, tag: str | None = None, seed: int | None = None
    ) -> "Audit":
        """Draw random questions that measure the tags as they stand, for one tag or for the collection.

        Answer them in their order, with `review`, and read the result from `audits`.
        """
        from tagfix.audit import auditing

        return auditing.start(self._store, questions, tag, seed)

    def extend_audit(self, questions: int, *, number: int | None = None) -> "Audit":
        """Add questions to that audit, or else to the latest, to narrow its intervals."""
        from tagfix.audit import auditing

        return auditing.extend(self._store, number, questions)

    def spot_check(self, batch: Suggestions, size: int = 20, *, seed: int | None = None) -> "SpotCheck":
        """Random cards from a batch of suggestions, to measure its mistakes before accepting it unseen."""
        from tagfix.audit.spot_check import SpotCheck

        return SpotCheck(self._store.state, batch, size, seed)
