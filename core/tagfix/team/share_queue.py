"""A share as its reviewer works through it, on any copy of the collection."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tagfix.errors import TagfixError
from tagfix.keys import pair_keys
from tagfix.review.questions import Question
from tagfix.review.verdict_files import read_verdicts, verdicts_csv
from tagfix.review.verdicts import ANSWERS, as_verdicts, check_tag_name
from tagfix.store import lookup
from tagfix.store.log import Answer
from tagfix.store.store import Store


class ShareQueue:
    """The answers are verdicts in this copy's project, so the share can be opened again where it was left."""

    def __init__(self, store: Store, path: Path, encoding: str | None) -> None:
        self._store, state = store, store.state
        rows = read_verdicts(state, path, ("image", "tag"), encoding).verdicts
        self.reviewer = next((row.reviewer for row in rows if row.reviewer), path.stem)
        """The name under which the answers are recorded: at first the file's own."""
        self.missing: list[str] = []
        """The images that this copy lacks. Their questions are left out."""
        images, tags, self._looks = [], [], []
        for row in rows:
            check_tag_name(row.tag)
            try:
                images.append(lookup.image_id(state.catalog.images, store.root, row.image))
            except TagfixError:
                self.missing.append(row.image)
            else:
                tags.append(row.tag)
                self._looks.append(row.look or 1)
        if not images:
            raise TagfixError(f"{path}: has no question on an image of {store.root}")
        # The lead may have added or renamed a tag that this copy has never heard of.
        self._keys = pair_keys(np.array(images), state.tags.register(tags))

    def questions(self) -> Sequence[Question]:
        """Each with the answer that its reviewer has given so far."""
        state, own = self._store.state, self._own_verdicts()
        answers = {
            (key, look): ANSWERS[answer] for key, look, answer in own[["key", "look", "answer"]].tolist()
        }
        return [
            Question(*state.names_of(key), answers.get((key, look)), look, self.reviewer)
            for key, look in zip(self._keys.tolist(), self._looks, strict=True)
        ]

    def answers_csv(self) -> str:
        """The table to send back, which holds nothing else from this copy."""
        return verdicts_csv(as_verdicts(self._store.state, self._own_verdicts()))

    def _own_verdicts(self) -> np.ndarray:
        rows = self._store.state.votes.latest.on(self._keys)
        return rows[(rows["reviewer"] == self.reviewer) & rows["seen"] & (rows["answer"] <= Answer.UNSURE)]
