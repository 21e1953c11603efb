"""Everything that the window can be told to do. The menus and the help sheet are made from this."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

from PySide6.QtGui import QKeySequence

from tagfix_app.gui.shell import waiting

if TYPE_CHECKING:
    from tagfix_app.gui.shell.session import Session

Handlers = Mapping[str, Callable[[], object]]


class Command(NamedTuple):
    name: str
    wording: str
    keys: tuple[str, ...] = ()
    """Ctrl is ⌘ on macOS."""
    repeats: bool = False
    """Whether holding the key down does it again."""
    at_cursor: bool = False
    """It changes what is selected in the page's list, so its keys work only while that list has the focus."""
    target: str = ""
    """A page, a dialog or a function that takes the controller, as `module:name` within `gui`.

    Without one, the command is on offer while the page or the workspace lists it in `handlers`.
    """
    waiting: Callable[[Session], int] | None = None
    """For a page: counts what waits there, off the main thread."""

    @property
    def tip(self) -> str:
        return f"{self.wording}  {key_of(self.name)}".strip()

    def load(self) -> Callable[..., Any]:
        """Imported on first use, so that the window does not wait for pages that it may never show."""
        loaded: Callable[..., Any] = resolve_name(f"tagfix_app.gui.{self.target}")
        return loaded


def page(
    name: str, title: str, target: str, key: str = "", waiting: Callable[[Session], int] | None = None
) -> Command:
    """`target` is a subclass of `Page`."""
    return Command(name, title, (key,) if key else (), target=target, waiting=waiting)


PLACES: dict[str, list[Command]] = {
    "Start": [
        page("overview", "Overview", "learning.overview_page:OverviewPage", "Ctrl+1"),
        page("advanced", "Advanced", "learning.advanced_page:AdvancedPage"),
    ],
    "Images": [
        page("browse", "Browse", "editing.browse_page:BrowsePage", "Ctrl+7"),
        page("map", "Map", "likeness.map_page:MapPage", "Ctrl+P"),
        page("duplicates", "Duplicates", "duplicates.duplicates_page:DuplicatesPage", "Ctrl+D"),
    ],
    "Tags": [
        page("vocabulary", "Vocabulary", "vocabulary.vocabulary_page:VocabularyPage", "Ctrl+8"),
        page("new_tag", "New tag", "learning.new_tag_page:NewTagPage", "Ctrl+N"),
        page("spelling", "Synonyms", "vocabulary.synonyms_page:SynonymsPage", "", waiting.spelling_variants),
        page("rules", "Rules", "rules.rules_page:RulesPage", "Ctrl+9"),
    ],
    "Review": [
        page("finish", "Finish images", "checklist.finish_page:FinishPage", "Ctrl+T"),
        page("by_tag", "By tag", "review.by_tag_page:ByTagPage", "Ctrl+2", waiting.suggestions),
        page("by_image", "By image", "review.by_image_page:ByImagePage", "Ctrl+3"),
        page("teach", "Questions", "review.teach_page:TeachPage", "Ctrl+4"),
        page("share", "My share", "team.share_page:SharePage"),
        page("history", "History", "review.history_page:HistoryPage", "Ctrl+6"),
    ],
    "Check": [
        page("status", "Status", "audit.status_page:StatusPage", "Ctrl+I"),
        page("audit", "Audit", "audit.audit_page:AuditPage", "Ctrl+U", waiting.audit_questions),
        page("team", "Team", "team.team_page:TeamPage"),
        page("disputes", "Disputes", "team.disputes_page:DisputesPage", "", waiting.disputes),
        page("inspect", "Inspect", "explain.inspect_page:InspectPage", "Ctrl+5"),
    ],
    "Export": [
        page("hand_over", "Hand over", "export.export_page:ExportPage", "", waiting.unexported_images),
    ],
}
"""In the order of the work. One line here puts a page in the side bar, the Go menu and the sheet of keys."""
PAGE_NAMES = [each.name for pages in PLACES.values() for each in pages]

