"""Headings in the plain help. Typer shows `rich_help_panel` only with rich, which is slow to load."""

from collections import defaultdict
from typing import Any

from typer.core import TyperCommand, TyperGroup

WHOLE_SENTENCE = 200
Sections = dict[str, list[tuple[str, str]]]


class GroupWithSections(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        sections: Sections = defaultdict(list)
        width = max(map(len, self.commands))
        for name, command in self.commands.items():
            assert isinstance(command, TyperCommand)
            summary = command.get_short_help_str(WHOLE_SENTENCE)
            sections[command.rich_help_panel or "Commands"].append((name.ljust(width), summary))
        _write(sections, formatter)


class CommandWithSections(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: Sections = defaultdict(list)
        for each in self.get_params(ctx):
            if record := each.get_help_record(ctx):
                heading = getattr(each, "rich_help_panel", None) or f"{each.param_type_name.capitalize()}s"
                sections[heading].append(record)
        # The command's own come first, whichever parameter is declared first.
        _write({own: sections.pop(own, []) for own in ("Arguments", "Options")} | sections, formatter)


def _write(sections: Sections, formatter: Any) -> None:
    for heading, rows in sections.items():
        if rows:
            with formatter.section(heading):
                formatter.write_dl(rows)
