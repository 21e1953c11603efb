"""Asks an iteration's saved model about the collection's images: as they are, or with something left out."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from tagfix.encoders import BuiltViews, tfidf
from tagfix.explain.weights import pins
from tagfix.keys import pair_keys, places_of, tags_of
from tagfix.learning.frame import Frame
from tagfix.learning.outcomes import stored_model
from tagfix.methods import method_class
from tagfix.model.contract import NameEvidence, View
from tagfix.settings import Settings
from tagfix.store.current_pairs import current_tag_ids
from tagfix.store.iterations import StoredIteration

MOST_LEFT_OUT = 200
MOST_ENCODED = 40
TYPICAL_IMAGES = 32
SMALLEST_CHANCE = 1e-6


class Replay:
    """Rows are the frame's, and columns are the iteration's."""

    def __init__(
        self,
        iteration: StoredIteration,
        settings: Settings,
        frame: Frame,
        built: BuiltViews,
        names: NameEvidence | None,
    ) -> None:
        self._predict = method_class(settings.method).predict
        self._model = stored_model(iteration)
        self._iteration, self._settings, self._frame = iteration, settings, frame
        self._built, self._names = built, names
        self._tag_ids = current_tag_ids(iteration, frame.state.given)
        keys = frame.given_keys
        columns = places_of(self._tag_ids, len(frame.state.tags.names))[tags_of(keys)]
        cells = frame.cells(keys)[0][columns >= 0], columns[columns >= 0]
        shape = len(frame.image_ids), len(self._tag_ids)
        self._given = sparse.csr_array((np.ones(len(cells[0]), bool), cells), shape)

    def chances(self, rows: np.ndarray, column: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """The chance that each image has the tag, and each view's."""
        return self._ask(rows, column, self._given[rows])

    def word_effects(self, row: int, column: int) -> dict[str, float]:
        view = self._built.views.get("text")
        if view is None or not view.present[row] or "text" in self._settings.views:
            return {}
        words, variants = (
            self._counted(view, row) if "text_words" in self._built.fitted else self._encoded(row)
        )
        rows = np.full(len(words) + 1, row)
        chances = self._ask(rows, column, self._given[rows], variants)[1].get("text")
        if chances is None:
            return {}
        odds = _log_odds(chances)
        return dict(zip(words, (odds[0] - odds[1:]).tolist(), strict=True))

    def tag_effects(self, row: int, column: int) -> dict[int, float]:
        """By today's tag id. The other tags are taken with the verdicts that the iteration knew."""
        fixed = pins(self._iteration, pair_keys(self._frame.image_ids[row], self._iteration.tag_ids))
        tags = sparse.csr_array(
            np.where(fixed == 0, self._given[[row]].toarray(), fixed > 0) & (self._tag_ids >= 0)
        )
        left_out = tags.indices[tags.indices != column][:MOST_LEFT_OUT]
        if not len(left_out):
            return {}
        variants = _without_each(tags, left_out)
        chances = self._ask(np.full(len(left_out) + 1, row), column, variants)[1].get("tags")
        if chances is None:
            return {}
        odds = _log_odds(chances)
        if np.isnan(odds[1]):
            # Without its only other tag the image lacks the view, so typical images stand in.
            odds[1] = self._typical_odds(column)
        return dict(zip(self._tag_ids[left_out].tolist(), (odds[0] - odds[1:]).tolist(), strict=True))

    def _counted(self, view: View, row: int) -> tuple[list[str], sparse.csr_array]:
        """An image's words, and its TF-IDF row as it is and then without each."""
        features = sparse.csr_array(view.features[[row]])
        left_out = features.indices[np.argsort(-features.data, kind="stable")[:MOST_LEFT_OUT]]
        return self._built.fitted["text_words"][left_out].tolist(), _without_each(features, left_out)

    def _encoded(self, row: int) -> tuple[list[str], np.ndarray]:
        """The same for a sentence encoder, which has to read the text again each time."""
        from tagfix.encoders.pretrained import MiniLm

        parts = self._frame.state.catalog.images.texts[self._frame.image_ids[row]].split()
        plain = [" ".join(tfidf.words(part)) for part in parts]
        words = list(dict.fromkeys(filter(None, plain)))[:MOST_ENCODED]
        texts = (
            " ".join(part for part, own in zip(parts, plain, strict=True) if own != word)
            for word in (None, *words)
        )
        return words, np.array(list(map(MiniLm(self._settings.model_dir).encode, texts)))

    def _typical_odds(self, column: int) -> float:
        tagged = np.flatnonzero(np.diff(self._given.indptr))
        odds = _log_odds(self.chances(tagged[:: 1 + len(tagged) // TYPICAL_IMAGES], column)[1]["tags"])
        return float(np.median(odds[~np.isnan(odds)])) if np.isfinite(odds).any() else np.nan

    def _ask(
        self,
        rows: np.ndarray,
        column: int,
        given: sparse.csr_array,
        texts: np.ndarray | sparse.csr_array | None = None,
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        views = {
            name: View(each.features[rows], each.present[rows]) for name, each in self._built.views.items()
        }
        if texts is not None:
            views["text"] = replace(views["text"], features=texts)
        names = self._names and replace(self._names, images=self._names.images[rows])
        predicted = self._predict(self._model, views, names, given)
        by_view = {name: chances[:, column] for name, chances in predicted.view_presence.items()}
        return predicted.presence[:, column], by_view


def _without_each(row: sparse.csr_array, columns: np.ndarray) -> sparse.csr_array:
    """The row as it is, and then once without each of those columns."""
    variants = row[np.zeros(len(columns) + 1, int)]
    variants.data[variants.indices == np.repeat([-1, *columns], row.nnz)] = 0
    variants.eliminate_zeros()
    return variants


def _log_odds(chances: np.ndarray) -> np.ndarray:
    chances = chances.astype(float).clip(SMALLEST_CHANCE, 1 - SMALLEST_CHANCE)
    return np.log(chances / (1 - chances))
