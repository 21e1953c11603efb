"""Where a collection's sidecars have their caption: decided from all of them, then found in each."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tagfix.errors import ChoiceNeeded
from tagfix.formats.captions.clues import CONTINUING, FULL_STOPS, MARKS, Clues, Piece, line_scores, pieces_of
from tagfix.formats.captions.kohya import Span
from tagfix.formats.captions.words import SMALL

LAYOUTS = {
    "tags": "only tags",
    "text": "only a caption",
    "tags-text": "tags, then a caption",
    "text-tags": "a caption, then tags",
    "lines": "tags and a caption on lines of their own",
    "amid": "a caption amid tags",
}
_SHAPES = {
    "tags": ("tags",),
    "text": ("text",),
    "tags-text": ("tags", "text", "tags-text"),
    "text-tags": ("tags", "text", "text-tags"),
    "lines": ("tags", "text"),
    "amid": ("tags", "text", "tags-text", "text-tags", "amid"),
}
"""The shapes that a line may have in each layout, since a file may lack its caption or its tags."""
_LACKING = 1.2
"""What a file that lacks a part of the layout counts against it."""
_EXCEPTION = (3.5, 6.5)
"""The least and the most that a line must score to break the layout: more, the rarer such lines are."""
_SIMPLER = 1.5
"""What the layout `tags`, which is the most common by far, starts ahead of the others."""
_UNCLEAR = 0.3
"""Below this lead for each file that two layouts read differently, the user is asked."""
_TRAILING = ("text-tags", "amid")
"""The shapes in which a caption's last clauses could pass for tags."""
_MOSTLY = 2 / 3
_ENOUGH_FILES = 4
"""Fewer say nothing about whether tags recur, unless they hold several captions each."""

_FILLED_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")


class _Reading(NamedTuple):
    """One way to read a line."""

    shape: str
    score: float
    first: int = 0
    last: int = 0
    """The pieces from `first` up to `last` are text."""


class _Line(NamedTuple):
    offset: int
    pieces: list[Piece]
    scores: list[float]
    readings: list[_Reading]
    """The best of each shape."""


_TAGS = _Reading("tags", 0.0)


@dataclass(frozen=True)
class CaptionFinder:
    clues: Clues
    layout: str
    exceptions: Mapping[str, float] = field(default_factory=dict)
    """What a line of each other shape must score. A layout that the user chose has no exceptions."""
    threshold: float = 0.3
    """What a caption must score: more where the collection's captions are long or punctuated."""
    own_line: int | None = None
    """The line for a short caption: the first (0) or the last (-1). `None` where each line is one tag."""

    def spans(self, content: str) -> list[Span]:
        """The stretches of text, of which one may run over several lines."""
        spans: list[Span] = []
        if self.layout == "tags" and not self.exceptions:
            return spans
        for line in _lines(content, self.clues, skip_tags=self.layout != "text"):
            for first, last in self._runs(line):
                start, end = line.offset + line.pieces[first].start, line.offset + line.pieces[last - 1].end
                if spans and not content[spans[-1][1] : start].strip(" \t\r\n,"):
                    start = spans.pop()[0]
                spans.append((start, end))
        return spans or self._by_position(content)

    def _by_position(self, content: str) -> list[Span]:
        """A caption that is too short to look like one shows by its line, unless that lists tags."""
        if self.own_line is None or "\n" not in content.rstrip():
            return []
        lines = list(_FILLED_LINE.finditer(content))
        text = lines[self.own_line].group()
        pieces = [text[start:end] for start, end, _ in pieces_of(text)]
        is_new = not any(map(self.clues.is_listed, pieces))
        if self.layout == "tags":
            is_caption = is_new and len(pieces) == 1 and self.clues[text].opens
        elif len(pieces) == 1:
            is_caption = is_new or (self.layout == "lines" and len(lines) == 2)
        else:
            is_caption = is_new and not text[0].islower()
        return [lines[self.own_line].span()] if is_caption and text[-1] not in MARKS else []

    def best(self, line: _Line) -> tuple[float, _Reading]:
        def worth(reading: _Reading) -> float:
            if reading.shape not in _SHAPES[self.layout]:
                return reading.score - self.exceptions.get(reading.shape, math.inf)
            return reading.score - (self.threshold if reading.last and self.layout != "text" else 0)

        best = max(line.readings, key=worth)
        return worth(best), best

    def _runs(self, line: _Line) -> list[tuple[int, int]]:
        best = self.best(line)[1]
        if not best.last:
            return []
        # A second caption on the line must not pass for tags.
        before, after = _text_runs(line.scores, 0, best.first), _text_runs(line.scores, best.last, None)
        return [*before, (best.first, best.last), *after]


