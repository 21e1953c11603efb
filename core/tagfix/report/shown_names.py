"""A report is handed on, so it names no tag that was taken out of the collection."""

import numpy as np

from tagfix.keys import images_of, tags_of
from tagfix.store.decisions import new_tags
from tagfix.store.state import State

REMOVED, FORMER = "(a removed tag)", "(a former name)"


class ShownNames(dict[str, str]):
    """Gives a tag's name, or `REMOVED` for one that was deleted or that only excluded images have."""

    def __init__(self, state: State) -> None:
        tags = set(np.unique(tags_of(state.wanted[~state.excluded[images_of(state.wanted)]])).tolist())
        tags |= {ancestor for tag in tags for ancestor in state.keywords.ancestors.get(tag, ())}
        tags |= set(new_tags(state))
        super().__init__((state.tags.names[tag],) * 2 for tag in tags)

    def __missing__(self, name: str) -> str:
        return REMOVED
