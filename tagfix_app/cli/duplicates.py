"""The commands about copies of an image, and images to exclude."""

from typing import Annotated

import typer

from tagfix.wording import counted
from tagfix_app.cli.options import (
    Jobs,
)
from tagfix_app.cli.target import Target, on_collection
from tagfix_app.cli.terminal import print_csv, say


@on_collection
def duplicates(
    target: Target,
    leaks: Annotated[bool, typer.Option("--leaks", help="Only the groups that span splits.")] = False,
    details: Annotated[
        bool, typer.Option("--details", help="Add each image's split, size and differing tags.")
    ] = False,
    agree: Annotated[
        bool, typer.Option("--agree", help="Give each group's images the same tags, keeping them all.")
    ] = False,
    keep_best: Annotated[
        bool,
        typer.Option("--keep-best", help="Exclude all but each group's best copy, which gets their tags."),
    ] = False,
    differ: Annotated[
        list[str] | None,
        typer.Option(metavar="IMAGE", help="This image is no copy of the others; may be repeated."),
    ] = None,
    jobs: Jobs = None,
) -> None:
    """Print the groups of exact and near copies as CSV, or settle them."""
    settles = bool(agree or keep_best or differ)
    with target.opened(read_only=not settles, jobs=jobs) as (project, progress):
        groups = project.duplicates(progress=progress)
        if differ:
            project.mark_different(differ)
            typer.echo(f"Set {counted(len(differ), 'image')} apart.")
            groups = project.duplicates()
        found = project.leaks()
        groups = list(found.groups if leaks else groups)
        if agree:
            review = project.make_tags_agree(*groups)
            for note in review.notes:
                say(note)
            typer.echo(f"Recorded {counted(review.recorded, 'verdict')}.")
        if keep_best:
            typer.echo(f"Excluded {counted(project.keep_best(*groups, progress=progress), 'image')}.")
    if settles:
        return
    header, rows = ["group", "image", "kind"], []
    for number, group in enumerate(groups, 1):
        differing_tags = set(group.differing_tags)
        for place, image in enumerate(group.images):
            rows.append([number, image, group.kinds[place]])
            if details:
                own = [tag for tag in group.tags[place] if tag in differing_tags]
                rows[-1] += [group.splits[place], *group.sizes[place], ", ".join(own)]
    print_csv(header + ["split", "width", "height", "bytes", "differing_tags"] * details, rows)
    differing = sum(bool(group.differing_tags) for group in groups)
    say(
        f"{counted(len(groups), 'group')} of {counted(len(rows), 'image')}; the tags differ in {differing:,}."
    )
    if leaks or found.groups:
        say(str(found))


@on_collection
def exclude(
    target: Target,
    paths: Annotated[list[str] | None, typer.Argument(metavar="[IMAGE]...", help="By path.")] = None,
    leaks: Annotated[
        bool, typer.Option("--leaks", help="The copies that leak. Test and validation keep theirs.")
    ] = False,
    take_back: Annotated[bool, typer.Option("--take-back", help="Include the images again.")] = False,
    candidates: Annotated[
        bool, typer.Option("--candidates", help="Only print the unreadable, tiny, blank and odd images.")
    ] = False,
    jobs: Jobs = None,
) -> None:
    """Leave images out of the learning, and of exports to a new place.

    No file is deleted or moved. Given no image, it prints those that are excluded.
    """
    chooses = bool(paths or leaks)
    if (candidates and chooses) or (take_back and (leaks or not chooses)):
        raise typer.BadParameter("--candidates takes no images, and --take-back needs their paths")
    with target.opened(read_only=not chooses, jobs=jobs) as (project, progress):
        chosen = list(paths or ())
        if leaks:
            found = project.leaks(progress=progress)
            chosen += found.images
            if found.listed_twice:
                say(
                    f"Still leaking: {counted(len(found.listed_twice), 'file')} that several splits list, "
                    f"such as {found.listed_twice[0]}. `export --without-leaks` keeps each in one split."
                )
        if candidates:
            print_csv(["image", "reason", "detail"], project.exclusion_candidates(progress=progress))
        elif not chooses:
            print_csv(["image"], zip(project.excluded()))
        elif take_back:
            typer.echo(f"Took back {counted(project.include(chosen), 'image')}.")
        else:
            typer.echo(f"Excluded {counted(project.exclude(chosen), 'image')}.")
