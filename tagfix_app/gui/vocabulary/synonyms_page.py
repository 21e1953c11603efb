"""Pairs of tags that may mean the same, with the images of each."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QCheckBox

from tagfix.wording import counted
from tagfix_app.gui.shell.commands import Handlers
from tagfix_app.gui.shell.controller import Controller
from tagfix_app.gui.vocabulary.tag_samples import Samples
from tagfix_app.gui.widgets.basics import ShortLabel, column, frame, label, row
from tagfix_app.gui.widgets.page import Page
from tagfix_app.gui.widgets.task_progress import TaskProgress
from tagfix_app.gui.widgets.tasks import Task, describe
from tagfix_app.gui.widgets.text_rows import Line, TextRows

if TYPE_CHECKING:
    from tagfix.vocabulary import Synonym


BUTTONS = {"accept": "Merge", "reject": "Keep apart", "swap": "Swap"}


class SynonymsPage(Page):
    """The list is made anew after any change but its own, so that the next pair stays under the cursor."""

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.pairs: list[Synonym] = []
        self.rows, self.title = TextRows("Synonyms", self._line_at), ShortLabel(role="title")
        self.meaning = QCheckBox("Also compare what the names mean (with a model of 90 MB)")
        self.basis, self.task = label(role="muted", wrap=True), Task(self)
        self._samples = [
            (ShortLabel(role="heading"), Samples(controller, f"Images of tag {n}")) for n in (1, 2)
        ]
        self._buttons = [controller.button(name, text, show_key=True) for name, text in BUTTONS.items()]
        self._answering = False
        pairs = column(
            self.basis, self.rows, TaskProgress(self.task), row(*self._buttons, None), grow=self.rows
        )
        pictures = column(*(part for both in self._samples for part in both), spacing=4)
        parts = controller.splitter("synonyms", (frame(pairs), None), (frame(pictures), 490))
        self.setLayout(column(row(4, self.title, self.meaning, grow=self.title), parts, grow=parts))
        self.home = self.rows
        controller.offer_menu(self.rows, tuple(BUTTONS))
        self.task.failed.connect(self._failed)
        self.meaning.clicked.connect(lambda: self.rebuild())
        self.rows.moved.connect(self._moved)

    def handlers(self) -> Handlers:
        if not self.rows.selection:
            return {}
        vocabulary = self.controller.project.vocabulary
        return {
            "accept": partial(self._answer, vocabulary.merge_pairs),
            "reject": partial(self._answer, vocabulary.keep_apart),
            "swap": self._swap,
        }

    def rebuild(self) -> None:
        answering, self._answering = self._answering, False
        if answering:
            self._show([pair for place, pair in enumerate(self.pairs) if place not in self.rows.selection])
            return
        self._show([], "Comparing the tags…")
        pictures = (
            "checked against the pictures" if self.session.iteration else "and by the pictures after learning"
        )
        self.basis.setText(f"Found by spelling and shared images, {pictures}. Look before you merge.")
        project, meaning = self.controller.project, self.meaning.isChecked()
        self.task.start(lambda progress: project.synonyms(meaning=meaning, progress=progress), self._show)

    def _show(self, pairs: list[Synonym], empty_text: str = "No two tags seem to mean the same.") -> None:
        place, scrolled = next(iter(self.rows.selection.places()), 0), self.rows.verticalScrollBar().value()
        self.pairs = [
            pair for pair in pairs if pair.tag in self.session.tags and pair.into in self.session.tags
        ]
        self.title.setText(counted(len(self.pairs), "possible synonym") if self.pairs else "Synonyms")
        self.rows.empty_text = empty_text
        self.rows.set_count(len(self.pairs), place, scrolled)

    def _failed(self, error: Exception) -> None:
        self.meaning.setChecked(False)
        self._show([], describe(error))

    def _line_at(self, place: int) -> Line:
        pair, tags = self.pairs[place], self.session.tags
        counts = " + ".join(f"{tags[name].count:,}" for name in (pair.tag, pair.into) if name in tags)
        return Line(f"{pair.tag}  →  {pair.into}", pair.reason, counts)

    def _moved(self) -> None:
        pair = self.pairs[self.rows.current] if self.pairs else None
        for (title, samples), tag in zip(
            self._samples, (pair.tag, pair.into) if pair else ("", ""), strict=True
        ):
            samples.show_tag(tag)
            title.setText(tag and f"{tag}: {counted(samples.count, 'image')}")
        for button in self._buttons:
            button.setEnabled(pair is not None)
        self.controller.moved.emit()

    def _swap(self) -> None:
        for place in self.rows.selection.places():
            self.pairs[place] = replace(
                self.pairs[place], tag=self.pairs[place].into, into=self.pairs[place].tag
            )
        self.rows.redraw()
        self._moved()

    def _answer(self, edit: Callable[[list[tuple[str, str]]], None]) -> None:
        chosen = [(self.pairs[place].tag, self.pairs[place].into) for place in self.rows.selection.places()]

        def answer() -> None:
            edit(chosen)
            self._answering = True

        self.controller.edit_vocabulary(answer)
