"""The folder of the iterations' arrays.

`N.npz` holds all of iteration N. Once it has a successor, `N.changes.npz` holds what differs from that one,
without the model, and `N.npz` can go. So the last iteration stands alone, and a relearned tag costs only
its own pairs.
"""

import io
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import numpy as np

from tagfix.errors import TagfixError
from tagfix.files import replace_file, writing
from tagfix.store.stored_pairs import StoredPairs, identical

Arrays = Mapping[str, np.ndarray]
MODEL_PARTS = ("model/", "fitted/")
NAMES = "names"
"""In a file of changes: the names of all the iteration's arrays, other than its pairs and its model."""


def damaged_iteration(path: Path, cause: Exception) -> TagfixError:
    return TagfixError(
        f"{path}: this iteration is damaged or missing ({cause}); "
        "`tagfix run --reset` learns again and keeps the verdicts"
    )


def under(prefix: str, arrays: Arrays) -> dict[str, np.ndarray]:
    """The arrays whose names start so, by the rest of their names."""
    return {name[len(prefix) :]: arrays[name] for name in arrays if name.startswith(prefix)}


class IterationFiles:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.latest: tuple[int, Arrays] = (-1, {})
        """The iteration last made, with its arrays. The next one starts from them."""
        self._changed: dict[int, frozenset[str]] = {}
        self._whole_pairs = lru_cache(maxsize=2)(self._load_pairs)

    def whole(self, number: int) -> Path:
        return self.folder / f"{number}.npz"

    def changes(self, number: int) -> Path:
        return self.folder / f"{number}.changes.npz"

    def write(self, number: int, arrays: Arrays) -> None:
        with writing(self.folder):
            self.folder.mkdir(exist_ok=True)
            # A database that was brought back from a backup gives its numbers out again.
            self.changes(number).unlink(missing_ok=True)
        self._changed.pop(number, None)
        _save(self.whole(number), arrays, uncompressed=("pairs/", *MODEL_PARTS))
        self._whole_pairs.cache_clear()

    def write_changes(self, number: int, arrays: Arrays, following: Arrays) -> None:
        """`arrays` and `following` are this iteration and the next, both whole."""
        names = [name for name in arrays if not name.startswith(("pairs/", *MODEL_PARTS))]
        changed = {
            n: arrays[n] for n in names if n not in following or not identical(arrays[n], following[n])
        }
        own, later = (StoredPairs.from_arrays(under("pairs/", each)) for each in (arrays, following))
        changed |= {f"pairs/{tag}": rows for tag, rows in own.unlike(later)}
        _save(self.changes(number), changed | {NAMES: np.array(names)})

    @contextmanager
    def opened(self, number: int) -> Iterator[Arrays]:
        """The whole iteration."""
        latest, arrays = self.latest
        if number == latest:
            yield arrays
        else:
            with _opened(self.whole(number)) as file:
                yield file

    def arrays(self, number: int, prefix: str) -> dict[str, np.ndarray]:
        if self.whole(number).exists() or not self._has_changes(number):
            with self.opened(number) as arrays:
                return under(prefix, arrays)
        if prefix.startswith(MODEL_PARTS):
            raise TagfixError(f"iteration {number} has given up its model to a later one; use the last one")
        with _opened(self.changes(number)) as file:
            names = [name for name in file[NAMES].tolist() if name.startswith(prefix)]
        found, last = self._from_changes(number, names)
        if rest := set(names).difference(found):
            with self.opened(last) as arrays:
                found |= {name: arrays[name] for name in rest}
        return under(prefix, {name: found[name] for name in names})

    def pairs(self, number: int, tags: Iterable[int], views: int) -> StoredPairs:
        names = {tag: f"pairs/{tag}" for tag in tags}
        found, last = self._from_changes(number, names.values())
        rows = {
            tag: found[name] if name in found else self._whole_pairs(last).rows_of(tag)
            for tag, name in names.items()
        }
        return StoredPairs.from_rows(rows, views)

    def all_pairs(self, number: int, tags: Iterable[int], views: int) -> StoredPairs:
        return self.pairs(number, tags, views) if self._has_changes(number) else self._whole_pairs(number)

    def _load_pairs(self, number: int) -> StoredPairs:
        return StoredPairs.from_arrays(self.arrays(number, "pairs/"))

    def _from_changes(self, number: int, names: Iterable[str]) -> tuple[dict[str, np.ndarray], int]:
        """Those of the arrays that have changed since, and the whole iteration that has the others."""
        found: dict[str, np.ndarray] = {}
        wanted = set(names)
        while wanted and self._has_changes(number):
            if here := wanted & self._changed[number]:
                with _opened(self.changes(number)) as file:
                    found |= {name: file[name] for name in here}
                wanted -= here
            number += 1
        return found, number

    def _has_changes(self, number: int) -> bool:
        if number not in self._changed and self.changes(number).exists():
            with _opened(self.changes(number)) as file:
                self._changed[number] = frozenset(file)
        return number in self._changed


@contextmanager
def _opened(path: Path) -> Iterator[Arrays]:
    try:
        with np.load(path) as file:
            yield file
    except (OSError, ValueError, EOFError, KeyError, zipfile.BadZipFile) as error:
        raise damaged_iteration(path, error) from error


def _save(path: Path, arrays: Arrays, uncompressed: tuple[str, ...] = ()) -> None:
    """As `np.savez_compressed`, except for the arrays named so, which are large and barely shrink."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", compresslevel=1) as archive:
        for name, array in arrays.items():
            archive.compression = (
                zipfile.ZIP_STORED if name.startswith(uncompressed) else zipfile.ZIP_DEFLATED
            )
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    replace_file(path, content.getvalue())
