"""How a collection's sidecars are written: the layout, the separator and kohya's weights."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from tagfix.collection import Item, Lines, ReadOptions
from tagfix.errors import ChoiceNeeded, require_choice
from tagfix.formats.captions import kohya, words
from tagfix.formats.captions.clues import FULL_STOPS, MARKS, Clues, pieces_of
from tagfix.formats.captions.layout import LAYOUTS, CaptionFinder, find_layout
from tagfix.formats.syntax.separators import find_gap, find_separator, separator_in_words
from tagfix.formats.syntax.tag_lists import WHOLE, Token, marks_of, separator_named, split_tags, split_tokens

CAPTION = "\0"
"""Stands for a caption while the tags around it are read or changed. No file holds this character."""
LINE_BREAK = re.compile(r"(\r\n?|\n)")
_SAMPLE_FILES = 1000
_SAMPLE_CHARACTERS = 5000
_MARK = f"[{re.escape(MARKS)}]"
_UNDERSCORE = re.compile(r"[^\W_]_[^\W_]")
_STRETCH = re.compile(r"\0|[^\0\r\n]+")
_JOINT_BEFORE_CAPTION = re.compile(rf"(?:\|\|\||{_MARK}|(?<=[^.\s])[{FULL_STOPS}])\Z")
_JOINT_AFTER_CAPTION = re.compile(rf"\s*(?:\|\|\||{_MARK}(?=\s)|(?![;|]){_MARK})")


class Masked(NamedTuple):
    """A sidecar whose captions are taken out, so that no change to the tags can reach them."""

    content: str
    captions: list[str]

    @property
    def text(self) -> str:
        return re.sub(r"\r\n?", "\n", "\n".join(self.captions))

    def whole(self) -> str:
        parts = zip(self.content.split(CAPTION), [*self.captions, ""], strict=True)
        return "".join(part + caption for part, caption in parts)


@dataclass(frozen=True)
class Style:
    finder: CaptionFinder
    separator: str = ","
    gap: str = ", "
    one_a_line: bool = False
    brackets: str = "("
    """The opening brackets that give a tag weight."""
    final_stop: bool = False
    """Whether lists of tags end in a full stop, which is then no part of the last tag."""
    caption_first: bool = False
    joint: str = ", "
    """What usually stands between the tags and the caption."""

    def in_words(self) -> str:
        layout = f"Read as {LAYOUTS[self.finder.layout]} (layout {self.finder.layout})"
        parted = f", with {separator_in_words(self.separator)} between the tags"
        return layout + parted * (self.finder.layout != "text") + "."

    def masked(self, content: str) -> Masked:
        parts, captions, done = [], [], 0
        for start, end in self.finder.spans(content):
            parts.append(content[done:start])
            captions.append(content[start:end])
            done = end
        return Masked(CAPTION.join([*parts, content[done:]]), captions)

    def read(self, content: str) -> Item:
        masked = self.masked(content)
        if masked.captions or self._more_than_a_list.search(content):
            tags = tuple(token.tag for token in self.tokens(masked.content) if token.tag)
        else:
            tags = split_tags(content, self.separator)
        return Item("", tags, masked.text)

    def lines(self, content: str) -> Lines:
        """The tags on each line, if several lines have lists. A file with a tag a line is one list."""
        if self.separator == "\n" or not LINE_BREAK.search(content.strip()):
            return ()
        masked = self.masked(content).content
        lines = tuple(filter(None, map(self.tags_in, LINE_BREAK.split(masked))))
        return lines if len(lines) > 1 and any(len(line) > 1 for line in lines) else ()

    def tags_in(self, masked: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(token.tag for token in self.tokens(masked) if token.tag))

    @cached_property
    def _more_than_a_list(self) -> re.Pattern[str]:
        """A full stop at the end of a line, a bracket at the start of a tag, or other syntax of kohya's."""
        marks = re.escape("".join(marks_of(self.separator)))
        return re.compile(
            rf"[{FULL_STOPS}][^\S\r\n]*+(?:\r|$)|(?:^|[{marks}\r])[^\S\r\n]*+[(\[]|\{{|\|\|\||;;;",
            re.MULTILINE,
        )

    def tokens(self, content: str) -> list[Token]:
        """The tags of masked content, and its captions as tokens without a tag."""
        return [token for part in self.parts(content) for token in kohya.tokens_of(content, part)]

    def parts(self, content: str) -> Iterator[Token | kohya.Weighted]:
        for start, end in self._lists(content):
            listed = content[start:end]
            if listed == CAPTION:
                yield Token(start, end, None)
            elif self.separator in ("\n", WHOLE) or not kohya.SYNTAX.search(listed):
                yield from (_moved(token, start) for token in split_tokens(listed, self.separator))
            else:
                for part in kohya.parts_of(listed, self.separator, self.brackets):
                    if isinstance(part, Token):
                        yield _moved(part, start)
                    else:
                        members = [_moved(member, start) for member in part.members]
                        yield part._replace(start=part.start + start, end=part.end + start, members=members)

    def lists(self, content: str) -> list[str]:
        """The lists of tags in a file, one for each line or each side of a caption."""
        masked = self.masked(content).content
        return [listed for start, end in self._lists(masked) if (listed := masked[start:end].strip(" \t\0"))]

    def _lists(self, content: str) -> Iterator[tuple[int, int]]:
        for found in _STRETCH.finditer(content):
            start, end = found.span()
            if found.group() == CAPTION:
                yield start, end
                continue
            if content[start - 1 : start] == CAPTION and (
                joint := _JOINT_AFTER_CAPTION.match(content, start, end)
            ):
                start = joint.end()
            before_caption = content[end : end + 1] == CAPTION
            end = start + len(content[start:end].rstrip())
            if before_caption and (joint := _JOINT_BEFORE_CAPTION.search(content, max(start, end - 3), end)):
                end = joint.start()
            elif self._ends_in_stop(content[start:end]):
                end -= 1
            yield start, end

    def _ends_in_stop(self, listed: str) -> bool:
        """`sun.` is the tag `sun` at the end of a list, while `warner bros.` is a tag as it stands."""
        if len(listed) < 2 or listed[-1] not in FULL_STOPS or listed[-2] == ".":
            return False
        bare = re.split(_MARK, listed[:-1])[-1].strip()
        return bool(bare) and (self.final_stop or self.finder.clues.files_with(bare) > 0)


