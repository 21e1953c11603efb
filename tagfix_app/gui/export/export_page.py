"""The end of the work: the ways in which decisions leave the project."""

from tagfix.wording import counted
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.basics import column, frame, label, row
from tagfix_app.gui.widgets.page import Page
from tagfix_app.gui.widgets.tasks import Task

OTHER_WAYS = {
    "report": ("Save a report…", "What was changed and how clean the tags are, as a web page"),
    "save_verdicts": ("Save the verdicts…", "A table of every verdict, to pool with colleagues"),
    "restore": ("Restore…", "Bring back the files as they were before the last export in place"),
}


class ExportPage(Page):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.title = label("…", "title", wrap=True)
        self.about = label("You see each change before anything is written.", wrap=True)
        self.home = self.export = controller.button("export", "Export…", "primary", show_key=True)
        self.export.setAutoDefault(True)
        words = column(self.title, self.about, spacing=4)
        main = frame(row(words, self.export, margin=16, spacing=24, grow=words), "card")
        others = column(margin=16)
        for command, (text, about) in OTHER_WAYS.items():
            way, explanation = controller.button(command, text), label(about, "muted", wrap=True)
            way.setMinimumWidth(170)
            others.addLayout(row(way, explanation, spacing=14, grow=explanation))
        self._task = Task(self)
        self.setLayout(column(main, others, None))

    def rebuild(self) -> None:
        self._task.start(lambda _: self.controller.project.history.unexported_images(), self._show)

    def _show(self, images: int) -> None:
        self.title.setText(f"Changes to {counted(images, 'image')} wait" if images else "No change waits")
