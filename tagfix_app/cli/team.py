"""The commands that divide a review among people, and compare them."""

import math
from pathlib import Path
from typing import Annotated

import typer

from tagfix.wording import counted
from tagfix_app.cli.options import Where, one_of
from tagfix_app.cli.target import Target, on_collection
from tagfix_app.cli.terminal import print_csv, say, say_done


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


@on_collection
def reviewers(
    target: Target,
    set_aside: Annotated[
        str | None, typer.Option(metavar="NAME", help="Let none of this reviewer's verdicts count.")
    ] = None,
    count_again: Annotated[str | None, typer.Option(metavar="NAME", help="Let them count again.")] = None,
) -> None:
    """Print each annotator's and reviewer's accuracy as CSV, with its 95% interval."""
    if set_aside is not None and count_again is not None:
        raise typer.BadParameter("give either --set-aside NAME or --count-again NAME")
    if (name := count_again if set_aside is None else set_aside) is not None:
        with target.opened() as (project, _):
            project.history.set_aside(name, set_aside is not None)
            say_done(project)
        return
    with target.opened(read_only=True) as (project, _):
        people, has_learned = project.team.people(), bool(project.iterations)
    columns = ["name", "kind", "answers", "accuracy", "low", "high"]
    print_csv(columns, ([getattr(each, column) for column in columns] for each in people))
    for each in people:
        if remarks := ["set aside"] * each.set_aside + list(each.habits):
            say(f"{each.name}: {'; '.join(remarks)}.")
    if unknown := sum(math.isnan(each.accuracy) for each in people):
        remedy = "" if has_learned else " After `tagfix run`, the pictures help to check them."
        say(f"Cannot tell for {unknown:,} of {len(people):,}: too few answers can be checked.{remedy}")
