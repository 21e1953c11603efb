"""The status, the audit and the duplicates."""

from tagfix_app.gui.shell.entries.command import Command, Entries

ENTRIES: Entries = {
    "overview": [Command("status", "Status", ("Ctrl+I",), target="pages.status:StatusPage")],
    "teach": [
        Command("duplicates", "Duplicates", ("Ctrl+D",), target="pages.duplicates:DuplicatesPage"),
        Command("audit", "Audit", ("Ctrl+U",), target="pages.audit:AuditPage"),
    ],
    "replace": [
        Command("agree", "Make the duplicates' tags agree", ("M",), at_cursor=True),
        Command("keep_best", "Keep the best duplicate", ("K",), at_cursor=True),
        Command("differ", "These are no duplicates", ("Shift+D",), at_cursor=True),
    ],
    "show_results": [
        Command("effect", "Show what the last learning changed", ("F6",), target="pages.inspect:show_effect")
    ],
}
