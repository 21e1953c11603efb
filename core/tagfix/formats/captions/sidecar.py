"""Text sidecars: `name.txt` with commas (kohya, TagGUI), or `name.jpg.txt` with a tag a line (Hydrus)."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from tagfix.collection import Collection, Item, Problem, ReadOptions, Source
from tagfix.errors import ChoiceNeeded, TagfixError
from tagfix.formats.captions.clues import MARKS
from tagfix.formats.captions.rewriting import Captions, rewrite_captions
from tagfix.formats.captions.style import find_style
from tagfix.formats.common.edits import WritePlan
from tagfix.formats.common.format import Edits, Format, check_holds, decided_items, file_write
from tagfix.formats.common.per_image import Sidecars, list_both, pair, shared_conflict
from tagfix.formats.common.suffixes import stem_of_image
from tagfix.formats.common.tag_file import merged
from tagfix.formats.syntax.json_text import load
from tagfix.formats.syntax.text import Text, decode
from tagfix.limits import MAX_TAGS_PER_IMAGE
from tagfix.progress import Progress
from tagfix.wording import counted, some_of

EXTENSIONS = (".txt", ".caption", ".tags")
_STRUCTURED = {".json": "json", ".xmp": "xmp", ".xml": "", ".yaml": "", ".yml": "", ".toml": ""}
"""Files that an appended tag would break, each with the format that reads it."""
_MOST_WORDS = 10 * MAX_TAGS_PER_IMAGE


def extensions_for(chosen: str | None) -> tuple[str, ...]:
    return ("." + chosen.lstrip("*."),) if chosen else EXTENSIONS


def read(source: Source, progress: Progress) -> Collection:
    sidecars = _sidecars(source, progress)
    files = dict(sidecars.read(partial(_text, source.options.encoding), progress))
    contents = [text.content for texts in files.values() for text in texts]
    style = find_style(source.path, contents, source.options, sidecars.whole_names)
    items, text_first, lines = [], set(), {}
    for image, texts in progress.track("Reading tags", files.items(), len(files)):
        entries = [style.read(text.content) for text in texts]
        sidecars.check_agreement(image, [entry.tags for entry in entries])
        items.append(item := merged(image, entries))
        if len(texts) == 1 and (own := style.lines(texts[0].content)):
            lines[image] = own
        elif item.text and texts[0].content.lstrip().startswith(item.text.partition("\n")[0]):
            text_first.add(image)
    if any(item.text for item in items) and not any(item.tags for item in items):
        message = "the sidecars were read as captions without tags; if they are tags, give --layout tags"
        sidecars.problems.append(Problem(source.path.name, message))
    reading = style.in_words() if contents else ""
    found = sidecars.collection(source, items)
    found = replace(found, reading=reading, text_first=frozenset(text_first), lines=lines)
    return Captions(**vars(found), sidecars=sidecars, files=files, style=style)


def _sidecars(source: Source, progress: Progress) -> Sidecars:
    images, files = list_both(source, progress)
    possible = extensions_for(source.options.sidecar_extension)
    _require_plain(source.path, possible[0], "--input-format")
    used = [extension for extension in possible if pair(images, files, extension)]
    if len(used) > 1:
        raise ChoiceNeeded(f"{source.path}: has more than one kind of sidecar", "sidecar_extension", used)
    return Sidecars(images, files, (used or possible)[0], skips_masks=True)


def _require_plain(path: Path, extension: str, option: str) -> None:
    if (format := _STRUCTURED.get(extension.lower())) is not None:
        remedy = f"give {option} {format}" if format else "name another --sidecar-extension"
        raise TagfixError(f"{path}: {extension} files are no plain lists of tags; {remedy}")


def _text(encoding: str | None, path: Path, data: bytes) -> Text:
    text = decode(path, data, encoding)
    content = text.content
    if len(content) > MAX_TAGS_PER_IMAGE and (
        max(map(content.count, MARKS + "\r\n")) > MAX_TAGS_PER_IMAGE or content.count(" ") > _MOST_WORDS
    ):
        raise TagfixError(f"{path}: has more than the limit of {MAX_TAGS_PER_IMAGE:,} tags; shorten it")
    if re.match(r'\s*[\[{]\s*"', content) and _is_json(text):
        raise TagfixError(f"{path}: holds JSON; give --input-format json and its --sidecar-extension")
    return text


def _is_json(text: Text) -> bool:
    with suppress(TagfixError):
        return bool(load(text))
    return False


def create(collection: Collection, edits: Edits, target: Path) -> WritePlan:
    source = collection.source
    extension = extensions_for(source.options.sidecar_extension if source.format != "json" else None)[0]
    _require_plain(target, extension, "--format")
    sharers: dict[str, list[Item]] = defaultdict(list)
    for item in decided_items(collection, edits):
        sharers[stem_of_image(item.path)].append(item)
    files, lines = [], {}
    for name, items in sharers.items():
        path, tags = target / (name + extension), items[0].tags
        if any(set(item.tags) != set(tags) for item in items):
            raise shared_conflict(path, [item.path for item in items])
        line = ", ".join(tags)
        pieces = re.split(r"[,\r\n\0]|\|\|\||;;;", line) if tags else []
        check_holds(path, [piece.strip() for piece in pieces], tags)
        lines[line + "\n"] = tags
        files.append(file_write(path, Text(path).encode(line + "\n")))
    return WritePlan(files, _misread(target, lines))


def _misread(target: Path, lines: dict[str, tuple[str, ...]]) -> list[str]:
    try:
        style = find_style(target, list(lines), ReadOptions(), whole_names=False)
    except ChoiceNeeded:
        return []
    lost = sorted({tag for line, tags in lines.items() for tag in set(tags) - set(style.read(line).tags)})
    advice = "as a sentence or as other tags (see --layout and --separator)"
    return [f"{counted(len(lost), 'tag')} will be read back {advice}: {some_of(lost)}."] * bool(lost)


FORMAT = Format(name="sidecar", read=read, rewrite=rewrite_captions, create=create)
