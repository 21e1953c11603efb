"""The commands that set, propose and check rules."""

from typing import Annotated

import typer

import tagfix
from tagfix import review
from tagfix.wording import counted
from tagfix_app.cli.options import (
    Where,
)
from tagfix_app.cli.target import Target, on_collection
from tagfix_app.cli.terminal import deliver, print_csv, say, say_done


@on_collection
def rule(
    target: Target,
    tag: Annotated[str, typer.Argument(help="A tag.")],
    implies: Annotated[str | None, typer.Option(metavar="OTHER", help="Its images also have OTHER.")] = None,
    excludes: Annotated[
        str | None, typer.Option(metavar="OTHER", help="Its images never have OTHER.")
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Remove the rule.")] = False,
    dismiss: Annotated[bool, typer.Option("--dismiss", help="Never propose the rule again.")] = False,
) -> None:
    """Add or remove a rule between two tags."""
    if (implies is None) == (excludes is None):
        raise typer.BadParameter("give either --implies OTHER or --excludes OTHER")
    with target.opened() as (project, _):
        relation = "excludes" if implies is None else "implies"
        change = project.rules.dismiss if dismiss else project.rules.remove if remove else project.rules.add
        change([tagfix.Rule(tag, relation, implies or excludes or "")])
        say_done(project)


@on_collection
def rules(
    target: Target,
    propose: Annotated[
        bool, typer.Option("--propose", help="Print new rules that the tags suggest.")
    ] = False,
    limit: Annotated[int, typer.Option(min=0, metavar="N", help="At most so many proposals.")] = 30,
    questions: Annotated[
        bool, typer.Option("--questions", help="Print the questions that an exclusion must pass first.")
    ] = False,
    mend: Annotated[bool, typer.Option("--mend", help="Add the implied tags that images lack.")] = False,
    where: Where = None,
) -> None:
    """Print the rules as CSV, with how many images keep and break each."""
    with target.opened(read_only=not mend) as (project, _):
        if mend:
            say(f"Added {counted(project.rules.mend(where=where), 'tag')}.")
        if questions:
            deliver(review.questions_csv(project.rules.questions()), None)
            return
        listed = project.rules.propose(limit) if propose else project.rules.all()
        if propose and (unchecked := project.rules.unchecked()):
            say(
                f"Tags that never meet may only be missing, so {counted(len(unchecked), 'exclusion')} "
                "must be checked first: answer `tagfix rules --questions` with `tagfix review`."
            )
    columns = ["tag", "relation", "other", "support", "counter_examples", "source"]
    print_csv(columns, ([getattr(each, column) for column in columns] for each in listed))


@on_collection
def check(target: Target, where: Where = None) -> None:
    """Print broken rules, disputes, leaks, unlisted tags and a noisy new batch. Exits with 1 if any."""
    with target.opened(read_only=True) as (project, progress):
        images, leaks = project.images(where=where), project.leaks(progress=progress)
        paths, tags = set(images.paths()), images.tag_counts()
        batch = project.new_batch(where)
        found = {
            "broken rule": [
                (image, rule.tag, str(rule)) for image, rule in project.rules.broken(where=where)
            ],
            "dispute": [(each.image, each.tag, str(each)) for each in project.team.disputes(where=where)],
            "leak": [
                (
                    group.images[0],
                    "",
                    f"in {' and '.join(dict.fromkeys(group.splits))}: {', '.join(group.images)}",
                )
                for group in leaks.groups
                if not paths.isdisjoint(group.images)
            ],
            "noisy batch": [("", "", str(batch))] * batch.is_noisy,
            "unknown tag": [
                ("", tag, "not in the keyword list")
                for tag in project.vocabulary.unlisted() or ()
                if tag in tags
            ],
        }
    if str(batch):
        say(str(batch))
    if found["leak"]:
        say(str(leaks))
    print_csv(["problem", "image", "tag", "detail"], ((kind, *row) for kind in found for row in found[kind]))
    if not any(found.values()):
        say("Nothing is wrong in what was checked." if batch.unlearned else "Nothing is wrong.")
        return
    say(", ".join(counted(len(rows), kind) for kind, rows in found.items() if rows) + ".")
    raise typer.Exit(1)
