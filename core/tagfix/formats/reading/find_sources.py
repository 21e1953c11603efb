"""Finding the sources of tags that a folder or a file offers."""

import os
from collections import defaultdict, deque
from collections.abc import Mapping
from dataclasses import replace
from itertools import filterfalse, islice
from pathlib import Path

from tagfix.collection import ReadOptions, Source
from tagfix.errors import ChoiceNeeded, TagfixError
from tagfix.formats import class_folders, coco, voc, yolo
from tagfix.formats.captions import sidecar
from tagfix.formats.common.disk import Listing, head_of, is_file, is_folder, is_hidden, list_folder
from tagfix.formats.common.ignoring import ignored_by
from tagfix.formats.common.image_paths import images_near
from tagfix.formats.common.per_image import pair
from tagfix.formats.common.split_names import (
    ANY_SPLIT,
    files_of_splits,
    is_data_set,
    pattern_of,
    rank,
    split_folder,
    split_of,
)
from tagfix.formats.common.suffixes import is_image, suffix_of, without_suffix
from tagfix.formats.huggingface.loading import METADATA_NAMES
from tagfix.formats.json_sidecars import json_files, takeout
from tagfix.formats.keywords import embedded, xmp
from tagfix.formats.reading.sniffing import could_be_tag_file, lists_images, sniff
from tagfix.formats.registry import FORMATS, format_named
from tagfix.formats.shards import reading as shards
from tagfix.formats.tables import image_list, table

_FIRST_ENTRIES = 5_000
_FIRST_FOLDERS = 100
_MOST_TAG_FILES = 50


def candidate_sources(path: Path, options: ReadOptions) -> list[Source]:
    """Every source of tags at a path. Only the files' starts are read, so a source may still fail to read."""
    path = _absolute(path)
    if is_data_set(whole := Source(path, "", options)):
        return [replace(whole, format=part.format) for part in sources_of_splits(whole)[:1]]
    if path.is_dir() and options.tag_file:
        path = _absolute(path / options.tag_file)
        return _file_sources(path, options) if path.is_file() else []
    if path.is_dir():
        return _with_data_sets(path, _folder_sources(path, options))
    return _file_sources(path, options) if path.is_file() else []


def find_source(path: Path, options: ReadOptions) -> Source:
    """The one source of tags at a path."""
    if options.input_format:
        format_named(options.input_format)
    if options.images and Path(options.images).is_file():
        raise TagfixError(f"{options.images}: is a file; give --images the folder that holds the images")
    sources = candidate_sources(path, options)
    if len(sources) == 1:
        return sources[0]
    if not sources:
        raise TagfixError(_why_none(path, options))
    folder = _absolute(path)
    names = [
        source.options.tag_file or source.format
        if source.path == folder
        else source.path.relative_to(folder).as_posix()
        for source in sources
    ]
    cause = f"{path}: holds more than one source of tags ({', '.join(names)})"
    if all(source.path != folder or is_data_set(source) for source in sources):
        raise ChoiceNeeded(cause, "tag_file", names)
    raise ChoiceNeeded(cause, "input_format", list(dict.fromkeys(source.format for source in sources)))


def sources_of_splits(whole: Source) -> list[Source]:
    """The tag files of a data set. A list of test images without their tags is none."""
    folder, options = whole.path, replace(whole.options, tag_file=None)
    names = files_of_splits(folder, whole.options.tag_file or ANY_SPLIT)
    names = list(filterfalse(ignored_by(options.ignore), names))
    names = [name for name in names if sniff(folder / name, options, named=False)] or names
    sources = [
        source
        for name in names
        for source in _file_sources(folder / name, replace(options, images=_images_of_split(options, name)))
        if format_named(source.format).file_name
    ]
    return [source for source in sources if _family(source) == _family(sources[0])]


def split_sources(whole: Source, examples: Mapping[str, str]) -> list[tuple[str, Source]]:
    """Each split with the source that it is when opened alone. `examples` has an image of each."""
    if is_data_set(whole):
        parts = (replace(part, options=ReadOptions()) for part in sources_of_splits(whole))
        return [(split_of(part.path.relative_to(whole.path).as_posix()), part) for part in parts]
    folders = {split: split_folder(image.rpartition("/")[0]) for split, image in examples.items()}
    options = ReadOptions(input_format=whole.format)
    return [
        (split, Source(whole.path / folder, whole.format, options))
        for split, folder in folders.items()
        if folder and whole.path.is_dir()
    ]


def _images_of_split(options: ReadOptions, name: str) -> str | None:
    """`--images` names the folder of the whole data set, which may have one for each split."""
    if not options.images:
        return None
    own = (Path(options.images, folder) for folder in (name.rpartition("/")[0], split_of(name)) if folder)
    return str(next((folder for folder in own if folder.is_dir()), options.images))


def _family(source: Source) -> str:
    return "csv" if source.format in table.LAYOUTS else source.format


