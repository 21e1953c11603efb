"""The commands that list and edit images, and those on rules."""

from tagfix_app.cli.target import Commands

COMMANDS: Commands = {}
