"""The project's own files."""

from tagfix_app.gui.shell.entries.command import Entries

ENTRIES: Entries = {}
