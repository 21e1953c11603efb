"""The options that the commands of several features share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

import tagfix
from tagfix import Settings


def one_of(choices: Iterable[str], text: str) -> Any:
    return typer.Option(metavar="|".join(choices), help=text, autocompletion=lambda: list(choices))


Folder = Annotated[str | None, typer.Option(metavar="PATH", help="Only the images under this folder.")]
Text = Annotated[
    str | None, typer.Option(metavar="WORDS", help="Only the images whose text or path has this.")
]
Where = Annotated[
    str | None,
    typer.Option(metavar="QUERY", help="Only the images that fit, such as: dog -animals folder:train"),
]
Jobs = Annotated[int | None, typer.Option(min=1, metavar="N", help="The most cores to use.")]
Cluster = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Work on this Dask scheduler.")]
ImageViews = Annotated[list[str] | None, one_of(Settings.IMAGE_VIEWS, "The image encoder; may be repeated.")]
Views = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=FILE.npz", help="Your own features; may be repeated. NAME= forgets one."),
]
ModelDir = Annotated[Path | None, typer.Option(metavar="DIR", help="Load the models from this folder.")]
Seed = Annotated[int | None, typer.Option(metavar="N", help="The same seed gives the same result.")]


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
    return settings | {"views": {name: path for name, path in (own | named_files(views)).items() if path}}


def named_files(
    values: list[str] | None, flag: str = "--view", example: str = "image=features.npz"
) -> dict[str, str]:
    parts = [value.partition("=") for value in values or ()]
    if malformed := [name + path for name, sign, path in parts if not (name and sign)]:
        raise tagfix.TagfixError(f"{flag} {malformed[0]}: write it as NAME=FILE, such as {example}")
    return {name: path and str(Path(path).expanduser()) for name, _, path in parts}
