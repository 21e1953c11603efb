"""The calls that say what the learning did, and how clean the tags are."""

from functools import cached_property
from typing import TYPE_CHECKING

from tagfix.api.base import ProjectBase

# What learns is imported when it is first used, so that the window shows a collection sooner.
if TYPE_CHECKING:
    from tagfix.insight.inspector import Inspector


class Inspecting(ProjectBase):
    @cached_property
    def inspector(self) -> "Inspector":
        from tagfix.insight.inspector import Inspector

        return Inspector(self._engine)
