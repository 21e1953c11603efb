"""The commands that learn, or use what was learned."""

from collections.abc import Iterable, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Any

import typer

import tagfix
from tagfix import Settings
from tagfix_app.cli.target import Cluster, Commands, Jobs, Target, on_collection
from tagfix_app.cli.terminal import print_csv, say, view_cells
from tagfix_app.plurals import counted

LISTED = 10


def _choice(choices: Iterable[str], text: str) -> Any:
    return typer.Option(metavar="|".join(choices), help=text, autocompletion=lambda: list(choices))


ImageViews = Annotated[list[str] | None, _choice(Settings.IMAGE_VIEWS, "The image encoder; may be repeated.")]
Views = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=FILE.npz", help="Your own features; may be repeated. NAME= forgets one."),
]
ModelDir = Annotated[Path | None, typer.Option(metavar="DIR", help="Load the models from this folder.")]
Seed = Annotated[int | None, typer.Option(metavar="N", help="The same seed gives the same result.")]


@on_collection
def run(
    target: Target,
    method: Annotated[str | None, _choice(Settings.METHODS, "How to learn.")] = None,
    mode: Annotated[str | None, _choice(Settings.MODES, "Which errors to look for.")] = None,
    image_view: ImageViews = None,
    text_view: Annotated[str | None, _choice(Settings.TEXT_VIEWS, "The text encoder.")] = None,
    view: Views = None,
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
            new_images, use=use, views=_named_files(view), min_probability=min_probability, progress=progress
        )
        first = list(islice(found, 1))  # Any error comes before the header.
        views = project.iterations[-1].views
        print_csv(
            ["image", "tag", "probability", *(f"p_{name}" for name in views)],
            ([p.image, p.tag, p.probability, *view_cells(p.views, views)] for p in chain(first, found)),
        )


@on_collection
def split(
    target: Target,
    tag: Annotated[str | None, typer.Option(metavar="NAME", help="The ambiguous tag.")] = None,
    untagged: Annotated[bool, typer.Option("--untagged", help="Split the images without tags.")] = False,
    names: Annotated[
        tuple[str, str] | None, typer.Option(metavar="FIRST SECOND", help="Give the groups these tags.")
    ] = None,
    share: Annotated[float | None, typer.Option(metavar="S", help="The smaller group's share.")] = None,
    image_view: ImageViews = None,
    view: Views = None,
    model_dir: ModelDir = None,
    seed: Seed = None,
    jobs: Jobs = None,
) -> None:
    """Divide an ambiguous tag, or the untagged images, in two.

    It prints the groups. Look at them, then run it again with --names.
    """
    if (tag is not None) == untagged:
        raise tagfix.TagfixError("split needs either --tag NAME or --untagged")
    if names and names[0] == names[1]:
        raise tagfix.TagfixError("--names needs two different names")
    with target.opened(jobs=jobs) as (project, progress):
        settings = changed_settings(project, image_view, view, model_dir=model_dir, seed=seed)
        result = project.split(tag, share=share, progress=progress, **settings)
        groups = dict(zip(names or ("1", "2"), result.groups, strict=True))
        if names:
            project.vocabulary.divide(tag, {name: [m.image for m in group] for name, group in groups.items()})
    print_csv(
        ["image", "group", "probability", *(f"p_{name}" for name in result.views)],
        (
            [member.image, name, member.probability, *view_cells(member.views, result.views)]
            for name, group in groups.items()
            for member in group
        ),
    )


def changed_settings(
    project: "tagfix.Project", image_views: list[str] | None, views: list[str] | None, **others: object
) -> dict[str, Any]:
    """What the flags change in the remembered settings."""
    settings: dict[str, Any] = {name: value for name, value in others.items() if value is not None}
    own = dict(project.settings.views)
    if image_views:
        settings["image_views"] = tuple(image_views)
        own.pop("image", None)
    if "text_view" in settings:
        own.pop("text", None)
    return settings | {"views": {name: path for name, path in (own | _named_files(views)).items() if path}}


def _assumed(earlier: Mapping[str, bool], flags: Iterable[str]) -> dict[str, bool]:
    assumed = dict(earlier)
    for name, _, answer in (flag.lower().partition("=") for flag in flags):
        if name not in Settings.ASSUMPTIONS or answer not in ("yes", "no", "auto"):
            names = ", ".join(Settings.ASSUMPTIONS)
            raise tagfix.TagfixError(f"--assume takes one of {names}, and then =yes, =no or =auto")
        assumed.pop(name, None)
        assumed |= {} if answer == "auto" else {name: answer == "yes"}
    return assumed


def _named_files(views: list[str] | None) -> dict[str, str]:
    parts = [view.partition("=") for view in views or ()]
    if malformed := [name + path for name, sign, path in parts if not (name and sign)]:
        raise tagfix.TagfixError(
            f"--view {malformed[0]}: write it as NAME=FILE.npz, such as image=features.npz"
        )
    return {name: path and str(Path(path).expanduser()) for name, _, path in parts}


def _say_problems(problems: list[tagfix.Problem]) -> None:
    for problem in problems[:LISTED]:
        say(str(problem))
    if len(problems) > LISTED:
        say(f"{len(problems) - LISTED:,} more problems: `tagfix inspect` lists them all")


def _more(names: list[str]) -> str:
    return " and more (see `tagfix tags`)" if len(names) > LISTED else ""


COMMANDS: Commands = {"run": run, "predict": predict, "split": split}
