"""Control characters in tags and file names, which a terminal would obey instead of showing."""

import re

# All of C0 and C1 but the tab and the line feed, and the marks that reverse the order of the text.
_OBEYED = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def spelled_out(text: str) -> str:
    r"""The text with each of them written as Python writes it, such as `\x1b`."""
    return _OBEYED.sub(lambda found: ascii(found[0])[1:-1], text)
