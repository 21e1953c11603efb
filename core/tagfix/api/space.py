"""The calls that show and free the project folder's space."""

from tagfix.api.base import ProjectBase
from tagfix.store import space
from tagfix.store.space import Space


class Freeing(ProjectBase):
    def space(self) -> list[Space]:
        """What each part of the project folder takes on the disk."""
        return space.space_used(self._store)

    def free_space(self, *parts: str) -> int:
        """Delete these parts, by default the models of earlier iterations, and return the bytes gained."""
        with self._engine.alone():
            if "cache" in parts:
                self._engine.features.forget()
            return space.free_space(self._store, parts or ("models",))