def find_layout(path: Path, sample: Sequence[str], clues: Clues, chosen: str | None) -> CaptionFinder:
    """`sample` holds distinct files from all over the collection."""
    parsed = {content: list(_lines(content, clues, skip_tags=False)) for content in sample}
    sample, files = [content for content in parsed if parsed[content]], [*filter(None, parsed.values())]
    free = [max(line.readings, key=lambda each: each.score) for lines in files for line in lines]
    layout = chosen or _likeliest(path, files, sample, clues)
    shapes = Counter(reading.shape for reading in free if reading.score > 2 or not reading.last)
    exceptions = {
        shape: min(
            max(1.5 - math.log((shapes[shape] + 0.5) / max(len(free), 1)), _EXCEPTION[0]), _EXCEPTION[1]
        )
        for shape in ([] if chosen else _SHAPES["amid"])
    }
    captions = [reading.score for reading in free if reading.last]
    threshold = min(max(0.3 * median(captions or [0]), 0.3), _EXCEPTION[0])
    finder = CaptionFinder(clues, layout, exceptions, threshold, _own_line(files, sample, layout))
    if layout == "text" and exceptions:
        runs = [[finder.best(line)[1][2:] for line in lines] for lines in files]
        if _share_of_clauses(sample, files, runs, clues) > _MOSTLY:
            return replace(finder, exceptions=exceptions | dict.fromkeys(_TRAILING, math.inf))
    return finder


def _own_line(files: list[list[_Line]], sample: Sequence[str], layout: str) -> int | None:
    if layout != "lines":
        return -1 if 2 * sum(len(lines[0].pieces) > 1 for lines in files) > len(files) else None
    if 2 * sum(map(_has_a_tag_a_line, sample)) > len(sample):
        return None
    leads = sum((sum(lines[0].scores) > 0) - (sum(lines[-1].scores) > 0) for lines in files)
    return 0 if leads > 0 else -1


def _has_a_tag_a_line(content: str) -> bool:
    """Besides its caption, which is its first or its last line."""
    bare = [set(line).isdisjoint(MARKS) for line in _FILLED_LINE.findall(content)]
    return len(bare) > 2 and (all(bare[1:]) or all(bare[:-1]))


def _likeliest(path: Path, files: list[list[_Line]], sample: Sequence[str], clues: Clues) -> str:
    exceptions = dict.fromkeys(_SHAPES["amid"], _EXCEPTION[0])
    totals, readings = {}, {}
    for layout in LAYOUTS:
        finder = CaptionFinder(clues, layout, exceptions)
        best = [[finder.best(line) for line in lines] for lines in files]
        readings[layout] = [[(reading.first, reading.last) for _, reading in lines] for lines in best]
        totals[layout] = _SIMPLER * (layout == "tags") + sum(
            sum(worth for worth, _ in lines) - _misfit(layout, {reading.shape for _, reading in lines})
            for lines in best
        )
    winner, *others = sorted(LAYOUTS, key=lambda layout: -totals[layout])
    rivals: list[str] = []
    if winner in (*_TRAILING, "lines"):
        share = _share_of_clauses(sample, files, readings[winner], clues)
        if share > _MOSTLY and winner != "lines":
            return "text"
        rivals += ["text"] * (share > (0.9 if winner == "lines" else 0.5))
    for rival in others:
        differing = [i for i, each in enumerate(readings[rival]) if each != readings[winner][i]]
        close = totals[winner] - totals[rival] < _UNCLEAR * len(differing)
        new = all(readings[rival] != readings[other] for other in rivals)
        if close and new and len(differing) > max(1, len(files) / 2):
            rivals.append(rival)
    if rivals:
        example = sample[0].strip()[:100]
        cause = f"{path}: it is unclear what is a tag and what is a caption in files such as {example!r}"
        samples = {
            layout: [", ".join(tags) for tags in _tags_of(sample, files, readings[layout]) if tags][:3]
            for layout in (winner, *rivals)
        }
        raise ChoiceNeeded(cause, "layout", [winner, *rivals], samples)
    return winner


