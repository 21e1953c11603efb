"""The commands that say how clean the tags are."""

from tagfix_app.cli.target import Commands

COMMANDS: Commands = {}
