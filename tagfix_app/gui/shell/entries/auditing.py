"""The status, the audit and the duplicates."""

from tagfix_app.gui.shell.entries.command import Entries

ENTRIES: Entries = {}
