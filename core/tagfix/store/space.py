"""What the project folder takes on the disk, and freeing what can be spared."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tagfix.errors import TagfixError, require_choice
from tagfix.files import TEMPORARY_NAMES, size_of, writing
from tagfix.store.scrubbing import scrub_captions
from tagfix.store.store import Store

PARTS = {
    "decisions": "Verdicts, edits and settings. Never freed.",
    "suggestions": "The last iteration. Never freed.",
    "models": "The models of earlier iterations. Their figures and suggestions stay.",
    "history": "The suggestions and figures of earlier iterations, which the inspector compares.",
    "cache": "The images' features. The next run encodes the images again.",
    "backups": "The files before each export in place, which restore needs, and replaced captions.",
}
FREEABLE = ("models", "history", "cache", "backups")


@dataclass(frozen=True)
class Space:
    """One part of the project folder."""

    part: str
    bytes: int
    freeable: bool
    description: str


def space_used(store: Store) -> list[Space]:
    """What each part of the project folder takes on the disk."""
    files = _files(store)
    return [Space(part, sum(map(size_of, files[part])), part in FREEABLE, PARTS[part]) for part in PARTS]


def free_space(store: Store, parts: Sequence[str]) -> int:
    """Return the bytes gained."""
    for part in parts:
        require_choice("part to free", part, FREEABLE)
    store.database.require_writer()
    with store.reading:
        export = store.exports.last_unrestored()
        if "backups" in parts and export and export.state != "finished":
            raise TagfixError(
                f"{export.backup}: the last export or restore was not finished, so its backup is needed; "
                "run `tagfix restore`, or `tagfix restore --give-up`"
            )
        before = sum(each.bytes for each in space_used(store))
        if "history" in parts:
            _remove(_files(store)["models"])
        if "backups" in parts:
            store.exports.give_up_all()
            scrub_captions(store)
        for part in set(parts) - {"models"}:
            _remove(_files(store)[part])
        if "models" in parts:
            store.iterations.drop_earlier_models()
        return max(before - sum(each.bytes for each in space_used(store)), 0)


def _files(store: Store) -> dict[str, list[Path]]:
    folder, stored = store.database.folder, store.iterations.files
    numbers = range(1, len(store.iterations.all) + 1)
    return {
        "decisions": [store.database.path],
        "suggestions": [stored.whole(number) for number in numbers[-1:]],
        "models": [stored.whole(number) for number in numbers[:-1]],
        "history": [stored.changes(number) for number in numbers[:-1]],
        "cache": _files_under(store.cache),
        "backups": [
            *_files_under(folder / "backups"),
            *folder.glob("project.format-*.sqlite"),
            *folder.glob(TEMPORARY_NAMES),
        ],
    }


def _files_under(folder: Path) -> list[Path]:
    return [Path(parent, name) for parent, _, names in os.walk(folder) for name in names]


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        with writing(path):
            path.unlink(missing_ok=True)
