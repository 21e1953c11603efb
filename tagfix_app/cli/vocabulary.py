"""The commands that list and edit the tags themselves."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import tagfix
from tagfix.wording import counted
from tagfix_app.cli.options import (
    Folder,
    ImageViews,
    Jobs,
    ModelDir,
    Seed,
    Text,
    Views,
    Where,
    changed_settings,
)
from tagfix_app.cli.target import Target, on_collection
from tagfix_app.cli.terminal import deliver, print_csv, say, say_done, view_cells

if TYPE_CHECKING:
    from tagfix.editing import Images


TagName = Annotated[str, typer.Argument(help="A tag.")]
TagNames = Annotated[list[str], typer.Argument(metavar="TAGS...", help="One tag or several.")]
WithTag = Annotated[str | None, typer.Option(metavar="NAME", help="Only the images that have this tag.")]


@on_collection
def tags(target: Target) -> None:
    """Print each tag's count, noise rates and views as CSV."""
    with target.opened(read_only=True) as (project, _):
        listed, views = project.tags(), project.iterations[-1].views if project.iterations else ()
        invisible = set(project.vocabulary.invisible())
    figures = ["count", "status", "additions", "removals", "missing_rate", "wrong_rate"]
    print_csv(
        ["tag", *figures, *(f"auc_{view}" for view in views), "invisible"],
        (
            [
                tag.name,
                *(getattr(tag, f) for f in figures),
                *view_cells(tag.view_quality, views),
                "yes" if tag.name in invisible else "no",
            ]
            for tag in listed
        ),
    )


@on_collection
def variants(target: Target) -> None:
    """Print the tags that look like spellings of one, as CSV."""
    with target.opened(read_only=True) as (project, _):
        groups = project.vocabulary.spelling_variants()
    print_csv(["tag", "merge_into"], ([tag, commonest] for commonest, *others in groups for tag in others))


@on_collection
def synonyms(
    target: Target,
    meaning: Annotated[
        bool, typer.Option("--meaning", help="Also compare what the names mean; downloads 90 MB once.")
    ] = False,
    differ: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="TAG OTHER", help="Remember that these are not the same."),
    ] = None,
) -> None:
    """Print the pairs of tags that may mean the same, as CSV."""
    with target.opened(read_only=not differ) as (project, progress):
        if differ:
            project.vocabulary.keep_apart([differ])
            say_done(project)
            return
        found = project.synonyms(meaning=meaning, progress=progress)
        counts = {tag.name: tag.count for tag in project.tags()}
    print_csv(
        ["tag", "merge_into", "reason", "count", "into_count", "shared"],
        ([s.tag, s.into, s.reason, counts[s.tag], counts[s.into], s.shared] for s in found),
    )


@on_collection
def add_tag(
    target: Target,
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help="One new tag, or several.")],
    description: Annotated[
        str, typer.Option(metavar="WORDS", help="What its images show, if the name does not say it.")
    ] = "",
    example: Annotated[
        list[str] | None, typer.Option(metavar="IMAGE", help="An image that has it; may be repeated.")
    ] = None,
) -> None:
    """Add a tag that no image has yet. The next run finds its images."""
    with target.opened() as (project, _):
        project.vocabulary.add(names, description, example or ())
        say_done(project)
        if not example and (advice := project.advice()):
            say(advice)


@on_collection
def replace_in_tags(
    target: Target,
    old: Annotated[str, typer.Argument(help="The text to find.")],
    new: Annotated[str, typer.Argument(help="What takes its place.")],
    where: Where = None,
    ignore_case: Annotated[bool, typer.Option("--ignore-case", help="In any letter case.")] = False,
    whole_words: Annotated[bool, typer.Option("--whole-words", help="Not within a longer word.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Change nothing.")] = False,
) -> None:
    """Find and replace in the tags' names, and print the new ones as CSV."""
    with target.opened(read_only=dry_run) as (project, _):
        images = _scope(project, None, None, None, where)
        renamed = project.vocabulary.replace_in_names(
            old, new, images, match_case=not ignore_case, whole_words=whole_words, dry_run=dry_run
        )
    print_csv(["tag", "new_name"], renamed.items())
    say(f"{counted(len(renamed), 'tag name')} {'would change' if dry_run else 'changed'}.")


