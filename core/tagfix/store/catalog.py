"""What the user's files said when they were last read."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from tagfix.collection import Problem
from tagfix.store.annotations import Annotations, load_annotations, save_annotations
from tagfix.store.database import Database

SLOT = np.dtype([(name, "<i4") for name in ("image", "tag", "since", "line", "written", "earlier")])
"""A place in an image's list of tags: see `slots`. `tag` was its name at the log's position `since`.
`written` is what the file calls it now, and `earlier` what it did before the last export."""


@dataclass(frozen=True, eq=False)
class ImageTable:
    """Every image ever seen, by id."""

    paths: list[str]
    listed: np.ndarray
    texts: list[str]
    albums: list[str]

    @cached_property
    def ids(self) -> dict[str, int]:
        """A path belongs to the listed image, if another picture has had it too."""
        ids = {path: image for image, path in enumerate(self.paths)}
        if len(ids) < len(self.paths):
            ids.update((self.paths[image], image) for image in np.flatnonzero(self.listed).tolist())
        return ids

    @cached_property
    def in_order(self) -> np.ndarray:
        """The listed ids by path, so that no result depends on the order in which images came."""
        return np.array(sorted(np.flatnonzero(self.listed).tolist(), key=self.paths.__getitem__), np.int64)

    @cached_property
    def folders(self) -> list[str]:
        deepest = {path.rpartition("/")[0] for path in compress(self.paths, self.listed.tolist())}
        parts = [folder.split("/") for folder in deepest if folder]
        return sorted({"/".join(names[: depth + 1]) for names in parts for depth in range(len(names))})


@dataclass(frozen=True, eq=False)
class Catalog:
    images: ImageTable
    in_files: np.ndarray
    """The pairs that the files hold now, each image's in the file's order."""
    line_pairs: np.ndarray
    """Those of each sidecar that has several lists, line after line, with their `line_numbers`."""
    line_numbers: np.ndarray
    slots: np.ndarray
    """The `SLOT` rows of the images whose tags an export has changed."""
    evidence: np.ndarray
    """The pairs that the files would hold if tagfix had never exported: its own work is no evidence."""
    evidence_since: np.ndarray
    """The log's position when each of those was first read. Only later edits touch it."""
    absent: np.ndarray
    """Sorted pairs that the files call checked and absent."""
    parents: dict[str, list[str]]
    """The keyword hierarchy as the files spell it. `State.keywords` has it as decided."""
    hierarchy: np.ndarray
    """Its links as evidence: keys of a tag, with its parent in the place of the image."""
    hierarchy_since: np.ndarray
    nested: bool
    """Whether the files' format can give any tag a path."""
    branches: list[str]
    """See `Collection.branches`."""
    internal_tags: frozenset[str]
    unread: np.ndarray
    """Images whose tag file could not be read. They keep their last known tags, and are not exported."""
    problems: list[Problem]
    splits: dict[str, np.ndarray]
    """The sorted ids of each split's images, where several splits were opened together."""
    annotations: dict[str, Annotations]
    """By annotator's name."""


ARRAYS = (
    "in_files",
    "line_pairs",
    "line_numbers",
    "evidence",
    "evidence_since",
    "absent",
    "hierarchy",
    "hierarchy_since",
    "unread",
)


def load_catalog(database: Database) -> Catalog:
    rows = database.rows("SELECT path, listed, text, album FROM images ORDER BY id")
    paths, listed, texts, albums = ([row[column] for row in rows] for column in range(4))
    return Catalog(
        ImageTable(paths, np.array(listed, bool), texts, albums),
        parents=database.fact("parents") or {},
        slots=database.array("slots").view(SLOT),
        nested=bool(database.fact("nested")),
        branches=database.fact("branches") or [],
        internal_tags=frozenset(database.fact("internal_tags") or ()),
        problems=[Problem(*problem) for problem in database.fact("problems") or ()],
        splits={name: np.array(ids, np.int64) for name, ids in (database.fact("splits") or {}).items()},
        annotations=load_annotations(database),
        **{name: database.array(name) for name in ARRAYS},
    )


def save_catalog(database: Database, catalog: Catalog, stored: Catalog) -> bool:
    """Write what differs from the stored catalog, and say whether anything did."""
    arrays = [
        name
        for name in (*ARRAYS, "slots")
        if not np.array_equal(getattr(catalog, name), getattr(stored, name))
    ]
    with database.transaction():
        if catalog.images is not stored.images:
            old = _image_rows(stored.images)
            database.write(
                "INSERT INTO images (id, path, listed, text, album, size, modified, digest) "
                "VALUES (?, ?, ?, ?, ?, 0, 0, '') "
                "ON CONFLICT (id) DO UPDATE SET path = excluded.path, listed = excluded.listed, "
                "text = excluded.text, album = excluded.album",
                (row for row in _image_rows(catalog.images) if row[0] >= len(old) or row != old[row[0]]),
            )
        for name in arrays:
            database.set_array(name, getattr(catalog, name).view(np.int64))
        for name, value in _facts(catalog).items():
            database.set_fact(name, value)
        annotated = save_annotations(database, catalog.annotations, stored.annotations)
    return (
        bool(arrays) or annotated or catalog.images is not stored.images or _facts(catalog) != _facts(stored)
    )


def _facts(catalog: Catalog) -> dict[str, object]:
    problems = [list(problem) for problem in catalog.problems]
    return {
        "parents": catalog.parents,
        "nested": catalog.nested,
        "branches": catalog.branches,
        "internal_tags": sorted(catalog.internal_tags),
        "problems": problems,
        "splits": {name: ids.tolist() for name, ids in catalog.splits.items()},
    }


def _image_rows(images: ImageTable) -> list[tuple[int, str, bool, str, str]]:
    ids = range(len(images.paths))
    return list(zip(ids, images.paths, images.listed.tolist(), images.texts, images.albums, strict=True))


class TagNames:
    """Each name ever met has an id for good. A rename moves pairs from one id to another."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.names: list[str] = [name for (name,) in database.rows("SELECT name FROM tags ORDER BY id")]
        self.ids = {name: tag for tag, name in enumerate(self.names)}

    def register(self, names: list[str]) -> np.ndarray:
        """The ids of these names, new ones included. Call it outside any transaction that may fail."""
        with self._database.lock:
            if new := [name for name in dict.fromkeys(names) if name not in self.ids]:
                numbered = list(enumerate(new, len(self.names)))
                self._database.write("INSERT INTO tags VALUES (?, ?)", numbered)
                self.names.extend(new)
                self.ids.update((name, tag) for tag, name in numbered)
        return np.array([self.ids[name] for name in names], np.int64)
