"""The commands that divide a review among people, and compare them."""

from pathlib import Path
from typing import Annotated

import typer

from tagfix.wording import counted
from tagfix_app.cli.options import Where, one_of
from tagfix_app.cli.target import Target, on_collection
from tagfix_app.cli.terminal import print_csv, say


@on_collection
def assign(
    target: Target,
    reviewers: Annotated[str, typer.Option(metavar="A,B", help="Their names, with commas between.")],
    questions: Annotated[int, typer.Option(metavar="N", min=1, help="The number of answers in all.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for A.csv, B.csv and so on.")],
    order: Annotated[
        str, one_of(("informative", "likely"), "Questions that teach, or errors to fix.")
    ] = "informative",
    where: Where = None,
) -> None:
    """Give each reviewer a share of the questions, with some in common.

    A share has image,tag,look. Its reviewer opens it in the window, or adds a column `present` with yes, no
    or unsure. `tagfix review` pools the answers.
    """
    with target.opened() as (project, _):
        shares = project.team.assign(reviewers.split(","), questions, out, order=order, where=where)
    rows = ([each.reviewer, out / f"{each.reviewer}.csv", each.questions, each.common] for each in shares)
    print_csv(["reviewer", "file", "questions", "common"], rows)
    if (given := sum(each.questions for each in shares)) < questions:
        say(f"The open questions sufficed for only {counted(given, 'answer')}.")