@on_collection
def rename(
    target: Target,
    tag: TagName,
    new_name: Annotated[str, typer.Argument(help="Its new name.")],
    folder: Folder = None,
    text: Text = None,
    with_tag: WithTag = None,
    where: Where = None,
) -> None:
    """Rename a tag."""
    with target.opened() as (project, _):
        project.vocabulary.rename(tag, new_name, _scope(project, with_tag, folder, text, where))
        say_done(project)


@on_collection
def merge(
    target: Target,
    merged: Annotated[list[str], typer.Argument(metavar="TAGS...", help="The tags to merge.")],
    into: Annotated[str, typer.Option(metavar="NAME", help="The tag that they become.")],
    folder: Folder = None,
    text: Text = None,
    with_tag: WithTag = None,
    where: Where = None,
) -> None:
    """Merge tags into one."""
    with target.opened() as (project, _):
        project.vocabulary.merge(merged, into, _scope(project, with_tag, folder, text, where))
        say_done(project)


@on_collection
def delete(
    target: Target,
    tag: TagNames,
    folder: Folder = None,
    text: Text = None,
    with_tag: WithTag = None,
    where: Where = None,
) -> None:
    """Delete tags."""
    with target.opened() as (project, _):
        project.vocabulary.delete(tag, _scope(project, with_tag, folder, text, where))
        say_done(project)


@on_collection
def leave_out(
    target: Target,
    tag: TagNames,
    learn_again: Annotated[bool, typer.Option("--learn-again", help="Take them back in.")] = False,
) -> None:
    """Keep tags in the files, but out of the learning."""
    with target.opened() as (project, _):
        project.vocabulary.leave_out(tag, not learn_again)
        say_done(project)


@on_collection
def drop_rare(
    target: Target, under: Annotated[int, typer.Option(min=1, metavar="N", help="The fewest images to keep.")]
) -> None:
    """Delete the tags that few images have. Parents and listed keywords stay."""
    with target.opened() as (project, _):
        if rare := project.vocabulary.rare(under):
            project.vocabulary.delete(rare)
            say_done(project)
        else:
            typer.echo("No tag is that rare, so nothing was changed.")


@on_collection
def move(
    target: Target,
    tags: TagNames,
    under: Annotated[
        str | None, typer.Option(metavar="PARENT", help="Their parent, which may be new.")
    ] = None,
    top: Annotated[bool, typer.Option("--top", help="Take them from under their parents.")] = False,
) -> None:
    """Move tags under a parent, which they then imply."""
    if top == (under is not None):
        raise typer.BadParameter("give either --under PARENT or --top")
    with target.opened() as (project, _):
        project.vocabulary.move(tags, under)
        say_done(project)


@on_collection
def keywords(
    target: Target,
    read: Annotated[
        Path | None, typer.Option("--import", metavar="FILE", help="Take this list, plain or indented.")
    ] = None,
    list_encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="That file's encoding, if not UTF-8.")
    ] = None,
    plain: Annotated[bool, typer.Option("--plain", help="One keyword a line, with no hierarchy.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the list to this new file.")] = None,
) -> None:
    """Print the tags as a keyword list in Lightroom's indented form, or import such a list."""
    with target.opened(read_only=read is None) as (project, _):
        if read:
            project.vocabulary.import_list(read, encoding=list_encoding)
            say_done(project)
            if unlisted := project.vocabulary.unlisted():
                typer.echo(f"Tags outside the list: {len(unlisted):,}. `tagfix check` names them.")
        if out or not read:
            deliver(project.vocabulary.export_list(indented=not plain), out)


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


def _scope(
    project: "tagfix.Project", tag: str | None, folder: str | None, text: str | None, where: str | None
) -> "Images | None":
    if (tag, folder, text, where) == (None, None, None, None):
        return None
    if images := project.images(tag=tag, folder=folder, text=text, where=where):
        return images
    raise tagfix.TagfixError(f"{project.source}: no image fits the filter, so nothing was changed")
