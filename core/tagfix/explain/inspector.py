"""`Project.inspector`: why a change is suggested, and how the iterations went."""

from collections.abc import Sequence

from tagfix.explain import explaining, figures, sampling, weights
from tagfix.explain.results import Agreement, Effect, Explanation, Flip, IterationFigures
from tagfix.explain.sources import Sources
from tagfix.learning.error_chances import readable
from tagfix.learning.runner import Engine
from tagfix.progress import Progress
from tagfix.report.learning_section import Learning
from tagfix.report.page import report_html
from tagfix.review.suggestions import Suggestions
from tagfix.store import lookup
from tagfix.store.state import State

SAMPLE_SIZE = 2000


class Inspector:
    """Every method may be called from any thread, also while an iteration runs.

    `tag=None` means the whole collection, and `iteration=None` the last one.
    """

    def __init__(self, engine: Engine) -> None:
        self._store = engine.store
        self._sources = Sources(engine)

    def explain(
        self,
        image: str,
        tag: str,
        iteration: int | None = None,
        *,
        effects: bool = True,
        progress: Progress | None = None,
    ) -> Explanation:
        """Any tag on any image, suggested or not. It never waits for images to be encoded.

        Without `effects` it leaves out those of words and other tags, for which the tag is learned again.
        """
        stored = self._store.iterations.get(iteration)
        return explaining.explain(self._sources, image, tag, stored, effects, progress or Progress())

    def timeline(self, tag: str | None = None) -> list[IterationFigures]:
        """The figures of every iteration, in order."""
        state = self._store.state
        return figures.timeline(self._sources, _tag_id(state, tag), state)

    def sample(
        self, tag: str | None = None, iteration: int | None = None, *, progress: Progress | None = None
    ) -> Suggestions:
        """Up to 2,000 pairs with each view's chance, however unlikely their change is.

        There are at most 500 of each kind: given or not, and with a change at 0.5 or more or not.
        For the collection, they are drawn from the pairs whose chance of error is 0.01 or more.
        """
        stored, state = self._store.iterations.get(iteration), self._store.state
        tag_id = _tag_id(state, tag)
        if stored is None:
            return Suggestions(state, sampling.NOTHING, None)
        pairs = sampling.sample_pairs(
            self._sources, state, stored, tag_id, SAMPLE_SIZE, progress or Progress()
        )
        return Suggestions(state, pairs, stored, self._store.root)

    def agreement(self, tag: str | None = None) -> list[Agreement]:
        """How often reviewers agreed with the suggestions, for each tenth of probability that has verdicts.

        Only the standing yes and no verdicts count, and of those not the ones accepted in bulk.
        """
        state = self._store.state
        return figures.agreement(state, _tag_id(state, tag))

    def flipped(self, first: int, second: int, tag: str | None = None) -> Sequence[Flip]:
        """The pairs whose weights differ in sign. Iteration 0 is the tags as given.

        New suggestions come first, then withdrawn ones, then those that verdicts turned: in each, the largest
        change first. A weight that moved by less than 0.1 is left out.
        """
        return self._flips(first, second, tag)

    def effect(self, first: int, second: int, tag: str | None = None) -> Effect:
        """How many suggestions came and went between two iterations. `flipped` lists them."""
        return self._flips(first, second, tag).effect

    def report_html(self, *, thumbnails: bool = True) -> str:
        """What was changed, the audit and how the learning went, as one page that needs no other file."""
        learning = None
        if last := readable(self._store.iterations.get()):
            number = last.summary.number
            timeline = self.timeline()[:number]
            flips = self.flipped(timeline[-1].effect.first if timeline[-1].effect else 0, number)
            learning = Learning(last, timeline, self.sample(iteration=number), self.agreement(), flips)
        return report_html(self._store, learning, thumbnails)

    def _flips(self, first: int, second: int, tag: str | None) -> weights.Flips:
        before, after = (self._store.iterations.get(number) if number else None for number in (first, second))
        state = self._store.state
        return weights.Flips(before, after, state, self._sources.frame(state), _tag_id(state, tag))


def _tag_id(state: State, tag: str | None) -> int | None:
    return None if tag is None else lookup.tag_id(state, tag)
