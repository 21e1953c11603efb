"""Describes the public surface. After adding to it, run this file to pin the additions too."""

import ast
import inspect
import json
import typing
from pathlib import Path

import typer

import tagfix
from tagfix_app.cli.app import app

PINNED = Path(__file__).with_name("surface.json")


def arguments(function):
    """Each with its default, and its place if it can be passed by place."""
    described = []
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        if typing.get_origin(each.annotation) is typing.Unpack:
            described += [f"{name}=..." for name in typing.get_args(each.annotation)[0].__annotations__]
        elif each.name != "self":
            plain = str(each.replace(annotation=each.empty))
            described.append(f"{place}: {plain}" if each.kind == each.POSITIONAL_OR_KEYWORD else plain)
    return described


def attributes(kind):
    """Those that a class declares or that its methods assign, which no class dictionary holds."""
    assigned = {
        node.attr
        for node in ast.walk(ast.parse(inspect.getsource(kind)))
        if isinstance(node, ast.Attribute)
        and isinstance(node.ctx, ast.Store)
        and getattr(node.value, "id", None) == "self"
    }
    return {name for name in (*assigned, *inspect.get_annotations(kind)) if name[0] != "_"}


def members(name, kind):
    own = [base for base in kind.__mro__ if base.__module__.startswith("tagfix")]
    fields = [attribute for base in own for attribute in attributes(base)]
    public = {member: value for base in own for member, value in vars(base).items() if member[0] != "_"}
    public = {member: value for member, value in public.items() if not member.endswith("_request")}
    described = {name: sorted({*fields, *public})}
    described |= {
        f"{name}.{m}()": arguments(value) for m, value in public.items() if inspect.isfunction(value)
    }
    if name in ("Verdict", "Settings", "ReadOptions", "Progress", "MSS2K", "CoLabeling"):
        described[f"{name}()"] = arguments(kind)
    return described


def surface():
    described = {"tagfix": sorted(tagfix.__all__)}
    for name in tagfix.__all__:
        value = getattr(tagfix, name)
        if inspect.isclass(value):
            described |= members(name, value)
        else:
            described[name] = arguments(value) if callable(value) else list(value)
    for name in ("METHODS", "MODES", "IMAGE_VIEWS", "TEXT_VIEWS"):
        described[f"Settings.{name}"] = list(getattr(tagfix.Settings, name))
    for name, command in typer.main.get_command(app).commands.items():
        described[f"$ tagfix {name}"] = [flag for each in command.params for flag in each.opts]
    return described


if __name__ == "__main__":
    lines = [f" {json.dumps(name)}: {json.dumps(parts)}" for name, parts in surface().items()]
    PINNED.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
