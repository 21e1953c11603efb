"""Changing the tags of one sidecar, or its caption, while every other character stays."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import Enum
from itertools import pairwise, takewhile

from tagfix.collection import Lines
from tagfix.formats.captions.clues import FULL_STOPS, MARKS
from tagfix.formats.captions.kohya import Weighted, sections
from tagfix.formats.captions.style import CAPTION, LINE_BREAK, Masked, Style
from tagfix.formats.common.edits import Edit
from tagfix.formats.syntax.tag_lists import Token, edit_tokens, marks_of, outcome


class TagBoundary(Enum):
    """How the tags are set off from the caption. The later ones serve where `USUAL` would be misread."""

    USUAL = 0
    FULL_STOP = 1
    OWN_LINE = 2


def edited(
    style: Style, content: str, edit: Edit, newline: str, boundary: TagBoundary = TagBoundary.USUAL
) -> str:
    masked = style.masked(content)
    if (lines := style.lines(content)) or edit.lines:
        new = _with_lines(style, masked.content, edit, edit.applied_to_lines(lines), newline)
        masked = masked._replace(content=new or newline)
        content, edit = masked.whole(), Edit(text=edit.text)
    elif sections(masked.content):
        masked = masked._replace(content=_with_sections_edited(style, masked.content, edit, newline))
        content, edit = masked.whole(), Edit(order=edit.order, pinned=edit.pinned, text=edit.text)
    tokens = style.tokens(masked.content)
    start, end = (tokens[0].start, tokens[-1].end) if tokens else (0, len(content.rstrip("\r\n")))
    head, body, tail = (
        masked.content[:start],
        masked.content[start:end] if tokens else "",
        masked.content[end:],
    )
    captions = _captions(masked, edit.text, newline)
    # The head and the tail are set aside, so a last tag's full stop is its own.
    editor = _Editor(replace(style, final_stop=False), body, newline)

    had_tags = any(token.tag for token in tokens)
    if had_tags and len(captions) == len(masked.captions) and boundary is TagBoundary.USUAL:
        body = editor.with_tags_edited(body, edit)
    elif had_tags and captions and len(captions) < len(masked.captions) and boundary is TagBoundary.USUAL:
        body = editor.with_tags_edited(editor.without_captions(body, keep=1), edit)
    else:
        tags = editor.with_tags_edited(editor.without_captions(body), edit)
        captions = [newline.join(captions)] if captions else []
        caption_first = tokens[0].tag is None if had_tags and masked.captions else style.caption_first
        body = editor.joined(tags, captions[0], caption_first, boundary) if captions else tags
        if boundary is not TagBoundary.USUAL and tags and not captions and editor.mark.strip():
            tail = editor.mark + tail.lstrip(editor.mark)  # one comma shows that spaces part nothing
        if captions and not masked.captions:
            tail = tail.lstrip(FULL_STOPS + (MARKS + " ") * body.endswith(CAPTION))
    body = editor.with_pinned_first(body, edit.pinned)
    if not body:
        return newline if tokens else content  # kohya fails on a file of no bytes
    return Masked(head + body + tail, captions).whole()


def _with_lines(style: Style, content: str, edit: Edit, wanted: Lines, newline: str) -> str:
    """Masked content in which each line is edited by itself, so that no tag passes to another."""
    style = replace(style, one_a_line=False)
    parts = LINE_BREAK.split(content)
    ends = [*parts[1::2], ""]
    lines = [[line, end] for line, end in zip(parts[::2], ends, strict=True)]
    lists = [line for line in lines if style.tags_in(line[0])]
    last = lists[-1] if lists else lines[0]
    coming = ""
    for place, tags in _paired([style.tags_in(text) for text, _ in lists], wanted, edit):
        if place is None:
            coming += style.gap.join(tags) + newline
            continue
        line = lists[place]
        text = _with_line(style, line[0], edit, tags, newline)
        line[:] = coming + text, line[1] if text else ""
        coming = ""
    if coming:
        last[:] = last[0] and last[0] + (last[1] or newline), coming
    result = "".join(text + end for text, end in lines)
    return result.rstrip("\r\n") if parts[-1] else result


def _paired(
    old: Sequence[tuple[str, ...]], new: Lines, edit: Edit
) -> Iterator[tuple[int | None, tuple[str, ...]]]:
    """The place of each old line with the tags that it gets, and `None` with those of each new line."""
    renamed = [set(replace(edit, add=()).applied_to(line)) for line in old]
    held = set().union(*renamed)
    place, surplus = 0, len(old) - len(new)
    for tags in new:
        while surplus > 0 and not renamed[place]:
            yield place, ()
            place, surplus = place + 1, surplus - 1
        if surplus < 0 and (place == len(old) or held.isdisjoint(tags)):
            yield None, tags
            surplus += 1
        else:
            yield place, tags
            place += 1
    yield from ((rest, ()) for rest in range(place, len(old)))


def _with_line(style: Style, line: str, edit: Edit, tags: tuple[str, ...], newline: str) -> str:
    old = style.tags_in(line)
    gone = tuple(tag for tag in old if tag in edit.remove or edit.rename.get(tag, tag) not in tags)
    own = Edit(tags, gone, {tag: new for tag, new in edit.rename.items() if tag in old and tag not in gone})
    if own.applied_to(old) != tags:
        own = replace(own, order=tags)
    if sections(line):
        line, own = _with_sections_edited(style, line, own, newline), Edit(order=own.order)
    if not (tokens := style.tokens(line)):
        return ""
    start, end = tokens[0].start, tokens[-1].end
    editor = _Editor(replace(style, final_stop=False), line[start:end], newline)
    body = editor.with_tags_edited(line[start:end], own)
    body = editor.with_pinned_first(body, tuple(takewhile(edit.pinned.__contains__, tags)))
    return body and line[:start] + body + line[end:]


def _with_sections_edited(style: Style, content: str, edit: Edit, newline: str) -> str:
    """Both `|||` stay, and new tags go between them: kohya never shuffles or drops what is outside."""
    style = replace(style, one_a_line=False)
    added = tuple(outcome(style.tags_in(content), edit)[1])
    for place, (start, end) in reversed(list(enumerate(sections(content) or ()))):
        own = Edit(added if place == 1 else (), edit.remove, edit.rename)
        if tokens := style.tokens(content[start:end]):
            start, end = start + tokens[0].start, start + tokens[-1].end
            body = content[start:end]
            new = _Editor(replace(style, final_stop=False), body, newline).with_tags_edited(body, own)
        elif own.add:
            space = content[start:end][:1]
            new = space + style.gap.join(own.add) + space
        else:
            continue
        content = content[:start] + new + content[end:]
    return content


def _captions(masked: Masked, text: str | None, newline: str) -> list[str]:
    if text is None:
        return masked.captions
    lines = text.strip().splitlines()
    if len(lines) == len(masked.captions) and all(map(str.strip, lines)):
        return lines
    return [newline.join(lines)] if lines else []


class _Editor:
    """Works on masked content, from its first token to its last."""

    def __init__(self, style: Style, body: str, newline: str) -> None:
        self._style, self._newline = style, newline
        tokens = style.tokens(body)
        gaps = [body[left.end : right.start] for left, right in pairwise(tokens)]
        several = sum(bool(token.tag) for token in tokens) > 1
        self._one_a_line = style.separator == "\n" or (
            all(map(_is_break, gaps)) and (style.one_a_line or several)
        )
        marks = marks_of(style.separator)
        self.mark = marks[0]
        if self._one_a_line:
            self._gap = ("," if gaps and "," in gaps[-1] else "") + newline
        else:
            between_tags = [
                gap for gap, pair in zip(gaps, pairwise(tokens), strict=True) if pair[0].tag and pair[1].tag
            ]
            own = (gap for gap in reversed(between_tags) if gap in marks or gap.strip(" ") in marks)
            self._gap = next(own, style.gap)

    def with_tags_edited(self, body: str, edit: Edit) -> str:
        body = self._with_groups_ready(body, edit)
        tokens = self._style.tokens(body)
        tagged = [index for index, token in enumerate(tokens) if token.tag]
        return edit_tokens(body, tokens, edit, str, self._gap, tagged[-1] if tagged else None)

    def _with_groups_ready(self, body: str, edit: Edit) -> str:
        """`(a, b:1.2)` keeps its brackets when `a` goes, and each tag takes the weight along if they move."""
        tokens = self._style.tokens(body)
        tags = tuple(token.tag for token in tokens if token.tag)
        replacements, _ = outcome([token.tag for token in tokens], edit)
        gone = tuple(tokens[index].tag or "" for index, new in replacements.items() if new is None)
        moves = edit.applied_to(tags) != replace(edit, order=(), pinned=()).applied_to(tags) or edit.pinned
        for part in reversed(list(self._style.parts(body))):
            if not isinstance(part, Weighted) or len(part.members) < 2:
                continue
            if moves:
                written = (body[member.start : member.end] for member in part.members)
                new = self._gap.join(part.before + each + part.after for each in written)
                body = body[: part.start] + new + body[part.end :]
            elif inner := edit_tokens(body, part.members, Edit(remove=gone), str, self._gap):
                body = body[: part.members[0].start] + inner + body[part.members[-1].end :]
        return body

    def without_captions(self, body: str, keep: int = 0) -> str:
        *kept, rest = body.split(CAPTION, keep)
        rest = re.sub(rf"[{FULL_STOPS}] *\0", lambda _: self._gap + CAPTION, rest)
        body = CAPTION.join([*kept, rest])
        tokens = self._style.tokens(body)
        going = [index for index, token in enumerate(tokens) if token.tag is None][keep:]
        for index in going:
            tokens[index] = tokens[index]._replace(tag=CAPTION)
        return edit_tokens(body, tokens, Edit(remove=(CAPTION,)), str, self._gap)

    def joined(self, tags: str, caption: str, caption_first: bool, boundary: TagBoundary) -> str:
        """Tags and a caption that were not in one file before."""
        if not tags:
            return self._newline * (boundary is TagBoundary.OWN_LINE) + CAPTION
        if boundary is TagBoundary.FULL_STOP and not self._one_a_line:
            return f"{tags}. {CAPTION}"
        joint = self._style.joint
        if boundary is TagBoundary.OWN_LINE:
            caption_first = self._style.finder.own_line == 0
        if boundary is TagBoundary.OWN_LINE or self._one_a_line or _is_break(joint):
            joint = self._newline * max(joint.count("\n"), 1)
        elif caption_first and _is_break(caption):
            caption_first, joint = False, ", "  # kohya would not get to tags after the second line
        elif not joint.strip() and not (caption_first and caption[-1] in FULL_STOPS):
            joint = ", "
        return CAPTION + joint + tags if caption_first else tags + joint + CAPTION

    def with_pinned_first(self, body: str, pinned: tuple[str, ...]) -> str:
        if not pinned or not body.startswith(CAPTION):
            return body
        tokens = self._style.tokens(body)
        leading: list[Token] = [token for token in tokens if token.tag in pinned]
        if not leading:
            return body
        front = self._gap.join(body[token.start : token.end] for token in leading)
        joint = self._gap if self._gap != " " else ", "
        return front + joint + edit_tokens(body, tokens, Edit(remove=pinned), str, self._gap)


def _is_break(text: str) -> bool:
    return "\n" in text or "\r" in text
