"""What each part of the default method adds to a ridge baseline, and what is lost without it."""

import argparse
from collections.abc import Collection
from pathlib import Path

import numpy as np
from scipy import sparse

import datasets
from quality import mean, print_row
from tagfix.encoders.tfidf import tfidf
from tagfix.model.contract import Labels, View
from tagfix.model.mitl import Mitl
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.workers import Workers

PARTS = {
    "margin": "MSS-2K",
    "kernel": "the kernel",
    "smooth": "the smooth regression",
    "vote": "the neighbours",
    "context": "the other tags",
    "care": "the tagger's diligence",
}
ITERATIONS = 3
FIGURES = {
    "mirflickr-mixed": ("f1_after", "missing_ap", "wrong_ap"),
    "corel5k-mixed": ("f1_after", "missing_ap", "wrong_ap"),
    "mirflickr-natural": ("f1_after", "missing_ap"),
}


def variants() -> dict[str, tuple[set[str], int]]:
    """The parts that each leaves out, and its iterations."""
    rows = {"Ridge": (set(PARTS), 1)}
    rows |= {f"Ridge with {name}": (set(PARTS) - {part}, 1) for part, name in PARTS.items()}
    rows[f"Ridge with MSS-2K, {ITERATIONS} iterations"] = set(PARTS) - {"margin"}, ITERATIONS
    rows |= {"All": (set(), 1), f"All, {ITERATIONS} iterations": (set(), ITERATIONS)}
    return rows | {f"All but {name}": ({part}, 1) for part, name in PARTS.items()}


def measure(
    benches: list[datasets.Benchmark], without: Collection[str], iterations: int
) -> list[datasets.Scores]:
    words = tfidf(benches[0].text)
    views = {
        "image": View(benches[0].features(), np.ones(words.shape[0], bool)),
        "text": View(words, np.diff(words.indptr) > 0),
    }
    method, results = Mitl(views, Settings(), without), []
    for bench in benches:
        labels = Labels(sparse.csr_array(bench.given))
        outcome = method.iterate(labels, None, Workers(), Progress())
        for _ in range(iterations - 1):
            outcome = method.iterate(labels, outcome, Workers(), Progress())
        pairs, change = outcome.pairs, np.zeros(bench.given.shape)
        change[pairs.rows, pairs.columns] = np.abs(pairs.presence - bench.given[pairs.rows, pairs.columns])
        results.append(bench.score(change))
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    options = parser.parse_args()
    loaded = {name: [datasets.load(name, seed, options.data) for seed in options.seeds] for name in FIGURES}
    print_row("", *(f"{name}: {', '.join(figures)}" for name, figures in FIGURES.items()))
    print_row(*["---"] * (1 + len(FIGURES)))
    for label, (without, iterations) in variants().items():
        runs = {name: measure(benches, without, iterations) for name, benches in loaded.items()}
        print_row(label, *(" / ".join(mean(runs[name], figure) for figure in FIGURES[name]) for name in runs))


if __name__ == "__main__":
    main()
