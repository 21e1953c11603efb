"""The five tasks of colabeling.py. docs/benchmarks/co-labeling.md describes them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.io import loadmat
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

import datasets
from tagfix.encoders.tfidf import tfidf
from tagfix.methods.colabeling.components import fit_components, reduce
from tagfix.methods.colabeling.problem import Matrix
from tagfix.model.contract import View

BAGS, BAG_SIZE, FEWEST_FOR_BAGS = 25, 15, 225
GROUP_SIZE = 200
PAIRS = ("bird/dog", "car/flower", "sea/tree", "night/sunset", "animals/transport", "indoor/clouds")


@dataclass
class Trial:
    """One split of one task. The matrices are rows × tags."""

    views: dict[str, View]
    truth: np.ndarray
    known: np.ndarray
    """1, 0, or -1 where the label is hidden."""
    training: np.ndarray
    scored: np.ndarray
    measure: Callable[[np.ndarray, np.ndarray], float]
    columns: np.ndarray
    """The tags that count."""
    bags: np.ndarray | None = None

    @cached_property
    def prepared(self) -> list[Matrix]:
        """The features as Co-Labeling prepares them, so that the peers have the same."""
        rows, random = np.flatnonzero(self.training), np.random.default_rng(0)
        return [reduce(view, fit_components(view, rows, random)) for view in self.views.values()]

    @cached_property
    def plain(self) -> list[Matrix]:
        """Dense features merely centred and scaled to unit length."""
        matrices = [view.features for view in self.views.values()]
        return [m if sparse.issparse(m) else normalize(m - m.mean(axis=0)) for m in matrices]

    def judge(self, scores: np.ndarray) -> float:
        """The mean figure, in percent, of scores that cover all rows and the tags that count."""
        truth = self.truth[self.scored][:, self.columns]
        return 100 * float(np.mean(list(map(self.measure, truth.T, scores[self.scored].T))))


def average_precision(truth: np.ndarray, scores: np.ndarray) -> float:
    ranked = truth[_ranking(scores)]
    return float((ranked.cumsum() / np.arange(1, len(ranked) + 1))[ranked].mean())


def break_even(truth: np.ndarray, scores: np.ndarray) -> float:
    return float(truth[_ranking(scores)[: truth.sum()]].mean())


def accuracy(truth: np.ndarray, scores: np.ndarray) -> float:
    right = float(((scores > 0.5) == truth).mean())
    return max(right, 1 - right)


def bbcsport(data: Path, seed: int) -> Iterator[Trial]:
    matrices, classes = _documents(data / "text" / "BBCSport.mat")
    views = {f"part {number}": _words(normalize(matrix)) for number, matrix in enumerate(matrices, 1)}
    yield _half_held_out(views, classes, [2] * 5, np.arange(5), average_precision, seed)


def webkb(data: Path, seed: int) -> Iterator[Trial]:
    matrices, classes = _documents(data / "text" / "WebKB.mat")
    link, page = (_words(TfidfTransformer().fit_transform(matrix)) for matrix in matrices)
    yield _half_held_out({"link": link, "page": page}, classes, [3, 9], np.arange(1), break_even, seed)


def few(data: Path, seed: int) -> Iterator[Trial]:
    bench = datasets.load("mirflickr-few", seed, data)
    tagged, everything = bench.given.any(axis=1), np.ones(len(bench.given), bool)
    known, columns = np.where(tagged[:, None], bench.given, -1), np.flatnonzero(bench.given.sum(0) >= 5)
    views = _photo_views(data, np.flatnonzero(everything))
    yield Trial(views, bench.truth, known, everything, ~tagged, average_precision, columns)


def bags(data: Path, seed: int) -> Iterator[Trial]:
    truth, random = _photos(data)[0].truth, np.random.default_rng(seed)
    numbers = np.arange(2 * BAGS * BAG_SIZE) // BAG_SIZE
    inside, everything = numbers < BAGS, np.ones(len(numbers), bool)
    for tag in truth.T[truth.sum(0) >= FEWEST_FOR_BAGS]:
        counts = np.r_[random.integers(3, 10, BAGS), np.zeros(BAGS, int)]
        true = random.permuted(np.arange(BAG_SIZE) < counts[:, None], axis=1).ravel()
        rows = np.empty(len(true), int)
        rows[true] = random.choice(np.flatnonzero(tag), true.sum(), replace=False)
        rows[~true] = random.choice(np.flatnonzero(~tag), (~true).sum(), replace=False)
        views, known = _photo_views(data, rows), np.where(inside, -1, 0)[:, None]
        yield Trial(views, true[:, None], known, everything, inside, average_precision, np.arange(1), numbers)


def split(data: Path, seed: int, second_size: int = GROUP_SIZE) -> Iterator[Trial]:
    bench, random = _photos(data)[0], np.random.default_rng(seed)
    second = (np.arange(GROUP_SIZE + second_size) >= GROUP_SIZE)[:, None]
    known, everything = np.full(second.shape, -1), np.ones(len(second), bool)
    for pair in PAIRS:
        one, other = (bench.truth[:, bench.tags.index(tag)] for tag in pair.split("/"))
        groups = (one & ~other, GROUP_SIZE), (other & ~one, second_size)
        rows = np.concatenate([random.choice(np.flatnonzero(has), size, False) for has, size in groups])
        yield Trial(_photo_views(data, rows), second, known, everything, everything, accuracy, np.arange(1))


def _ranking(scores: np.ndarray) -> np.ndarray:
    """Best first. Ties fall at random, since the rows may be in the order of their classes."""
    return np.lexsort([np.random.default_rng(0).random(len(scores)), -scores])


def _half_held_out(
    views: dict[str, View],
    classes: np.ndarray,
    labelled: list[int],
    columns: np.ndarray,
    measure: Callable[[np.ndarray, np.ndarray], float],
    seed: int,
) -> Trial:
    half = np.random.default_rng(seed).permutation(len(classes))[: len(classes) // 2]
    training = np.isin(np.arange(len(classes)), half)
    truth = classes[:, None] == np.unique(classes)
    known = np.full(truth.shape, -1)
    for members, count in zip(truth.T, labelled, strict=True):
        rows = half[members[half]][:count]
        known[rows] = truth[rows]
    return Trial(views, truth, known, training, ~training, measure, columns)


def _documents(file: Path) -> tuple[np.ndarray, np.ndarray]:
    if not file.is_file():
        raise SystemExit(f"{file} does not exist: pass the benchmark data as --data DIR")
    stored = loadmat(file)
    return stored["X"].ravel(), stored["y"].ravel()


def _words(matrix: Matrix) -> View:
    words = sparse.csr_array(matrix, dtype=np.float32)
    return View(words, np.diff(words.indptr) > 0)


@cache
def _photos(data: Path) -> tuple[datasets.Benchmark, np.ndarray]:
    bench = datasets.load("mirflickr-clean", 0, data)
    return bench, bench.features().astype(np.float32)


def _photo_views(data: Path, rows: np.ndarray) -> dict[str, View]:
    bench, pixels = _photos(data)
    text = tfidf([bench.text[row] for row in rows])
    return {"image": View(pixels[rows], np.ones(len(rows), bool)), "text": _words(text)}
