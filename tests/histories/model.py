"""A simple model that knows each picture by itself, and all that was read or decided about it."""

from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple


class Event(NamedTuple):
    step: int | None
    """The step that can undo it."""
    kind: str
    """read, gone (from the file), verdict, rename (to `None` for a deletion), caption or exclude."""
    tag: str | None = None
    value: object = None


class Outcome(NamedTuple):
    tags: frozenset[str]
    caption: str
    excluded: bool


def replay(events, undone):
    """Today's name of each tag that was read, the verdicts that stand, the caption and the exclusion."""
    given, answers, last = [], {}, {"caption": "", "exclude": False}
    for step, kind, tag, value in events:
        if step in undone:
            continue
        if kind == "read":
            given.append(tag)
        elif kind == "verdict":
            answers[tag] = value
        elif kind == "rename":
            given = [value if name == tag else name for name in given]
            if (moved := answers.pop(tag, None)) is not None:
                answers[value] = moved or bool(answers.get(value))
        else:
            last[kind] = value
    return given, answers, last


def outcome(events, undone):
    given, answers, last = replay(events, undone)
    tags = {tag for tag in given if answers.get(tag) is not False} | {t for t in answers if answers[t]}
    return Outcome(frozenset(tags - {None}), last["caption"], last["exclude"])


@dataclass(eq=False)
class Picture:
    path: str
    file: object
    """Its `TagFile`."""
    histories: list[list[Event]] = field(default_factory=list)
    """Those that fit all that tagfix has shown so far."""
    has_copy: bool = False
    """Then only the file itself tells it from the other, so that is never written anew or deleted."""
    is_look_alike: bool = False

    def arrive(self, edits, undone):
        """An earlier edit of one of its tags reaches it or not, as that has been exported or not."""
        last = {edit.tag: place for place, edit in enumerate(edits) if edit.step not in undone}
        tags = self.file.tags
        self.histories = []
        for starts in product(*({len(edits), last.get(tag, len(edits))} for tag in tags)):
            events = [Event(None, "caption", value=self.file.caption)]
            for place in range(len(edits) + 1):
                events += [
                    Event(None, "read", t) for t, start in zip(tags, starts, strict=True) if start == place
                ]
                events += edits[place : place + 1]
            self.histories.append(events)

    def record(self, *events):
        for history in self.histories:
            history += events

    def rename(self, step, old, new, undone):
        for history in self.histories:
            # A no on one of two merged tags does not take away the other.
            if new and {old, new} & outcome(history, undone).tags:
                answers = replay(history, undone)[1]
                history += [Event(step, "verdict", tag) for tag in (old, new) if answers.get(tag) is False]
            history.append(Event(step, "rename", old, new))

    def lose(self, tag, undone):
        """Another program has taken the tag from its file."""
        for history in self.histories:
            given, answers, _ = replay(history, undone)
            reads = [place for place, event in enumerate(history) if event.kind == "read"]
            for place, name in zip(reads, given, strict=True):
                if name == tag:
                    history[place] = Event(None, "gone")
            if answers.get(tag):
                history.append(Event(None, "verdict", tag))

    def check(self, shown, undone):
        expected = [outcome(history, undone) for history in self.histories]
        assert shown in expected, self.path
        self.histories = [
            each for each, result in zip(self.histories, expected, strict=True) if result == shown
        ]
