"""The calls about rules and synonyms."""

from functools import cached_property
from typing import TYPE_CHECKING

from tagfix.api.base import ProjectBase
from tagfix.progress import Progress
from tagfix.rules.rulebook import Rules

# What learns is imported when it is first used, so that the window shows a collection sooner.
if TYPE_CHECKING:
    from tagfix.vocabulary.synonyms import Synonym


class Relating(ProjectBase):
    @cached_property
    def rules(self) -> Rules:
        return Rules(self._store)

    def synonyms(self, *, meaning: bool = False, progress: Progress | None = None) -> list["Synonym"]:
        """Pairs of tags to offer for merging, first the likely ones with many images.

        They are found by spelling, and checked against the pictures once those are encoded. `meaning` also
        compares the names with MiniLM, which is downloaded on first use.
        """
        from tagfix.vocabulary.synonyms import name_meanings, synonyms

        store, state, progress = self._store, self._store.state, progress or Progress()
        built = (
            self._engine.features.at_hand(state, store.settings, progress) if store.iterations.all else None
        )
        meanings = name_meanings(state, store.settings, store.cache, progress) if meaning else None
        progress.step("Comparing the tags")
        return synonyms(state, built, meanings)
