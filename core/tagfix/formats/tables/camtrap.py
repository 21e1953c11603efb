"""Camtrap DP: `media.csv` lists the images, and `observations.csv` what each image or event shows."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path

from tagfix.collection import Item, Source
from tagfix.errors import TagfixError
from tagfix.formats.common import columns
from tagfix.formats.common.disk import head_of, read_bytes
from tagfix.formats.common.document import Document
from tagfix.formats.common.suffixes import is_image
from tagfix.formats.common.tag_file import tag_file_format
from tagfix.formats.tables import table
from tagfix.formats.tables.grid import cell_at
from tagfix.formats.tables.header import Table, find_table, fit_of_names
from tagfix.limits import MAX_TAG_FILE_BYTES
from tagfix.wording import counted, some_of

PACKAGE = "datapackage.json"
MEDIA = ("mediaID", "deploymentID", "filePath")
OBSERVATIONS = ("observationID", "deploymentID", "observationType")
"""The columns by which each table is known."""
_TYPES_THAT_ARE_TAGS = ("animal", "human", "vehicle")
_MOST_TABLES = 50
_MAX_EVENTS_PER_IMAGE = 100


def has_columns(header: Sequence[str], names: Sequence[str]) -> bool:
    return set(map(columns.key_of, header)).issuperset(map(columns.key_of, names))


class _Resource:
    """One of the package's tables, whatever its file is called."""

    def __init__(self, source: Source, data: bytes, names: Sequence[str], usual_name: str) -> None:
        folder = source.path.parent
        others = sorted(folder.glob("*.[cCtT][sS][vV]"))[:_MOST_TABLES]
        paths = [source.path] * (source.path.name != PACKAGE) + [folder / usual_name, *others]
        path = next((path for path in paths if _mentions(path, names)), None)
        if path is None:
            raise TagfixError(f"{folder}: has no {usual_name} with the columns {', '.join(names)}; add it")
        data = data if path == source.path else read_bytes(path, MAX_TAG_FILE_BYTES)
        fit = fit_of_names([frozenset({columns.key_of(name)}) for name in names])
        self.path = path
        self.table: Table = find_table(table.read_grid(path, data, source.options, fit), fit)
        if not has_columns(self.table.header, names):
            raise TagfixError(f"{path}: its header lacks one of {', '.join(names)}; correct it")

    def cells(self, name: str) -> list[str]:
        """Empty where the column is missing. R writes nothing as NA."""
        found = columns.matching(self.table.header, (frozenset({columns.key_of(name)}),))
        cells = (cell_at(self.table.grid.rows[row], next(iter(found), None)) for row in self.table.body)
        return ["" if cell == "NA" else cell for cell in cells]

    def chosen(self, names: str | None, option: str) -> list[list[str]]:
        header = self.table.header
        return [self.cells(header[i]) for i in columns.chosen_columns(self.path, header, names, option)]

    def time(self, place: int, cell: str) -> datetime:
        """A time without a zone is compared as it stands."""
        try:
            time = datetime.fromisoformat(cell)
            return time.replace(tzinfo=None) - (time.utcoffset() or time - time)
        except (ValueError, OverflowError) as error:
            cause = f"{cell!r} is no time like 2024-05-01T06:00:00Z; correct it"
            raise self.table.grid.error(self.table.body[place], cause) from error


def _mentions(path: Path, names: Sequence[str]) -> bool:
    head = columns.key_of(head_of(path)[:5000])
    return all(columns.key_of(name) in head for name in names)


