"""Files that answer several questions about each image, each in a column or a control of its own."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from tagfix.formats.common.edits import Edit

_SAYS_NOTHING_ALONE = frozenset({"yes", "no", "y", "n", "true", "false"})


class Questions:
    """Names the tags. A value that two questions share, a yes or no, or a number becomes `question:value`."""

    def __init__(self, values: Iterable[tuple[str, str]]) -> None:
        """`values` are all the file's, each after its question."""
        pairs = dict.fromkeys(values)
        self._names = dict.fromkeys(question for question, _ in pairs)
        uses = Counter(value for _, value in pairs)

        def needs_question(value: str) -> bool:
            return uses[value] > 1 or value.lower() in _SAYS_NOTHING_ALONE or not any(map(str.isalpha, value))

        several = len(self._names) > 1
        self._tags = {
            (question, value): f"{question}:{value}" if several and needs_question(value) else value
            for question, value in pairs
        }
        self._values = {tag: value for (_, value), tag in self._tags.items()}
        self.of_tags = {tag: question for (question, _), tag in self._tags.items()} if several else {}
        """The question of each tag, if there are several."""

    def tag(self, question: str, value: str) -> str:
        return self._tags[question, value]

    def value(self, question: str, tag: str) -> str:
        """How a tag is written under a question."""
        if tag in self._values:
            return self._values[tag]
        return tag.removeprefix(f"{question}:") if self.of_tags else tag

    def question_of(self, tag: str) -> str | None:
        named = (name for name in self._names if self.of_tags and tag.startswith(f"{name}:"))
        return self.of_tags.get(tag) or next(named, None)

    def share_of(self, question: str, edit: Edit, tags: Iterable[str], usual: str) -> Edit:
        """What an edit of these tags changes under a question. New tags go to the `usual` one."""
        moved = {
            old: new
            for old in tags
            if old not in edit.remove
            and self.question_of(new := edit.rename.get(old, old)) not in (None, self.question_of(old))
        }
        added = (tag for tag in (*edit.add, *moved.values()) if (self.question_of(tag) or usual) == question)
        rename = {old: new for old, new in edit.rename.items() if old not in moved}
        return replace(edit, add=tuple(added), remove=(*edit.remove, *moved), rename=rename)

    def in_values(self, question: str, edit: Edit) -> Edit:
        """A question's share of an edit, as that question writes the tags."""

        def is_own(tag: str) -> bool:
            return self.question_of(tag) in (None, question)

        def values(tags: Iterable[str]) -> tuple[str, ...]:
            return tuple(self.value(question, tag) for tag in tags if is_own(tag))

        rename = {
            self.value(question, old): self.value(question, new)
            for old, new in edit.rename.items()
            if is_own(old)
        }
        return Edit(values(edit.add), values(edit.remove), rename, values(edit.order), values(edit.pinned))
