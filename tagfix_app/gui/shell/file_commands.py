"""The commands that bring files in and out."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFileDialog

from tagfix.wording import counted
from tagfix_app.gui.shell.commands import Handlers
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.dialog import Message
from tagfix_app.gui.widgets.save_dialog import save_text

if TYPE_CHECKING:
    from tagfix.export import Restored
    from tagfix.review import Review


MOST_LISTED = 10
RESTORE = (
    "The files of the last in-place export get their old bytes back. Your own verdicts stay, and a file that "
    "another program has changed since is left alone."
)


def file_commands(controller: Controller) -> Handlers:
    project, save = controller.project, partial(save_text, controller, controller.widget)
    return {
        "restore": lambda: Message(
            controller.widget, "Restore", RESTORE, "Restore", partial(_restore, controller)
        ).open(),
        "import_verdicts": partial(_import_verdicts, controller),
        "save_verdicts": partial(
            save, "Save the verdicts", "verdicts.csv", lambda _: project.history.verdicts_csv()
        ),
        "report": partial(save, "Save a report", "report.html", lambda _: project.inspector.report_html()),
    }


def _restore(controller: Controller) -> None:
    def restored(result: Restored) -> None:
        controller.take_in()
        controller.said.emit(f"Restored {counted(len(result.files), 'file')}")
        if result.changed_since:
            text = _listed(
                "Another program has changed these since the export:", list(map(str, result.changed_since))
            )
            Message(controller.widget, "Some files were left alone", text).open()

    controller.wait("Restoring", controller.holding_files(controller.project.restore), restored)


def _import_verdicts(controller: Controller) -> None:
    def imported(review: Review) -> None:
        controller.take_in()
        controller.said.emit(title := f"Imported {counted(review.recorded, 'verdict')}")
        lines = list(review.notes)
        if disputes := len(controller.project.team.disputes()):
            lines.append(
                f"Reviewers differ on {counted(disputes, 'pair')}. Until you settle, the vote decides."
            )
        if lines:
            settle = partial(controller.show_page, "disputes")
            told = Message(
                controller.widget, title, "\n".join(lines), "See the disputes" * bool(disputes), settle
            )
            told.cancel_button.setText("Close")
            told.open()

    kinds = "Tables (*.csv *.tsv *.txt *.xlsx);;All files (*)"
    if paths := QFileDialog.getOpenFileNames(controller.widget, "Import verdicts", filter=kinds)[0]:
        controller.wait("Importing verdicts", lambda _: controller.project.review_files(*paths), imported)


def _listed(heading: str, lines: list[str]) -> str:
    more = [f"and {len(lines) - MOST_LISTED:,} more"] if len(lines) > MOST_LISTED else []
    return "\n".join([heading, "", *lines[:MOST_LISTED], *more])