def _with_data_sets(folder: Path, sources: list[Source]) -> list[Source]:
    """Tag files whose names differ only in the split are one source."""
    groups: dict[tuple[str, str], list[Source]] = defaultdict(list)
    for source in sources:
        groups[pattern_of(source.path.relative_to(folder).as_posix()), _family(source)].append(source)
    found = []
    for (pattern, _), group in groups.items():
        first = min(group, key=lambda source: rank(split_of(source.path.relative_to(folder).as_posix())))
        whole = Source(folder, first.format, replace(first.options, tag_file=pattern))
        found += [whole] if group[1:] and ANY_SPLIT in pattern else group
    return found


def _absolute(path: Path) -> Path:
    """A file that is a link stays where it is, since its images lie beside the link."""
    path = path.expanduser() if str(path).startswith("~/") else path
    return Path(os.path.realpath(path)) if path.is_dir() else Path(os.path.realpath(path.parent)) / path.name


def _why_none(path: Path, options: ReadOptions) -> str:
    if path.is_dir() and options.tag_file:
        return f"{path / options.tag_file}: no such tag file; check --tag-file"
    if not path.exists():
        return f"{path}: no such file or folder; check the path"
    if not os.access(path, os.R_OK):
        return f"{path}: cannot be read; check its permissions"
    if path.is_dir() and options.input_format and format_named(options.input_format).file_name:
        return (
            f"{path}: holds no {options.input_format} file; give the file itself, or another --input-format"
        )
    if path.is_dir() and options.ignore:
        return f"{path}: holds no images that --ignore leaves in; give another pattern, or '' for none"
    if path.is_dir():
        shards.refuse_unreadable(list_first_files(path, options.ignore)[0])
        return f"{path}: holds no images and no tag file; check the path, or give --images their folder"
    if not path.stat().st_size:
        return f"{path}: is empty; save or export it again"
    if is_image(path.name) or path.suffix.lower() in (".xmp", *sidecar.EXTENSIONS):
        return f"{path}: belongs to a single image; open the folder that holds the collection"
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        return f"{path}: tagfix does not read {path.suffix} files; save the table as xlsx or CSV"
    if path.suffix.lower() == ".json" and not head_of(path).lstrip().startswith(("{", "[")):
        return f"{path}: is not valid JSON; delete what stands before its first {{ or ["
    return f"{path}: is in no format that tagfix knows; name one with --input-format: {', '.join(FORMATS)}"


def _file_sources(path: Path, options: ReadOptions) -> list[Source]:
    if is_image(path.name):
        return []
    if path.suffix.lower() in yolo.SUFFIXES:
        return [yolo.source_of(path, options)]
    name = options.input_format or shards.format_of_file(path) or sniff(path, options, named=True)
    if name in table.LAYOUTS and path.suffix.lower() in table.WORKBOOKS:
        name = "xlsx"  # the option still sets the layout
    if name and not (format_named(name).file_name or format_named(name).is_shards):
        return [Source(path.parent, name, options)]
    return [Source(path, name, options)] if name else []


def _folder_sources(folder: Path, options: ReadOptions) -> list[Source]:
    wanted = options.input_format
    if wanted and not format_named(wanted).file_name:
        return [Source(folder, wanted, options)]
    listing, complete = list_first_files(folder, options.ignore)
    files = _tag_files(listing, options)
    if wanted:
        # A split stays with its data set even if, alone, it looks like another layout.
        patterns = {source.path: pattern_of(source.path.relative_to(folder).as_posix()) for source in files}
        chosen = {patterns[source.path] for source in files if source.format == wanted}
        same = [Source(path, wanted, options) for path in patterns if patterns[path] in chosen]
        kin = [source.path for source in files if source.path.suffix.lower() in format_named(wanted).suffixes]
        return same or [Source(path, wanted, options) for path in kin]
    if options.images:
        images = (
            list_first_files(Path(options.images), options.ignore)[0]
            if files
            else list_folder(Path(options.images).resolve(), ignore=options.ignore)
        )
    else:
        images = listing if files else images_near(listing)
    names = _formats_beside(images, listing, options, alone=not files)
    names = names or shards.formats_in(listing)
    if not files and not complete and names in ([], ["embedded"]):
        listing = list_folder(folder, ignore=options.ignore)
        images = images if options.images else images_near(listing)
        names = _formats_beside(images, listing, options, alone=True)
    if not files and not names and images.image_files:
        if class_folders.recognises(images):
            return [Source(folder, "folders", options)]
        # Reading a table with unusual column names asks which is which: better than finding no tags.
        tables = [folder / name for name in listing.other_files if "/" not in name]
        files = [Source(path, "csv", options) for path in tables if lists_images(path)]
        lists = (path for path in tables[:_MOST_TAG_FILES] if path.suffix.lower() == ".txt")
        files += [
            Source(path, "image-list", options) for path in lists if image_list.recognises(head_of(path))
        ]
        names = [] if files else ["sidecar"]
    only_lists = {source.format for source in files} == {"image-list"}
    if only_lists and not names and class_folders.recognises(images):  # They may name what a list numbers.
        names = ["folders"]
    if options.sidecar_extension and (chosen := {"sidecar", "json"}.intersection(names)):
        return [Source(folder, chosen.pop(), options)]
    return files + [Source(folder, name, options) for name in names]


