"""Searching, and teaching a new tag."""

from tagfix_app.gui.shell.entries.command import Entries

ENTRIES: Entries = {}
