"""The commands that learn, or use what was learned."""

from collections.abc import Iterable, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import tagfix
from tagfix import Settings
from tagfix.wording import counted
from tagfix_app.cli.options import (
    Cluster,
    ImageViews,
    Jobs,
    ModelDir,
    Seed,
    Views,
    changed_settings,
    named_files,
    one_of,
)
from tagfix_app.cli.target import Target, on_collection
from tagfix_app.cli.terminal import print_csv, say, view_cells

if TYPE_CHECKING:
    from tagfix.collection import Problem


LISTED = 10


@on_collection
def run(
    target: Target,
    method: Annotated[str | None, one_of(Settings.METHODS, "How to learn.")] = None,
    mode: Annotated[str | None, one_of(Settings.MODES, "Which errors to look for.")] = None,
    image_view: ImageViews = None,
    text_view: Annotated[str | None, one_of(Settings.TEXT_VIEWS, "The text encoder.")] = None,
    view: Views = None,
    scores: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=FILE", help="Your own model's chances; may be repeated. NAME= forgets one."
        ),
    ] = None,
    model_dir: ModelDir = None,
    bags: Annotated[
        str | None, typer.Option(metavar="folder|COLUMN", help="Co-Labeling: tags belong to these albums.")
    ] = None,
    iterations: Annotated[int | None, typer.Option(metavar="N", help="So many more iterations.")] = None,
    seed: Seed = None,
    assume: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=yes|no|auto",
            help=f"Overrule an assumption: {', '.join(Settings.ASSUMPTIONS)}; may be repeated.",
        ),
    ] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Start over, and keep the verdicts.")] = False,
    neighbours: Annotated[int | None, typer.Option(metavar="U", help="The MITL paper's u.")] = None,
    coupling: Annotated[float | None, typer.Option(metavar="R", help="The MITL paper's R.")] = None,
    sure_weight: Annotated[float | None, typer.Option(metavar="E", help="The MITL paper's e.")] = None,
    doubted_weight: Annotated[float | None, typer.Option(metavar="C", help="The MITL paper's c.")] = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
) -> None:
    """Learn which tags are missing or wrong.

    It goes on from the last iteration until the weights settle, and remembers its settings.
    `--bags none` forgets the albums.
    """
    chosen: dict[str, object] = {"method": method, "mode": mode, "text_view": text_view, "seed": seed}
    chosen |= {"model_dir": model_dir, "neighbours": neighbours, "coupling": coupling}
    chosen |= {"sure_weight": sure_weight, "doubted_weight": doubted_weight}
    with target.opened(jobs=jobs, cluster=cluster) as (project, progress):
        settings = changed_settings(project, image_view, view, **chosen)
        if bags:
            settings["bags"] = None if bags == "none" else bags
        files = {**project.settings.scores, **named_files(scores, "--scores", "mine=scores.csv")}
        settings["scores"] = {name: file for name, file in files.items() if file}
        settings["assume"] = _assumed(project.settings.assume, assume or ())
        _say_problems(project.problems)
        for done in project.run(iterations, reset=reset, progress=progress, **settings):
            flips = counted(done.flips, "weight")
            say(f"Iteration {done.number}: {flips} changed sign ({done.seconds:.1f} s)")
        tags, advice, assumptions = project.tags(), project.advice(), project.assumptions()
    for each in assumptions:
        other = f"--assume {each.name}={'no' if each.holds else 'yes'}"
        say(f"Assumed: {each.statement[0].lower()}{each.statement[1:]} ({each.reason}). Otherwise: {other}")
    if rare := [tag.name for tag in tags if tag.status == "too few examples"]:
        say(f"Too few examples to learn {counted(len(rare), 'tag')}: {', '.join(rare[:LISTED])}{_more(rare)}")
    for question in [tag.blind_spot for tag in tags if tag.blind_spot][:LISTED]:
        say(f"{question} To check: tagfix suggestions COLLECTION --order informative")
    if advice:
        say(advice)
    additions, removals = sum(tag.additions for tag in tags), sum(tag.removals for tag in tags)
    typer.echo(f"Suggested: {counted(additions, 'addition')} and {counted(removals, 'removal')}.")


@on_collection
def predict(
    target: Target,
    new_images: Annotated[
        Path,
        typer.Argument(metavar="IMAGES", help="An image, a folder, or a tag file that gives their text."),
    ],
    use: Annotated[
        list[str] | None, typer.Option(metavar="VIEW", help="Go by this view alone; may be repeated.")
    ] = None,
    view: Views = None,
    min_probability: Annotated[float, typer.Option(metavar="P", min=0, max=1, help="The floor.")] = 0.5,
    jobs: Jobs = None,
) -> None:
    """Tag new images with what was learned."""
    with target.opened(read_only=True, jobs=jobs) as (project, progress):
        found = project.predict(
            new_images, use=use, views=named_files(view), min_probability=min_probability, progress=progress
        )
        first = list(islice(found, 1))  # Any error comes before the header.
        views = project.iterations[-1].views
        print_csv(
            ["image", "tag", "probability", *(f"p_{name}" for name in views)],
            ([p.image, p.tag, p.probability, *view_cells(p.views, views)] for p in chain(first, found)),
        )


def _assumed(earlier: Mapping[str, bool], flags: Iterable[str]) -> dict[str, bool]:
    assumed = dict(earlier)
    for name, _, answer in (flag.lower().partition("=") for flag in flags):
        if name not in Settings.ASSUMPTIONS or answer not in ("yes", "no", "auto"):
            names = ", ".join(Settings.ASSUMPTIONS)
            raise tagfix.TagfixError(f"--assume takes one of {names}, and then =yes, =no or =auto")
        assumed.pop(name, None)
        assumed |= {} if answer == "auto" else {name: answer == "yes"}
    return assumed


def _say_problems(problems: list["Problem"]) -> None:
    for problem in problems[:LISTED]:
        say(str(problem))
    if len(problems) > LISTED:
        say(f"{len(problems) - LISTED:,} more problems: `tagfix inspect` lists them all")


def _more(names: list[str]) -> str:
    return " and more (see `tagfix tags`)" if len(names) > LISTED else ""
