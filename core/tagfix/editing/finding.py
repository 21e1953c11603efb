"""Find and replace, for captions and for the names of tags."""

import re
from collections.abc import Callable
from functools import partial

from tagfix.errors import TagfixError


def replacer(old: str, new: str, match_case: bool, whole_words: bool) -> Callable[[str], str]:
    """Both texts are plain, and no patterns."""
    if not old:
        raise TagfixError("give the text to find")
    border = (r"(?<!\w)", r"(?!\w)") if whole_words else ("", "")
    pattern = re.compile(re.escape(old).join(border), 0 if match_case else re.IGNORECASE)
    return partial(pattern.sub, new.replace("\\", r"\\"))
