"""A question that a person answers by looking, without the model's opinion or the file's."""

from collections.abc import Iterable
from dataclasses import dataclass

from tagfix.review.verdicts import Verdict
from tagfix.spreadsheet import spreadsheet_csv


@dataclass(frozen=True)
class Question:
    """Does this image show this tag? `Project.review` takes the answer, as a `Verdict`."""

    image: str
    tag: str
    answer: str | None = None
    """yes, no or unsure, once it is answered."""
    look: int = 1
    """2 where the pair was answered before, and so on. The verdict must carry it."""
    reviewer: str = ""
    """Whose question it is, if it is part of a share."""

    def verdict(self, present: str) -> Verdict:
        return Verdict(self.image, self.tag, present, reviewer=self.reviewer, look=self.look)


def questions_csv(questions: Iterable[Question]) -> str:
    """With a column `present` added, it is a table of verdicts."""
    rows = ((each.image, each.tag, str(each.look)) for each in questions)
    return spreadsheet_csv([("image", "tag", "look"), *rows])
