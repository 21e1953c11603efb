"""A grid of images with their tags."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QRect
from PySide6.QtGui import QPainter

from tagfix_app.gui import theme
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.widgets.cards import PreviewGrid
from tagfix_app.gui.widgets.painting import badge, write

if TYPE_CHECKING:
    from tagfix.editing import Image, Images


class ImageGrid(PreviewGrid):
    def __init__(self, controller: Controller, name: str = "Images") -> None:
        super().__init__(name, controller)
        self.images = controller.project.images(among=())
        self.seen: set[int] = set()
        self._described: dict[int, Image] = {}

    def show_images(self, images: Images, current: int = 0, scrolled: int = 0) -> None:
        self.images, self.seen, self._described = images, set(), {}
        self.set_count(len(images), current, scrolled)

    def restate(self) -> None:
        self.images, self._described = self.images.take(range(self.count)), {}
        self.redraw()

    def image_at(self, place: int) -> Image:
        if place not in self._described:
            self._described[place] = self.images[place]
        return self._described[place]

    def path_at(self, place: int) -> str:
        return self.image_at(place).path

    def describe(self, place: int) -> str:
        image = self.image_at(place)
        return "\n".join([image.path, ", ".join(image.tags), image.text]).strip()

    def look(self, place: int) -> object:
        return super().look(place), self.image_at(place)

    def is_faded(self, place: int) -> bool:
        return self.image_at(place).excluded

    def caption_height(self) -> int:
        return 2 * self.fontMetrics().height() + 2

    def paint_caption(self, painter: QPainter, box: QRect, picture: QRect, place: int) -> None:
        colors, image = theme.colors(), self.image_at(place)
        line = QRect(box.left(), box.top(), box.width(), self.fontMetrics().height())
        write(painter, line, ", ".join(image.tags) or "No tags", colors.text if image.tags else colors.muted)
        write(
            painter,
            line.translated(0, line.height()),
            image.path.rpartition("/")[2],
            colors.muted,
            scale=0.85,
        )
        if image.excluded:
            badge(painter, picture, "Excluded", colors.muted)

    def came_on_screen(self, places: range) -> None:
        super().came_on_screen(places)
        self.seen.update(places)
