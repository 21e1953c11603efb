"""Everything that the window can be told to do. The menus and the help sheet are made from this."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import NamedTuple

from PySide6.QtGui import QKeySequence

Handlers = Mapping[str, Callable[[], object]]


class Command(NamedTuple):
    name: str
    wording: str
    keys: tuple[str, ...] = ()
    """Ctrl is ⌘ on macOS."""
    repeats: bool = False
    """Whether holding the key down does it again."""


MENUS: dict[str, list[Command | None]] = {
    "&File": [
        Command("open_folder", "Open a folder…", ("Ctrl+O",)),
        Command("open_file", "Open a tag file…", ("Ctrl+Shift+O",)),
        Command("open_with_options", "Open with options…"),
        Command("demo", "Open the demo"),
        Command("reread", "Read the files again", ("Ctrl+Shift+R",)),
        None,
        Command("export", "Export…", ("Ctrl+E",)),
        Command("restore", "Restore the files of the last export…"),
        None,
        Command("import_verdicts", "Import verdicts…"),
        Command("save_verdicts", "Save the verdicts as CSV…"),
        Command("report", "Save a report…"),
        None,
        Command("close", "Close the collection", ("Ctrl+W",)),
        Command("quit", "Quit", ("Ctrl+Q",)),
    ],
    "&Edit": [
        Command("undo", "Undo", ("Ctrl+Z",)),
        Command("redo", "Redo", ("Ctrl+Shift+Z", "Ctrl+Y")),
        None,
        Command("rename", "Rename the tag…", ("F2",)),
        Command("merge", "Merge the tag into another…", ("Ctrl+G",)),
        Command("delete", "Delete the tag…", ("Ctrl+Shift+D",)),
        Command("leave_out", "Leave the tag out, or learn it again", ("Ctrl+Shift+L",)),
        Command("split", "Split the tag in two…"),
        None,
        Command("split_untagged", "Split the untagged images in two…"),
        Command("spelling", "Merge spelling variants…"),
    ],
    "&Review": [
        Command("accept", "Accept the suggestion", ("A",)),
        Command("reject", "Reject the suggestion", ("R",)),
        Command("yes", "Yes, the tag is there", ("Y",)),
        Command("no", "No, the tag is not there", ("N", "Del")),
        Command("unsure", "Unsure", ("U",)),
        Command("retract", "Retract the verdict", ("Backspace",)),
        None,
        Command("accept_so_far", "Accept all up to the cursor", ("Shift+A",)),
        Command("accept_above", "Accept above a probability…", ("Ctrl+B",)),
        None,
        Command("add_tag", "Add a tag to the image", ("T",)),
        Command("replace", "Replace a wrong tag", ("X",)),
    ],
    "&Learn": [
        Command("learn", "Learn from all verdicts", ("Ctrl+L",)),
        Command("relearn", "Relearn the reviewed tags", ("Ctrl+R",)),
        Command("stop", "Stop learning", ("Ctrl+.",)),
        Command("show_results", "Show the new results", ("F5",)),
    ],
    "&Go": [
        Command("overview", "Overview", ("Ctrl+1",)),
        Command("by_tag", "By tag", ("Ctrl+2",)),
        Command("by_image", "By image", ("Ctrl+3",)),
        Command("teach", "Teach", ("Ctrl+4",)),
        Command("inspect", "Inspect", ("Ctrl+5",)),
        Command("history", "History", ("Ctrl+6",)),
        None,
        Command("missing", "Probably missing", ("1",)),
        Command("wrong", "Probably wrong", ("2",)),
        Command("tagged", "Images with the tag", ("3",)),
        Command("flagged", "Tags that another program changed"),
        Command("next", "Next tag, image or question", ("]", "Ctrl+Down"), repeats=True),
        Command("previous", "Previous tag, image or question", ("[", "Ctrl+Up"), repeats=True),
        None,
        Command("find_tag", "Find a tag", ("/", "Ctrl+K")),
        Command("filter", "Filter", ("Ctrl+F",)),
    ],
    "&View": [
        Command("why", "Show or hide Why", ("W",)),
        Command("zoom_in", "Larger", ("+", "=", "Ctrl++"), repeats=True),
        Command("zoom_out", "Smaller", ("-", "Ctrl+-"), repeats=True),
        Command("zoom_fit", "Usual size", ("0", "Ctrl+0")),
    ],
    "&Help": [
        Command("keys", "Keys", ("F1", "?")),
        Command("about", "About tagfix"),
    ],
}
COMMANDS = {command.name: command for menu in MENUS.values() for command in menu if command}
ANSWERS = ("accept", "reject", "yes", "no", "unsure", "retract")

LIST_KEYS = [
    ("Move", "Arrows"),
    ("Select a range; pan a picture", "Shift+Arrows"),
    ("Select all", "Ctrl+A"),
    ("Enlarge the picture", "Space"),
    ("Open it in By image", "Return"),
    ("Back to the list", "Esc"),
]
"""Keys that the lists handle themselves."""


@cache
def key_of(name: str) -> str:
    """A command's first key, as this system writes it."""
    keys = COMMANDS[name].keys
    return QKeySequence(keys[0]).toString(QKeySequence.SequenceFormat.NativeText) if keys else ""
