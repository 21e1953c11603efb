"""The commands about copies of an image."""

from tagfix_app.cli.target import Commands

COMMANDS: Commands = {}