def _moved(token: Token, offset: int) -> Token:
    return token._replace(start=token.start + offset, end=token.end + offset) if offset else token


def sample_of(contents: Sequence[str]) -> list[str]:
    distinct = [content for content in dict.fromkeys(contents) if content.strip()]
    return [content[:_SAMPLE_CHARACTERS] for content in distinct[:: len(distinct) // _SAMPLE_FILES + 1]]


def find_style(path: Path, contents: Sequence[str], options: ReadOptions, whole_names: bool) -> Style:
    """`whole_names` says that the files are named as Hydrus names them, like `photo.jpg.txt`."""
    if options.layout:
        require_choice("layout", options.layout, list(LAYOUTS))
    chosen = separator_named(options.separator) if options.separator else None
    sample = sample_of(contents)
    spaced = chosen == " " or (not chosen and _are_word_lists(path, sample, options.layout))
    clues = Clues(dict.fromkeys(contents), spaced)
    style = Style(find_layout(path, sample, clues, options.layout))

    files = [style.lists(content) for content in sample]
    lists = [listed for own in files for listed in own]
    several_lines = [
        len(own) > 1 and "\n" in content.strip() for own, content in zip(files, sample, strict=True)
    ]
    separator = chosen or _separator(path, lists, sum(several_lines), len(files), whole_names, spaced)
    marked = sum(len(split_tags(listed, separator)) > 1 for listed in lists)
    ends = [own[-1][-1] in FULL_STOPS for own, content in zip(files, sample, strict=True) if own]
    style = replace(
        style,
        separator=separator,
        gap=find_gap(lists, separator),
        one_a_line=separator == "\n" or (any(several_lines) and not marked),
        brackets=_weighting_brackets(lists, clues),
        final_stop=sum(ends) > max(1, len(ends) / 2),
    )
    return _with_joint(style, sample)


def _are_word_lists(path: Path, sample: Sequence[str], layout: str | None) -> bool:
    """Whether the files are words between spaces, with none of the small words or marks of a sentence."""
    lines = [line.strip() for content in sample for line in content.splitlines()]
    lines = [line for line in lines if line and line[-1] not in FULL_STOPS]
    long = [line for line in lines if len(line.split()) > 2]
    if 5 * sum(len(pieces_of(line)) > 1 for line in lines) > len(lines):
        return False
    if 2 * len(long) <= len(lines):
        return _have_spaced_lines(path, sample)
    if layout == "tags":
        return True
    bare = [line for line in long if not line[0].isupper() and words.SMALL.isdisjoint(line.split())]
    if 5 * len(bare) < 4 * len(long) or len(bare) < 2:
        return False
    # Without a list of its small words, a language's captions look just like this.
    foreign = [line for line in bare if "_" not in line and not words.UNSPACED.sub("", line).isascii()]
    if 2 * len(foreign) > len(bare) and not layout:
        cause = f"{path}: {foreign[0][:100]!r} could be tags between spaces, or a caption"
        raise ChoiceNeeded(cause, "layout", ["tags", "text"])
    return True


def _have_spaced_lines(path: Path, sample: Sequence[str]) -> bool:
    """Whether files of mostly short lines, such as one for each kind of tag, have several tags on some."""
    phrases = [
        [found for line in content.splitlines() if len(found := line.split()) > 1 and _is_bare(found)]
        for content in sample
    ]
    joined = [phrase for own in phrases for phrase in own if _has_joined_words(phrase)]
    files_with_joined = sum(any(map(_has_joined_words, own)) for own in phrases)
    if 2 * files_with_joined > len(sample) and 2 * len(joined) > sum(map(len, phrases)):
        return True
    # A tag of several words recurs whole. Of a list, only the words do.
    long = Counter(tuple(phrase) for own in phrases for phrase in own if len(phrase) > 2)
    uses = Counter(word for phrase in long for word in phrase)
    is_common = 2 * sum(any(len(phrase) > 2 for phrase in own) for own in phrases) > len(sample)
    if is_common and 5 * len(long) > 4 * long.total() and 2 * len(uses) < uses.total():
        example = next(iter(long))
        samples = {"space": [", ".join(example)], "newline": [" ".join(example)]}
        cause = f"{path}: a line such as {' '.join(example)[:60]!r} could be one tag or several"
        raise ChoiceNeeded(cause, "separator", list(samples), samples)
    return False


def _is_bare(phrase: Sequence[str]) -> bool:
    """Unlike a sentence."""
    is_joined = 3 * sum(map(bool, map(_UNDERSCORE.search, phrase))) > len(phrase)
    return is_joined or (not phrase[0][0].isupper() and words.SMALL.isdisjoint(phrase))


def _has_joined_words(phrase: Sequence[str]) -> bool:
    """Who writes `long_hair` has no spaces within a tag, and no tag has two namespaces."""
    return any(map(_UNDERSCORE.search, phrase)) or sum(":" in word[1:-1] for word in phrase) > 1


def _separator(
    path: Path, lists: list[str], several_lines: int, files: int, whole_names: bool, spaced: bool
) -> str:
    distinct = list(dict.fromkeys(kohya.without_syntax(listed).replace("\n\n\n", " ") for listed in lists))
    marked = sum(len(pieces_of(listed)) > 1 for listed in lists)
    if spaced or not (several_lines or whole_names):
        separator = find_separator(path, distinct, expect_lists=spaced)
        return "," if separator == WHOLE else separator
    # In a list with a tag a line, a few tags may hold a comma.
    if whole_names and several_lines and 2 * marked <= len(lists):
        return "\n"
    if 2 * several_lines > files and 0 < 5 * marked <= len(lists):
        return "\n"
    separator = WHOLE
    if marked:
        separator = find_separator(path, distinct, expect_lists=False)
    elif not several_lines:
        with suppress(ChoiceNeeded):
            separator = find_separator(path, distinct, expect_lists=False)
    return separator if separator != WHOLE else "\n" if whole_names else ","


def _weighting_brackets(lists: Sequence[str], clues: Clues) -> str:
    """`[snow]` is a weight where the collection has others, or has the bare tag. Else it is a tag."""
    for listed in lists:
        for part in kohya.parts_of(listed, ",", "([{") if kohya.SYNTAX.search(listed) else ():
            if isinstance(part, kohya.Weighted) and (
                part.before != listed[part.start]
                or part.before == "("
                or len(part.after) > 1
                or clues.files_with(part.members[0].tag or "")
            ):
                return "([{"
    return "("


def _with_joint(style: Style, sample: Sequence[str]) -> Style:
    joints: Counter[tuple[bool, str]] = Counter()
    for content in sample[:: len(sample) // 100 + 1]:
        masked = style.masked(content).content
        for left, right in pairwise(style.tokens(masked) if CAPTION in masked else ()):
            if None in (left.tag, right.tag):
                joints[left.tag is None, masked[left.end : right.start]] += 1
                break
    comma = style.gap if marks_of(style.separator)[0] in MARKS else ", "
    usual = (style.finder.layout in ("text", "text-tags"), "\n" if style.finder.layout == "lines" else comma)
    caption_first, joint = joints.most_common(1)[0][0] if joints else usual
    return replace(style, caption_first=caption_first, joint=joint)
