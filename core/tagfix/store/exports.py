"""The record of in-place exports, by which tagfix tells its own changes from another program's."""

from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tagfix.keys import NO_KEYS, union
from tagfix.store.database import Database, from_blob, now, to_blob

UNSETTLED = "('writing', 'restoring', 'missed')"


class Export(NamedTuple):
    number: int
    batch: int | None
    state: str
    time: str
    backup: Path


class Exports:
    def __init__(self, database: Database) -> None:
        self._database = database

    def begin(self, added: np.ndarray, removed: np.ndarray, batch: int | None) -> Export:
        with self._database.transaction():
            number = self._database.rows("SELECT count(*) + 1 FROM exports")[0][0]
            row = (number, batch, to_blob(added), to_blob(removed), now())
            self._database.write(
                "INSERT INTO exports SELECT ?, 'writing', ?, ?, ?, ?, count(*) FROM images", [row]
            )
        return self._export(number, batch, "writing", row[-1])

    def mark(self, export: Export, state: str) -> None:
        self._database.write("UPDATE exports SET state = ? WHERE number = ?", [(state, export.number)])

    def give_up_all(self) -> None:
        """No export so far can be restored any more."""
        self._database.write("UPDATE exports SET state = 'restored'", [()])

    def missed(self, start: float, stop: float) -> None:
        """The exports between these Unix times went to another copy of the files, which counts as undone."""
        times = [
            datetime.fromtimestamp(time, UTC).isoformat(timespec="microseconds") for time in (start, stop)
        ]
        query = "UPDATE exports SET state = 'missed' WHERE state != 'restored' AND time BETWEEN ? AND ?"
        self._database.write(query, [times])

    def last_unrestored(self) -> Export | None:
        rows = self._database.rows(
            "SELECT number, batch, state, time FROM exports "
            "WHERE state NOT IN ('restored', 'missed') ORDER BY 1"
        )
        return self._export(*rows[-1]) if rows else None

    def changes(self, export: Export) -> tuple[np.ndarray, np.ndarray]:
        """The pairs that it was to add, and to remove."""
        ((added, removed),) = self._database.rows(
            "SELECT added, removed FROM exports WHERE number = ?", export.number
        )
        return from_blob(added), from_blob(removed)

    def own_changes(self) -> tuple[np.ndarray, np.ndarray]:
        """The pairs that tagfix may have added to the files, and removed, since it last read them."""
        added, removed = [NO_KEYS], [NO_KEYS]
        query = f"SELECT state, added, removed FROM exports WHERE state IN {UNSETTLED}"
        for state, *blobs in self._database.rows(query):
            for keys, blob in zip(
                (added, removed), blobs if state == "writing" else blobs[::-1], strict=True
            ):
                keys.append(from_blob(blob))
        return union(*added), union(*removed)

    def unsettled(self) -> str:
        """`writing` or `restoring` if tagfix may have changed the files since it last read them, or empty."""
        rows = self._database.rows(
            f"SELECT state FROM exports WHERE state IN {UNSETTLED} ORDER BY number DESC"
        )
        return next(("writing" if state == "writing" else "restoring" for (state,) in rows), "")

    def settle(self) -> None:
        """The files have been read again. A restore that was cut short can still be finished."""
        if self.unsettled():
            self._database.write(
                "UPDATE exports SET state = iif(state = 'missed', 'restored', 'written') "
                f"WHERE state IN {UNSETTLED}",
                [()],
            )

    def _export(self, number: int, batch: int | None, state: str, time: str) -> Export:
        return Export(number, batch, state, time, self._database.folder / "backups" / str(number))
