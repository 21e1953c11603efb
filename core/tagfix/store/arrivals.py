"""Which images have arrived since the last export.

The record is a small file beside the database, since an export to a new place holds no writer's lock.
"""

import json
from contextlib import suppress

import numpy as np

from tagfix.errors import TagfixError
from tagfix.files import replace_file
from tagfix.store.database import Database

KEPT_EXPORTS = 10
"""Restoring an export makes its images new again, so many exports back."""


class Arrivals:
    def __init__(self, database: Database) -> None:
        self._database, self._path = database, database.folder / "exported.json"
        ((self._stored_images,),) = database.rows("SELECT coalesce(max(id) + 1, 0) FROM images")

    @property
    def ever_exported(self) -> bool:
        return bool(self._exports())

    def new_images(self, count: int) -> np.ndarray:
        """A mask over so many image ids. Before the first export, every image is new."""
        _, known, left_out = (self._exports() or [(None, 0, [])])[-1]
        ids = np.arange(count)
        return (ids >= known) | np.isin(ids, left_out)

    def note_export(self, chosen: np.ndarray, number: int | None) -> None:
        """`chosen` masks the ids that it covered, and `number` is that of an in-place export.

        New images that its query left out stay new, so that a batch that was held back is checked again.
        """
        # A reader's ids for the images that it has only just found will not last.
        chosen = chosen[: self._stored_images] if self._database.read_only else chosen
        exports = self._exports()
        left_out = np.flatnonzero(self.new_images(len(chosen)) & ~chosen).tolist() if exports else []
        if self._database.path.exists():
            content = json.dumps([*exports, (number, len(chosen), left_out)][-KEPT_EXPORTS:])
            with suppress(TagfixError):  # The export itself has succeeded, and its images only stay new.
                replace_file(self._path, content.encode())

    def _exports(self) -> list[tuple[int | None, int, list[int]]]:
        """Of each that stands: its number, how many image ids it knew, and the new ones that it left out."""
        query = "SELECT number, images FROM exports WHERE state NOT IN ('restored', 'missed') ORDER BY 1"
        in_place = dict(self._database.rows(query))
        try:
            noted = json.loads(self._path.read_bytes())
        except (OSError, ValueError):
            return [(number, known, []) for number, known in in_place.items()]
        return [(number, known, left) for number, known, left in noted if number in (None, *in_place)]
