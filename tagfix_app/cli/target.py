"""The argument and the options that every command on a collection takes."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

import tagfix
from tagfix_app.cli.terminal import progress_display

READ_OPTIONS = {
    "images": ("DIR", "The folder of the images, if the tag file's paths do not lead to them."),
    "input_format": ("FORMAT", "The format of the tags, where several are possible."),
    "encoding": ("NAME", "The text encoding, if not UTF-8: cp1252 or utf-16, for example."),
    "tag_file": ("FILE", "Which file of the folder holds the tags."),
    "sheet": ("NAME", "Which sheet of a workbook holds the tags."),
    "image_column": ("NAME", "The column that names the image, or those of its folders and its file: A,B."),
    "tags_column": ("NAME", "The column that holds the tags, or several: A,B. 0/1 is all yes-or-no columns."),
    "text_column": ("NAME", "The column that holds the text."),
    "album_column": ("NAME", "The column that names each image's album."),
    "annotator_column": ("NAME", "The column that says who gave each answer, or none."),
    "separator": (
        "TEXT",
        "What parts tags: a character, comma, semicolon, bar, space, tab, newline or none.",
    ),
    "sidecar_extension": ("EXT", "Which sidecars hold the tags: .txt or .caption, for example."),
    "layout": (
        "NAME",
        "Where sidecars have tags and captions: tags, text, tags-text, text-tags, amid or lines.",
    ),
}
IGNORE = "Leave out these files or folders, such as runs or '*_preview.jpg'; may be repeated."
UNPROTECT = "Let this split take verdicts that nobody saw; may be repeated."


@dataclass(frozen=True)
class Target:
    collection: Path
    project: Path | None
    options: tagfix.ReadOptions
    unprotect: Sequence[str] = ()

    @contextmanager
    def opened(self, **how: Any) -> Iterator[tuple["tagfix.Project", tagfix.Progress]]:
        """The project, with its progress on show. `how` goes to `tagfix.open`."""
        with (
            progress_display() as progress,
            tagfix.open(
                self.collection, project=self.project, options=self.options, progress=progress, **how
            ) as project,
        ):
            for split in self.unprotect:
                project.unprotect(split)
            yield project, progress
            # Last, so that a mistake still gets its one line.
            for sentence in project.whereabouts:
                progress.note(sentence)


def on_collection(command: Callable[..., None], *, required: bool = True) -> Callable[..., None]:
    """Put COLLECTION and the options for reading it in place of the command's first parameter."""

    @wraps(command)
    def with_target(
        collection: Path,
        project: Path | None,
        unprotect: list[str] | None,
        ignore: list[str] | None,
        **arguments: Any,
    ) -> None:
        options = tagfix.ReadOptions(
            **{name: arguments.pop(name) for name in READ_OPTIONS},
            ignore=",".join(ignore) if ignore else None,
        )
        command(Target(collection, project, options, unprotect or ()), **arguments)

    def parameter(name: str, annotation: object, default: object = None) -> inspect.Parameter:
        return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)

    def option(name: str, kind: object, metavar: str, text: str, heading: str) -> inspect.Parameter:
        return parameter(
            name, Annotated[kind, typer.Option(metavar=metavar, help=text, rich_help_panel=heading)]
        )

    collection = Annotated[Path, typer.Argument(help="A folder or a tag file.")]
    own = list(inspect.signature(command).parameters.values())[1:]
    parameters = [
        parameter("collection", collection, inspect.Parameter.empty if required else None),
        *(parameter(each.name, each.annotation, each.default) for each in own),
        option("project", Path | None, "DIR", "Keep the project in this folder.", "Project options"),
        option("unprotect", list[str] | None, "SPLIT", UNPROTECT, "Project options"),
        *(option(name, str | None, *shown, "Reading options") for name, shown in READ_OPTIONS.items()),
        option("ignore", list[str] | None, "PATTERN", IGNORE, "Reading options"),
    ]
    with_target.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_target.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_target
