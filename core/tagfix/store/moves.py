"""The paths that images had earlier, for what names them by path: a backup, or a colleague's verdicts."""

import numpy as np

from tagfix.store.catalog import ImageTable
from tagfix.store.decisions import Decision
from tagfix.store.state import State

MOVE = "move"
"""Its images have left the paths in its value, or another picture has taken their place."""


def moves_between(old: ImageTable, new: ImageTable) -> list[Decision]:
    if old is new:
        return []
    moved = [image for path, image in old.ids.items() if new.ids.get(path) != image]
    return [Decision(MOVE, images=np.array(moved), value=[old.paths[i] for i in moved])] if moved else []


class FormerPaths:
    def __init__(self, state: State) -> None:
        self._left: dict[str, list[tuple[str, int]]] = {}
        for move in state.decisions.of(MOVE):
            time = state.log.batches[move.batch].time
            for path, image in zip(move.value, move.images.tolist(), strict=True):
                self._left.setdefault(path, []).append((time, image))

    def holder(self, path: str, time: str) -> int | None:
        """The image that had this path at that time, if it has left it since."""
        return next((image for left, image in self._left.get(path, ()) if left > time), None)

    def left_since(self, time: str) -> dict[str, int]:
        holders = {path: self.holder(path, time) for path in self._left}
        return {path: image for path, image in holders.items() if image is not None}
