"""The images of a tag, beside a list of tags."""

from collections.abc import Sequence

from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.cards import PictureGrid

CARD_WIDTH = 115


class Samples(PictureGrid):
    def __init__(self, controller: Controller, name: str) -> None:
        super().__init__(name, controller.thumbnails, CARD_WIDTH)
        self._project = controller.project
        self._paths: Sequence[str] = ()
        self.activated.connect(lambda: controller.image_chosen.emit(self.path_at(self.current)))

    def show_tag(self, tag: str | None, where: str = "") -> None:
        query = f"{self._project.query_for(tag)} {where}" if tag else ""
        self._paths = self._project.images(where=query).paths() if tag else ()
        self.empty_text = "No image has this tag." if tag else ""
        self.set_count(len(self._paths))

    def path_at(self, place: int) -> str:
        return self._paths[place]

    def describe(self, place: int) -> str:
        image = self._project.image(self._paths[place])
        return f"{image.path}\n{', '.join(image.tags)}"
