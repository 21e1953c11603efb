"""The images nearest to one image, by the cosine of their centred features."""

import numpy as np

from tagfix.model.contract import View

SKETCH_WIDTH = 64
SAMPLE = 2000
BLOCK = 8192
SHORTLIST = 300


class Similarity:
    """A narrow sketch of every image picks a shortlist, and the full features rank it."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._sketch = None
        if isinstance(view.features, np.ndarray):
            present = np.flatnonzero(view.present)
            sample = view.features[present[:: 1 + len(present) // SAMPLE]].astype(np.float32)
            self._centre = sample.mean(axis=0)
            sample -= self._centre
            # One step of the power method turns random directions towards the principal ones.
            directions = np.random.default_rng(0).standard_normal((sample.shape[1], SKETCH_WIDTH), np.float32)
            basis = np.linalg.qr(sample.T @ (sample @ directions))[0]
            blocks = (slice(start, start + BLOCK) for start in range(0, len(view.present), BLOCK))
            self._sketch = np.concatenate([self._unit(block) @ basis for block in blocks])

    def nearest(self, row: int, among: np.ndarray, count: int) -> dict[int, float]:
        """The nearest rows of a mask, other than `row`, with their similarities."""
        rows = np.flatnonzero(among & self._view.present)
        rows = rows[rows != row]
        if self._sketch is None:
            features = self._view.features
            likeness = (features @ features[[row]].toarray().ravel())[rows]  # type: ignore[union-attr]
            rows, likeness = rows[likeness > 0], likeness[likeness > 0]
        else:
            if len(rows) > SHORTLIST:
                rough = (self._sketch @ self._sketch[row])[rows]
                rows = np.sort(rows[np.argpartition(-rough, SHORTLIST)[:SHORTLIST]])
            likeness = self._unit(rows) @ self._unit(np.array([row]))[0]
        best = np.argsort(-likeness, kind="stable")[:count]
        return dict(zip(rows[best].tolist(), likeness[best].tolist(), strict=True))

    def _unit(self, rows: np.ndarray | slice) -> np.ndarray:
        centred = self._view.features[rows].astype(np.float32) - self._centre
        return centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(min=1e-12)
