"""The commands that find images and start a new tag."""

from tagfix_app.cli.target import Commands

COMMANDS: Commands = {}