def _tags_of(sample: Sequence[str], files: list[list[_Line]], captions: list[list[Span]]) -> list[list[str]]:
    """What each file has besides its captions, which are given as a run of pieces for each line."""
    return [
        [
            content[line.offset + start : line.offset + end]
            for line, (first, last) in zip(lines, runs, strict=True)
            for start, end, _ in line.pieces[:first] + line.pieces[last:]
        ]
        for content, lines, runs in zip(sample, files, captions, strict=True)
    ]


def _share_of_clauses(
    sample: Sequence[str], files: list[list[_Line]], captions: list[list[Span]], clues: Clues
) -> float:
    """Of what would be tags beside captions without full stops: what never recurs, or is like `at night`."""
    if 2 * sum(not set(FULL_STOPS).isdisjoint(content) for content in sample) >= len(sample):
        return 0
    tags = _tags_of(sample, files, captions)
    has_variants = 2 * sum(sum(last > 0 for _, last in runs) > 1 for runs in captions) > len(captions)
    if sum(map(bool, tags)) < (1 if has_variants and sample[1:] else _ENOUGH_FILES):
        return 0
    uses = [tag for own in tags for tag in own]
    clauses = sum(clues.files_with(tag) < 2 or not SMALL.isdisjoint(tag.lower().split()) for tag in uses)
    return clauses / len(uses)


def _misfit(layout: str, shapes: set[str]) -> float:
    """What a file with lines of these shapes counts against a layout."""
    if layout in ("tags", "text"):
        return 0
    if layout == "lines":
        return 0 if shapes == {"tags", "text"} else _LACKING
    if layout in shapes:
        return 0
    return _LACKING if shapes in ({"tags"}, {"text"}) else _LACKING / 2


def _lines(content: str, clues: Clues, skip_tags: bool) -> Iterator[_Line]:
    for found in re.finditer(r"[^\r\n]+", content):
        line = found.group()
        if not (skip_tags and clues.only_tags(line)) and (pieces := pieces_of(line)):
            scores = line_scores([clues[line[start:end]] for start, end, _ in pieces], pieces)
            yield _Line(found.start(), pieces, scores, _readings(scores))


def _readings(scores: Sequence[float]) -> list[_Reading]:
    sums, count = [0.0, *accumulate(scores)], len(scores)
    runs = [("text", 0, count)]
    if count > 1:
        runs.append(("tags-text", min(range(1, count), key=sums.__getitem__), count))
        runs.append(("text-tags", 0, max(range(1, count), key=sums.__getitem__)))
    if count > 2:
        runs.append(("amid", *_best_run(sums, 1, count - 1)))
    return [
        _TAGS,
        *(_Reading(shape, sums[last] - sums[first] + CONTINUING, first, last) for shape, first, last in runs),
    ]


def _best_run(sums: Sequence[float], start: int, end: int) -> tuple[int, int]:
    best, lowest = (start, start + 1), start
    for last in range(start + 1, end + 1):
        if sums[last] - sums[lowest] > sums[best[1]] - sums[best[0]]:
            best = lowest, last
        if sums[last] < sums[lowest]:
            lowest = last
    return best


def _text_runs(scores: Sequence[float], start: int, end: int | None) -> list[tuple[int, int]]:
    """The runs of pieces that are text in any layout."""
    runs, first, total = [], start, 0.0
    for index, score in enumerate([*scores[start:end], -1.0], start):
        if score > 0:
            total += score
            continue
        if total > _EXCEPTION[0]:
            runs.append((first, index))
        first, total = index + 1, 0.0
    return runs
