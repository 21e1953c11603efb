"""Pascal VOC: an image's tags are the objects in its XML file, and its classes in `ImageSets/Main`."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tagfix.collection import Collection, Item, Problem, Source
from tagfix.errors import TagfixError
from tagfix.formats.common.disk import Listing, digest_of, head_of, read_bytes
from tagfix.formats.common.format import Format
from tagfix.formats.common.per_image import Sidecars, list_both, pair_across_folders
from tagfix.formats.common.split_names import SPLIT_NAMES, grouped, unlabelled_splits
from tagfix.formats.common.suffixes import stem_of_image, without_suffix
from tagfix.formats.common.tag_file import merged
from tagfix.formats.syntax.text import decode
from tagfix.formats.syntax.xml_text import decode_xml, parse_xml
from tagfix.limits import MAX_TAG_FILE_BYTES
from tagfix.progress import Progress
from tagfix.wording import counted, some_of

_LISTS = "ImageSets/Main/"
_MARKS = {"1": True, "0": True, "-1": False}
"""0 stands for an object that is there, but difficult to see."""


def recognises(images: Listing, files: Listing) -> bool:
    paired = list(pair_across_folders(images, files, ".xml").values())
    return any("<annotation" in head_of(files.folder / found[0]) for found in paired[:5]) or (
        bool(images.image_files) and any(tag for _, _, tag, _ in _lists(files))
    )


def _lists(files: Listing) -> Iterator[tuple[str, str, str, str]]:
    """Each list with the folder of its data set, its class, if any, and its set, as in `dog_train.txt`."""
    for name in files.other_files:
        home, found, file = name.partition(_LISTS)
        if found and file.endswith(".txt"):
            tag, _, subset = file.removesuffix(".txt").rpartition("_")
            yield name, home, tag, subset


def read(source: Source, progress: Progress) -> Collection:
    def parse(path: Path, data: bytes) -> Item:
        root = parse_xml(decode_xml(path, data, source.options.encoding))
        if root.local != "annotation":
            raise TagfixError(f"{path}: is not a Pascal VOC annotation; move it elsewhere")
        # Only direct children: a person's `part`, such as a hand, has a name too.
        return Item("", tuple(filter(None, (found.text_of("name") for found in root.all("object")))))

    sidecars = Sidecars(*list_both(source, progress), ".xml", pair_across_folders)
    entries = {
        image: found
        for image, found in sidecars.read(parse, progress)
        if not image.rpartition("/")[0].rpartition("/")[2].startswith("Segmentation")  # masks, not photos
    }
    members, zeros = _read_lists(source, sidecars, entries)
    stated = {image for image, found in entries.items() if found and image not in zeros}
    withheld = unlabelled_splits(members, stated | sidecars.unread)
    entries |= {image: [] for image in withheld}
    sidecars.withhold(withheld)
    if bare := [image for image, found in entries.items() if not found and image not in sidecars.unread]:
        message = f"nothing annotates {counted(len(bare), 'image')}, which count as untagged: {some_of(bare)}"
        sidecars.problems.append(Problem(bare[0], message))
    collection = sidecars.collection(source, [merged(image, found) for image, found in entries.items()])
    return replace(collection, splits=grouped(members))


def _read_lists(
    source: Source, sidecars: Sidecars, entries: dict[str, list[Item]]
) -> tuple[list[tuple[str, str]], set[str]]:
    """Add what the lists of classes say to `entries`.

    Gives each image with its split, and the images that have no XML file and 0 in every test list.
    That is how the challenge withholds the labels of its test images.
    """
    members = []
    marks: dict[str, set[str]] = defaultdict(set)
    by_id: dict[str, list[str]] = defaultdict(list)
    for image in entries:
        by_id[without_suffix(image.rpartition("/")[2])].append(image)
    unknown: dict[str, None] = {}
    for name, home, tag, subset in _lists(sidecars.files):
        path = sidecars.files.folder / name
        data = read_bytes(path, MAX_TAG_FILE_BYTES)
        sidecars.digests[path] = digest_of(data)
        present, absent = Item("", (tag,)), Item("", ())
        lines = decode(path, data, source.options.encoding).content.splitlines()
        for number, line in enumerate(map(str.strip, lines), 1):
            *words, mark = line.rsplit(None, 1) or [""]
            marked = bool(tag and words)
            if marked and mark not in _MARKS and line not in by_id:
                raise TagfixError(f"{path}, line {number}: is not an image and 1, 0 or -1; correct it")
            marked = marked and mark in _MARKS
            key = stem_of_image((words[0] if marked else line).rpartition("/")[2])
            images = [
                image for image in by_id.get(key, ()) if source.options.images or image.startswith(home)
            ]
            if key and not images:
                unknown[key] = None
            for image in images:
                if marked:
                    entries[image].append(present if _MARKS[mark] else absent)
                    marks[image].add(mark if subset.startswith("test") else "")
                if subset in SPLIT_NAMES:
                    members.append((image, subset))
    if unknown:
        message = f"lists {counted(len(unknown), 'image')} that cannot be found: {some_of([*unknown])}"
        sidecars.problems.append(Problem(_LISTS.rstrip("/"), message))
    return members, {image for image, own in marks.items() if own == {"0"} and image not in sidecars.of}


FORMAT = Format(name="voc", read=read, other_data=lambda collection: ["the boxes"])
