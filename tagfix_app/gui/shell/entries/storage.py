"""The project's own files."""

from tagfix_app.gui.shell.entries.command import Command, Entries

ENTRIES: Entries = {"report": [Command("disk_space", "Disk space…", target="dialogs.space:DiskSpace")]}
