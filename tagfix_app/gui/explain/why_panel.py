"""The side panel that says why a tag is suggested for an image, or why not."""

import math
from collections.abc import Mapping

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtWidgets import QFrame, QScrollArea, QSizePolicy, QWidget

from tagfix import Explanation, Progress, Project
from tagfix_app.gui.explain.why_charts import Bars, WeightLine
from tagfix_app.gui.explain.why_pictures import Picture, Pictures
from tagfix_app.gui.places.marks import Marks
from tagfix_app.gui.widgets.basics import ShortLabel, button, column, frame, label
from tagfix_app.gui.widgets.tasks import Task, describe
from tagfix_app.gui.widgets.thumbnails import Thumbnails
from tagfix_app.gui.widgets.viewer import Viewer
from tagfix_app.gui.wording import percent

WIDTH = 300
PAUSE_MS = 90
"""While an arrow key is held, nothing is computed."""
STALE_MS = 400
"""The last answer stays this long while the next is computed, so that the panel does not flicker."""
SIMILAR_IMAGES = 4
MANY_IMAGES = 20_000
"""Above that, the first effects of words and other tags take many seconds, so they wait to be asked for."""
TERMS = {"baseline": "any image", "tagger": "as given"}
"""Plainer words for some of `Explanation.terms`."""
NOTHING_CHOSEN = "Choose a suggestion to see why it was made."


def conclusion(explanation: Explanation) -> str:
    presence = explanation.presence
    if math.isnan(presence):
        opinion = "Given" if explanation.given else "Not given"
    elif explanation.given:
        opinion = "− Probably wrong" if presence <= 0.5 else "Given, probably right"
    else:
        opinion = "+ Probably missing" if presence >= 0.5 else "Not given, probably absent"
    sureness = "" if math.isnan(presence) else f": {percent(max(presence, 1 - presence))}"
    return opinion + sureness + (f"\nReviewed: {explanation.verdict}" if explanation.verdict else "")