def list_first_files(folder: Path, ignore: str | None) -> tuple[Listing, bool]:
    """The first files of the first folders, with every tag file at the top; and whether that is all."""
    listing, complete = Listing(folder), True
    known = [name for name in METADATA_NAMES if is_file(folder / name)]
    pending, is_ignored = deque([""]), ignored_by(ignore)

    def counts(name: str) -> bool:
        return not is_hidden(name) and not is_ignored(prefix + name)

    for _ in range(_FIRST_FOLDERS):
        if not pending or len(listing.image_files) > 4 * _FIRST_ENTRIES:
            break
        prefix = pending.popleft()
        try:
            with os.scandir(folder / prefix) as entries:
                seen = list(islice(entries, _FIRST_ENTRIES if prefix or known else None))
        except OSError:
            continue
        names = {entry.name for entry in seen if not is_folder(entry)}
        if len(seen) == _FIRST_ENTRIES:
            complete = False
            names.update(
                name for name in (*METADATA_NAMES, "_classes.csv") if is_file(folder / prefix / name)
            )
        for name in sorted(filter(counts, names)):
            (listing.image_files if is_image(name) else listing.other_files).append(prefix + name)
        pending += sorted(
            f"{prefix}{entry.name}/" for entry in seen if is_folder(entry) and counts(entry.name)
        )
    return listing, complete and not pending


def _tag_files(listing: Listing, options: ReadOptions) -> list[Source]:
    """The tag files nearest the top. One further down is taken for a part, or for an earlier export."""
    stems = set(map(without_suffix, listing.image_files))
    possible = [
        name
        for name in listing.other_files
        if could_be_tag_file(name)
        and (suffix_of(name) not in (".json", ".xml") or without_suffix(name) not in stems)
        and not is_image(without_suffix(name))
    ]
    for depth in range(3):
        level = sorted(
            (name for name in possible if name.count("/") == depth),
            key=lambda name: name.endswith(("json", "xml")),
        )
        paths = [listing.folder / name for name in level[:_MOST_TAG_FILES]]
        if found := [
            Source(path, name, options) for path in paths if (name := sniff(path, options, named=False))
        ]:
            captions = {
                coco.captions_beside(source.path) for source in found if "instances" in source.path.name
            }
            return [source for source in found if source.format != "coco" or source.path not in captions]
    return []


def _formats_beside(images: Listing, files: Listing, options: ReadOptions, alone: bool) -> list[str]:
    """The formats with a file for each image. `alone` says that the folder has no tag file."""
    names = [name for name, module in (("yolo", yolo), ("voc", voc)) if module.recognises(images, files)]
    names += sidecar_formats(images, files, options, is_yolo="yolo" in names)
    with_xmp = pair(images, files, xmp.EXTENSION)
    # A RAW editor's bare sidecars, or the keywords in a few downloaded photos, rival no other source.
    unrivalled = alone and not names
    if with_xmp and xmp.has_keywords(files.folder, list(with_xmp.values())):
        names.append("xmp")
    if images.folder == files.folder:
        others = [image for image in images.images if "xmp" not in names or image not in with_xmp]
        sample_size, enough = (200, 0.0) if unrivalled else (10, 0.5)
        if embedded.share_with_keywords(images.folder, others, sample_size) > enough:
            names.append("embedded")
    if with_xmp and unrivalled and not names:
        names.append("xmp")
    return names


def sidecar_formats(images: Listing, files: Listing, options: ReadOptions, is_yolo: bool) -> list[str]:
    """One format or none. Text sidecars come first, since they are what training reads."""
    extensions = {extension.lower() for extension in sidecar.extensions_for(options.sidecar_extension)}
    has_text = any(pair(images, files, each) for each in extensions - ({".txt"} if is_yolo else set()))
    asked_for_json = json_files.EXTENSION in extensions
    if options.sidecar_extension and not asked_for_json:
        return ["sidecar"] * has_text
    if (asked_for_json or not has_text) and takeout.recognises(images, files):
        return ["takeout"]
    if json_files.pair_in_eagle(images, files, ""):
        return ["eagle"]
    if asked_for_json:
        return ["json"] * has_text
    records = json_files.sample_records(images, files, options)
    if any(json_files.holds_tags(record, options) for record in records):
        only_captions = all(json_files.caption_copy(record, options.encoding) for record in records)
        if only_captions or not has_text:
            return ["json"]
    if not records and not has_text and pair(images, files, json_files.EXTENSION):
        return ["json"]  # None could be parsed, and reading them says why.
    return ["sidecar"] * has_text