def parse(source: Source, data: bytes) -> Document:
    media = _Resource(source, data, MEDIA, "media.csv")
    observations = _Resource(source, data, OBSERVATIONS, "observations.csv")
    ids, names, tags = media.cells("mediaID"), _names(media), _tags(source, observations)
    own: dict[str, list[str]] = defaultdict(list)
    events = []
    for place, (level, id) in enumerate(
        zip(observations.cells("observationLevel"), observations.cells("mediaID"), strict=True)
    ):
        if id and level.lower() != "event":
            own[id] += tags[place]
        else:
            events.append(place)
    kinds = media.cells("fileMediatype")
    images = [place for place, name in enumerate(names) if name and _is_picture(name, kinds[place])]
    shared: dict[int, dict[str, None]] = defaultdict(dict)
    for image, event in _within_events(media, [i for i in images if ids[i] not in own], observations, events):
        shared[image] |= dict.fromkeys(tags[event])

    albums = next(iter(media.chosen(source.options.album_column, "album_column")), [""] * len(names))
    entries = [Item(names[i], tuple(own.get(ids[i]) or shared.get(i, ())), album=albums[i]) for i in images]
    notes = {
        "take the tags of their whole event, which they may not all show": [
            names[i] for i in images if shared.get(i)
        ],
        "have no observation, and count as untagged": [
            names[i] for i in images if ids[i] not in own and i not in shared
        ],
    }
    said = [f"{counted(len(some), 'image')} {what}: {some_of(some)}" for what, some in notes.items() if some]
    for key, observed in (("mediaID", own.keys()), ("deploymentID", observations.cells("deploymentID"))):
        if strays := sorted(set(observed).difference(media.cells(key), [""])):
            said.append(
                f"{media.path.name} lacks {counted(len(strays), f'observed {key}')}: {some_of(strays)}"
            )
    return Document(
        entries,
        notes=said,
        other_data=["the observations' boxes and other columns", "the deployments"],
        companions=[media.path, observations.path, source.path.with_name(PACKAGE)],
    )


def _is_picture(name: str, media_type: str) -> bool:
    return media_type.lower().startswith("image") if media_type else is_image(name)


def _names(media: _Resource) -> list[str]:
    """An address may not show the file's name. That serves instead, unless cameras have repeated it."""
    paths, files = media.cells("filePath"), media.cells("fileName")
    uses = Counter(files)
    return [
        file if uses[file] == 1 and is_image(file) and not is_image(path.partition("?")[0]) else path
        for path, file in zip(paths, files, strict=True)
    ]


def _tags(source: Source, observations: _Resource) -> list[list[str]]:
    """Of each observation: its species, or else what kind of thing was seen."""
    if chosen := observations.chosen(source.options.tags_column, "tags_column"):
        return [[*filter(None, cells)] for cells in zip(*chosen, strict=True)]
    pairs = zip(observations.cells("scientificName"), observations.cells("observationType"), strict=True)
    return [
        [name] if name else [kind.lower()] * (kind.lower() in _TYPES_THAT_ARE_TAGS) for name, kind in pairs
    ]


def _within_events(
    media: _Resource, images: Sequence[int], observations: _Resource, events: Sequence[int]
) -> Iterator[tuple[int, int]]:
    """Each image with each observation of its camera that lasts over the image's time."""
    starts, ends, places = (observations.cells(name) for name in ("eventStart", "eventEnd", "deploymentID"))
    cameras, stamps = media.cells("deploymentID"), media.cells("timestamp")
    events = [event for event in events if starts[event] and ends[event]]
    timed: dict[str, list[tuple[datetime, int]]] = defaultdict(list)
    for image in images if events else ():
        timed[cameras[image]].append((media.time(image, stamps[image]), image))
    for shots in timed.values():
        shots.sort()
    allowed = _MAX_EVENTS_PER_IMAGE * len(images)
    for event in events:
        shots = timed.get(places[event], [])
        first = bisect_left(shots, (observations.time(event, starts[event]), -1))
        last = bisect_right(shots, (observations.time(event, ends[event]), len(stamps)))
        if (allowed := allowed - max(last - first, 0)) < 0:
            raise TagfixError(
                f"{observations.path}: its images lie in more than the limit of {_MAX_EVENTS_PER_IMAGE} "
                "events each; check eventStart and eventEnd"
            )
        yield from ((image, event) for _, image in shots[first:last])


FORMAT = tag_file_format("camtrap-dp", parse, file_name="observations.csv", suffixes=table.DELIMITED)
