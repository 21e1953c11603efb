"""A photo's title and description, which together are its text."""

from typing import NamedTuple


class Caption(NamedTuple):
    title: str = ""
    description: str = ""

    @property
    def text(self) -> str:
        return "\n".join(dict.fromkeys(filter(None, self)))

    def holding(self, text: str) -> "Caption":
        """The title stays the first line, and a text that has lost that line loses the title."""
        text = text.strip()
        first, _, rest = map(str.strip, text.partition("\n"))
        if text == self.text or not self.title:
            return self if text == self.text else Caption("", text)
        if self.title == self.description:
            return Caption(text, text)
        if rest or first == self.title or not self.description:
            return Caption(first, rest)
        return Caption("", text)