MENUS: dict[str, list[Command | None]] = {
    "&File": [
        Command("open_folder", "Open a folder…", ("Ctrl+O",)),
        Command("open_file", "Open a tag file…", ("Ctrl+Shift+O",)),
        Command("open_with_options", "Open with options…"),
        Command("demo", "Open the demo"),
        Command("splits", "Splits…", target="splits.splits_dialog:Splits"),
        Command("reread", "Read the files again", ("Ctrl+Shift+R",)),
        Command("doubts", "Doubtful pictures…", target="store.doubtful_pictures_dialog:DoubtfulPictures"),
        None,
        Command("export", "Export…", ("Ctrl+E",), target="export.export_dialog:Export"),
        Command("restore", "Restore the files of the last export…"),
        None,
        Command("assign", "Divide the work…", target="team.assign_dialog:Assign"),
        Command("open_share", "Open a share…", target="team.share_page:open_share"),
        Command("import_verdicts", "Import verdicts…"),
        Command("save_verdicts", "Save the verdicts as CSV…"),
        Command("report", "Save a report…"),
        Command("disk_space", "Disk space…", target="store.space_dialog:DiskSpace"),
        Command("move_project", "Move the project out of the collection"),
        None,
        Command("close", "Close the collection", ("Ctrl+W",)),
        Command("quit", "Quit", ("Ctrl+Q",)),
    ],
    "&Edit": [
        Command("undo", "Undo", ("Ctrl+Z",)),
        Command("redo", "Redo", ("Ctrl+Shift+Z", "Ctrl+Y")),
        None,
        Command("copy_tags", "Copy the tags", ("Ctrl+C",), at_cursor=True),
        Command("paste_tags", "Paste tags", ("Ctrl+V",), at_cursor=True),
        Command("add_tag", "Add tags", ("T",)),
        Command("replace", "Replace a wrong tag", ("X",), at_cursor=True),
        Command("earlier", "Move the tag up", ("Alt+Up",), repeats=True, at_cursor=True),
        Command("later", "Move the tag down", ("Alt+Down",), repeats=True, at_cursor=True),
        Command("pin", "Pin the tag first, or unpin it", ("P",), at_cursor=True),
        Command("sort_tags", "Sort each image’s tags…", target="editing.sort_tags_dialog:SortTags"),
        None,
        Command("caption", "Edit the caption", ("E",)),
        Command(
            "replace_text",
            "Replace in captions…",
            ("Ctrl+Shift+H",),
            target="editing.replace_text_dialog:ReplaceText",
        ),
        None,
        Command("agree", "Make the duplicates' tags agree", ("M",), at_cursor=True),
        Command("keep_best", "Keep the best duplicate", ("K",), at_cursor=True),
        Command("differ", "These are no duplicates", ("Shift+D",), at_cursor=True),
        Command("exclude", "Exclude the images, or take them back"),
    ],
    "&Tags": [
        Command("rename", "Rename…", ("F2",)),
        Command("merge", "Merge…", ("Ctrl+G",)),
        Command("delete", "Delete…", ("Ctrl+Shift+D",)),
        Command("move", "Move under a parent…", ("Ctrl+Shift+M",)),
        Command("leave_out", "Leave out, or learn again", ("Ctrl+Shift+L",), at_cursor=True),
        Command("listed", "Add to the keyword list, or take off it"),
        Command("swap", "Swap the two synonyms", ("S",), at_cursor=True),
        Command("split", "Split the tag in two…"),
        None,
        Command("grow", "Find more images for the tag"),
        Command("teach_these", "Teach a new tag from these images"),
        Command("propose_tags", "Propose tags…", target="vocabulary.propose_dialog:ProposeTags"),
        Command("add_names", "Add a list of names…", target="vocabulary.add_names_dialog:AddNames"),
        None,
        Command(
            "replace_names", "Replace in names…", target="vocabulary.replace_names_dialog:ReplaceInNames"
        ),
        Command("drop_rare", "Drop the rare tags…", target="vocabulary.tag_dialogs:DropRare"),
        Command("split_untagged", "Split the untagged images in two…"),
        None,
        Command(
            "import_keywords",
            "Import a keyword list…",
            target="vocabulary.keyword_list_dialogs:import_keywords",
        ),
        Command(
            "export_keywords",
            "Export the keyword list…",
            target="vocabulary.keyword_list_dialogs:ExportKeywords",
        ),
    ],
    "&Review": [
        Command("accept", "Accept the suggestion", ("A",), at_cursor=True),
        Command("reject", "Reject the suggestion", ("R",), at_cursor=True),
        Command("yes", "Yes, the tag is there", ("Y",), at_cursor=True),
        Command("no", "No, the tag is not there", ("N", "Del"), at_cursor=True),
        Command("unsure", "Unsure", ("U",), at_cursor=True),
        Command("retract", "Retract the verdict", ("Backspace",), at_cursor=True),
        None,
        Command("accept_so_far", "Accept all up to the cursor", ("Shift+A",), at_cursor=True),
        Command("reject_rest", "The unmarked ones are wrong", ("Shift+N",), at_cursor=True),
        Command("accept_above", "Accept above a probability…", ("Ctrl+B",)),
    ],
    "&Learn": [
        Command("learn", "Learn from all verdicts", ("Ctrl+L",)),
        Command("relearn", "Relearn the reviewed tags", ("Ctrl+R",)),
        Command("stop", "Stop learning", ("Ctrl+.",)),
        Command("show_results", "Show the new results", ("F5",)),
        Command(
            "effect",
            "Show what the last learning changed",
            ("F6",),
            target="explain.inspect_page:show_effect",
        ),
    ],
    "&Go": [
        *(each for pages in PLACES.values() for each in (*pages, None)),
        Command("missing", "Probably missing", ("1",)),
        Command("wrong", "Probably wrong", ("2",)),
        Command("tagged", "Images with the tag", ("3",)),
        Command("flagged", "Tags that another program changed"),
        Command("next", "Next tag, image or question", ("]", "Ctrl+Down"), repeats=True),
        Command("previous", "Previous tag, image or question", ("[", "Ctrl+Up"), repeats=True),
        None,
        Command("find_tag", "Find a tag", ("/", "Ctrl+K")),
        Command("filter", "Query", ("Ctrl+F",)),
        Command("search", "Search by words", ("Ctrl+Shift+F",)),
        Command("search_like", "Search for images like these", ("L",), at_cursor=True),
        Command("search_file", "Search for images like a file…"),
    ],
    "&View": [
        Command("why", "Show or hide Why", ("W",)),
        Command("unfold", "Unfold or fold the duplicates", ("D",)),
        Command("zoom_to_marks", "Zoom to where the tag is, or back", ("Z",)),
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
    ("In a checklist: tick a row", "Space"),
    ("In a checklist: finish the image", "Return"),
    ("Back to the list", "Esc"),
]
"""Keys that the lists handle themselves."""


@cache
def key_of(name: str) -> str:
    """A command's first key, as this system writes it."""
    keys = COMMANDS[name].keys
    return QKeySequence(keys[0]).toString(QKeySequence.SequenceFormat.NativeText) if keys else ""