class WhyPanel(QScrollArea):
    image_chosen = Signal(str)

    def __init__(self, project: Project, thumbnails: Thumbnails, marks: Marks) -> None:
        super().__init__()
        self._project = project
        self._asked: tuple[str, str, int | None] | None = None
        self.explanation: Explanation | None = None
        # A cursor move does not cancel the work: the first question loads what all later ones need.
        self._until_shutdown = Progress()
        self._task = Task(self)
        self._task.failed.connect(self._show_failure)
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MS)
        self._pause.timeout.connect(self._ask)
        self._stale = QTimer(self, singleShot=True, interval=STALE_MS)
        self._stale.timeout.connect(self._show_waiting)

        self._tag, self._image = ShortLabel(role="heading"), ShortLabel(role="muted")
        self._conclusion, self._note = label(wrap=True), label(role="muted", wrap=True)
        self._own_tags, self._rules = label(wrap=True), label(wrap=True)
        for text in (self._note, self._own_tags, self._rules):
            text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._disagreement = label("≠ The views disagree", "warning")
        self._views, self._words, self._tags = map(Bars, ("Each view's chance", "Words", "Other tags"))
        self.terms = Bars("The chance, step by step")
        self._with = Pictures("Similar images with the tag", thumbnails, SIMILAR_IMAGES)
        self._without = Pictures("Similar images without the tag", thumbnails, SIMILAR_IMAGES)
        for pictures in (self._with, self._without):
            pictures.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            pictures.chosen.connect(self.image_chosen)
        self._weights, self.picture = WeightLine(), Viewer(thumbnails, marks=marks)
        self.picture.setFixedHeight(self.picture.minimumHeight())
        marks.changed.connect(self._show_place)
        self._sections: dict[QWidget, QFrame] = {
            part: frame(column(label(title, "muted"), part, *more, spacing=3))
            for title, part, *more in (
                ("Where it is seen most", self.picture),
                ("The image's tags", self._own_tags),
                ("Rules", self._rules),
                ("Each view's chance that it is there", self._views, self._disagreement),
                ("The chance after each kind of evidence", self.terms),
                ("Similar images with the tag", self._with),
                ("Similar images without it", self._without),
                ("Points that words add to “text”", self._words),
                ("Points that other tags add to “tags”", self._tags),
                ("Weight over the iterations", self._weights),
            )
        }
        self._with_effects = len(project.images()) <= MANY_IMAGES
        self.more = button("What words and other tags add", self._ask_with_effects)
        self._head = frame(column(self._tag, self._image, self._conclusion, spacing=2))
        parts = self._head, *self._sections.values(), self.more, self._note
        self.setWidget(frame(column(*parts, None, margin=6)))
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumWidth(WIDTH - 40)
        self.setAccessibleName("Why")
        self.clear()

    def sizeHint(self) -> QSize:
        return QSize(WIDTH, super().sizeHint().height())

    def show_pair(self, image: str, tag: str, iteration: int | None) -> None:
        """Returns at once. Only the answer for the last pair asked about is ever shown."""
        self._task.drop()
        self._asked = image, tag, iteration
        self._pause.start()
        if not self._stale.isActive():
            self._stale.start()

    def clear(self) -> None:
        self._task.drop()
        self._pause.stop()
        self._asked = None
        self._show_only(NOTHING_CHOSEN)

    def shutdown(self) -> None:
        self.clear()
        self._until_shutdown.cancel()
        for task in self.findChildren(Task):
            task.shutdown()

    def _ask(self) -> None:
        if asked := self._asked:
            self._task.start(lambda _: self._explain(*asked), self._show)

    def _ask_with_effects(self) -> None:
        self._with_effects = True
        if self._asked:
            self.show_pair(*self._asked)

    def _explain(self, image: str, tag: str, iteration: int | None) -> Explanation:
        return self._project.inspector.explain(
            image, tag, iteration, effects=self._with_effects, progress=self._until_shutdown
        )

    def _show_waiting(self) -> None:
        self._show_only("Looking…")

    def _show_failure(self, error: Exception) -> None:
        self._show_only(describe(error))

    def _show_only(self, message: str) -> None:
        self._stale.stop()
        self.explanation = None
        for section in (self._head, *self._sections.values(), self.more):
            section.hide()
        self._note.setText(message)
        self._note.show()

    def _show_place(self) -> None:
        self._sections[self.picture].setVisible(bool(self.explanation and self.picture.mark))

    def _show(self, explanation: Explanation) -> None:
        self._stale.stop()
        self.explanation = explanation
        self._tag.setText(explanation.tag)
        self._image.setText(explanation.image)
        self._conclusion.setText(conclusion(explanation))
        self._head.show()
        self.picture.show_image(explanation.image, tag=explanation.tag)
        self._show_place()
        self._views.show_chances(explanation.views)
        self.terms.show_steps({TERMS.get(name, name): chance for name, chance in explanation.steps.items()})
        self._disagreement.setVisible(explanation.views_disagree)
        self._with.show_pictures(_pictures(explanation.similar_with))
        self._without.show_pictures(_pictures(explanation.similar_without))
        words, tags = (_telling(explanation.shifts(view)) for view in ("text", "tags"))
        self._words.show_shifts(words)
        self._tags.show_shifts(tags)
        self._own_tags.setText(" · ".join(explanation.tags) or "None")
        self._rules.setText("\n".join(explanation.rules))
        self._weights.show_weights(explanation.weights, explanation.iteration or 0)
        for part, content in (
            (self._views, explanation.views),
            (self.terms, explanation.terms),
            (self._with, explanation.similar_with),
            (self._without, explanation.similar_without),
            (self._words, words),
            (self._tags, tags),
            (self._own_tags, True),
            (self._rules, explanation.rules),
            (self._weights, not all(map(math.isnan, explanation.weights[1:]))),
        ):
            self._sections[part].setVisible(bool(content))
        self.more.setVisible(bool(explanation.views) and not self._with_effects)
        self._note.setText(explanation.note)
        self._note.setVisible(bool(explanation.note))


def _telling(shifts: Mapping[str, float]) -> dict[str, float]:
    return {name: shift for name, shift in shifts.items() if round(100 * shift)}


def _pictures(similar: Mapping[str, float]) -> list[Picture]:
    pictures = [Picture(image, detail=f"Similarity {likeness:.2f}") for image, likeness in similar.items()]
    return pictures[:SIMILAR_IMAGES]
