"""Text sidecars: `name.txt` with commas (kohya, TagGUI), or `name.jpg.txt` with a tag a line (Hydrus)."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from tagfix.collection import Collection, Item, Source
from tagfix.errors import ChoiceNeeded, TagfixError
from tagfix.formats.base import Edits, Format, check_holds, decided_items, ready
from tagfix.formats.beside import Sidecars, list_both, names_whole_image, pair, shared_conflict
from tagfix.formats.captions import is_prose, tokens_of
from tagfix.formats.disk import counted, read_bytes, some_of
from tagfix.formats.edits import Edit, FileWrite, WritePlan
from tagfix.formats.splice.cells import cell_style, check_spaces_part
from tagfix.formats.splice.taglists import Token, edit_tokens, separator_named
from tagfix.formats.suffixes import stem_of_image
from tagfix.formats.tagfile import merged
from tagfix.formats.text import Text, decode
from tagfix.limits import MAX_SIDECAR_BYTES, MAX_TAGS_PER_IMAGE
from tagfix.progress import Progress

EXTENSIONS = (".txt", ".caption", ".tags")


def extensions_for(chosen: str | None) -> tuple[str, ...]:
    return ("." + chosen.lstrip("*."),) if chosen else EXTENSIONS


class _Folder:
    """The sidecars of a collection, and the habits that they share."""

    def __init__(self, source: Source, progress: Progress | None = None) -> None:
        images, files = list_both(source, progress)
        possible = extensions_for(source.options.sidecar_extension)
        used = [extension for extension in possible if pair(images, files, extension)]
        if len(used) > 1:
            raise ChoiceNeeded(f"{source.path}: has more than one kind of sidecar", "sidecar_extension", used)
        self.sidecars = Sidecars(images, files, (used or possible)[0])
        self.encoding = source.options.encoding
        self.chosen = source.options.separator and separator_named(source.options.separator)

        names = list(self.sidecars.owners)
        sample: list[Text] = []
        for file in names[:: len(names) // 500 + 1]:
            with suppress(TagfixError):  # reported when the file's turn comes
                path = files.folder / file
                sample.append(decode(path, read_bytes(path, MAX_SIDECAR_BYTES), self.encoding))
        self.example = next((text for text in sample if text.content.strip()), None)
        tag_lines = [
            [line for line in text.content[:5000].splitlines() if line.strip() and not is_prose(line)]
            for text in sample
        ]
        lines = [line.strip() for found in tag_lines for line in found]
        with_commas = [line for line in lines if "," in line]
        several_lines = any(len(found) > 1 for found in tag_lines)
        commas = any("," in text.content for text in sample)
        whole_names = self.sidecars.whole_names
        self.by_lines = self.chosen == "\n" or (
            not self.chosen
            and (several_lines or (whole_names and not commas))
            and (not with_commas or (whole_names and 2 * len(with_commas) <= len(lines)))
        )
        chosen = self.chosen or ("," if commas or several_lines or whole_names else None)
        self.style = cell_style(source.path, with_commas or lines, chosen, expect_lists=False)

    def _separator(self, text: Text) -> str:
        if self.chosen or not self.sidecars.whole_names or not names_whole_image(text.path.name):
            return self.style.separator
        return "\n" if self.by_lines else self.style.separator

    def _tokens(self, text: Text) -> list[Token]:
        separator = self._separator(text)
        if text.content.count(separator) > MAX_TAGS_PER_IMAGE:
            raise TagfixError(
                f"{text.path}: has more than the limit of {MAX_TAGS_PER_IMAGE:,} tags; shorten it"
            )
        return tokens_of(text.content, separator)

    def parse(self, path: Path, data: bytes) -> Item:
        text = decode(path, data, self.encoding)
        tokens = self._tokens(text)
        sentences = (text.content[start:end] for start, end, tag, _ in tokens if tag is None)
        return Item("", tuple(token.tag for token in tokens if token.tag), " ".join(sentences))

    def edited(self, item: Item, path: Path, old: bytes | None, edit: Edit) -> bytes:
        if old:
            text = decode(path, old, self.encoding)
        else:
            text = (
                replace(self.example, path=path, content="")
                if self.example
                else decode(path, b"", self.encoding)
            )
        content, tokens = text.content, self._tokens(text)
        newline = (text if "\n" in content or not self.example else self.example).newline
        gaps = [content[left.end : right.start] for left, right in pairwise(tokens)]
        breaks = [index for index, gap in enumerate(gaps) if "\n" in gap or "\r" in gap]
        tagged = [index for index, token in enumerate(tokens) if token.tag]
        one_a_line = len(breaks) == len(gaps) and (self.by_lines or len(tagged) > 1)
        if one_a_line or self._separator(text) == "\n":
            gap, after = ("," if gaps and "," in gaps[-1] else "") + newline, None
        else:
            # kohya reads only the first line, so new tags go at the end of the first line that has tags.
            after = next((index for index in breaks if index >= (tagged or [0])[0]), None)
            separator = self.style.separator
            gap = next((gap for gap in gaps if gap in (separator, separator + " ")), self.style.gap)
        inner = edit_tokens(content, tokens, edit, str, gap, after)
        if tokens and inner:
            new = content[: tokens[0].start] + inner + content[tokens[-1].end :]
        elif inner:
            ending = re.search(r"[\r\n]*\Z", content or (self.example.content[-2:] if self.example else "\n"))
            new = inner + (ending.group() if ending else "")
        else:
            new = newline if tokens else content  # kohya fails on a file of no bytes
        data = text.encode(new)
        before = tuple(token.tag for token in tokens if token.tag)
        check_holds(path, self.parse(path, data).tags, edit.applied_to(before))
        return data


def read(source: Source, progress: Progress) -> Collection:
    folder = _Folder(source, progress)
    items = []
    for image, entries in folder.sidecars.read(folder.parse, progress):
        folder.sidecars.check_agreement(image, [entry.tags for entry in entries])
        items.append(merged(image, entries))
    return folder.sidecars.collection(source, items)


def rewrite(collection: Collection, edits: Edits) -> list[FileWrite]:
    folder = _Folder(collection.source)
    if edits and not folder.chosen and folder.style.separator == " ":
        lists = [item.tags for item in decided_items(collection, edits)]
        check_spaces_part(collection.source.path, lists, expect_lists=False)
    return folder.sidecars.rewrite(collection, edits, folder.edited)


def create(collection: Collection, edits: Edits, target: Path) -> WritePlan:
    extension = extensions_for(collection.source.options.sidecar_extension)[0]
    sharers: dict[str, list[Item]] = defaultdict(list)
    for item in decided_items(collection, edits):
        sharers[stem_of_image(item.path)].append(item)
    files, sentences = [], set[str]()
    for name, items in sharers.items():
        path, tags = target / (name + extension), items[0].tags
        if any(set(item.tags) != set(tags) for item in items):
            raise shared_conflict(path, [item.path for item in items])
        line = ", ".join(tags)
        check_holds(
            path, [piece.strip() for piece in re.split(r"[,\r\n\0]|\|\|\|", line)] if tags else [], tags
        )
        sentences |= set(tags) - {token.tag for token in tokens_of(line, ",")}
        files.append(ready(path, Text(path).encode(line + "\n")))
    if not sentences:
        return WritePlan(files)
    listed = some_of(sorted(sentences))
    return WritePlan(files, [f"{counted(len(sentences), 'tag')} will be read back as a sentence: {listed}."])


FORMAT = Format(name="sidecar", read=read, rewrite=rewrite, create=create)
