"""What each word of an image's text adds to the log-odds of the view `text`."""

import numpy as np
from scipy import sparse

from tagfix.encoders import tfidf
from tagfix.learning.learned import Learned
from tagfix.model.contract import View
from tagfix.model.numerics import without_each

MOST_COUNTED = 200
MOST_ENCODED = 40


def word_effects(learned: Learned, row: int, column: int) -> dict[str, float]:
    setup, frame = learned.setup, learned.frame
    view = setup.views.get("text")
    if view is None or not view.present[row] or "text" in setup.settings.views:
        return {}
    if (vocabulary := setup.built.fitted.get("text_words")) is not None:
        words, variants = _counted(sparse.csr_array(view.features[[row]]), vocabulary)
    else:
        words, variants = _encoded(
            frame.state.catalog.images.texts[frame.image_ids[row]], setup.settings.model_dir
        )
    odds = learned.scorer.view_logits("text", View(variants, np.ones(len(words) + 1, bool)), column)
    return {} if odds is None else dict(zip(words, (odds[0] - odds[1:]).tolist(), strict=True))


def _counted(
    features: sparse.csr_array, vocabulary: np.ndarray
) -> tuple[list[str], sparse.csr_array | np.ndarray]:
    """An image's words, and its TF-IDF row as it is and then without each."""
    left_out = features.indices[np.argsort(-features.data, kind="stable")[:MOST_COUNTED]]
    return vocabulary[left_out].tolist(), without_each(features, left_out)


def _encoded(text: str, model_dir: str | None) -> tuple[list[str], np.ndarray]:
    """The same for a sentence encoder, which has to read the text again each time."""
    from tagfix.encoders.pretrained import MiniLm

    parts = text.split()
    plain = [" ".join(tfidf.words(part)) for part in parts]
    words = list(dict.fromkeys(filter(None, plain)))[:MOST_ENCODED]
    texts = (
        " ".join(part for part, own in zip(parts, plain, strict=True) if own != word)
        for word in (None, *words)
    )
    return words, np.array(list(map(MiniLm(model_dir).encode, texts)))
