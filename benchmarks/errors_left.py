"""Whether the status's range holds the true number of errors, for two simulated ways of working."""

import argparse
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import datasets
import tagfix
from datasets import Benchmark
from tagfix.audit.running_sample import draw_running_sample

BENCHMARKS = ("ucmerced-real", "coco-real", "mirflickr-mixed")
COLUMNS = ("Benchmark", "Questions", "Answers", "Gives a count", "Holds", "Errors", "Low", "Estimate", "High")
ROUND, ROUNDS, MEASURED = 100, 5, (100, 500)


class Reviewer:
    """Simulated. It answers from the truth, with slips, and knows how many errors its answers leave."""

    def __init__(self, project: tagfix.Project, bench: Benchmark, slips: float, seed: int) -> None:
        self.project, self.bench, self.slips = project, bench, slips
        self.tags, self.random = bench.given.copy(), np.random.default_rng(seed)
        self.rows, self.columns = (
            {name: at for at, name in enumerate(n)} for n in (bench.images, bench.tags)
        )

    def answer(self, questions: Iterable[Any]) -> None:
        verdicts = []
        for each in questions:
            pair = self.rows[each.image], self.columns[each.tag]
            self.tags[pair] = self.bench.truth[pair] != (self.random.random() < self.slips)
            present = "yes" if self.tags[pair] else "no"
            verdicts.append(tagfix.Verdict(each.image, each.tag, present, look=each.look))
        self.project.review(verdicts)

    def errors(self) -> int:
        return int((self.tags != self.bench.truth).sum())


def informative(reviewer: Reviewer, trial: int, relearn: bool) -> Iterator[None]:
    draw_running_sample(reviewer.project._store, [trial])
    for _ in range(ROUNDS):
        reviewer.answer(reviewer.project.suggestions(order="informative", limit=ROUND))
        if relearn:
            reviewer.project.run(1)
        yield


def audit(reviewer: Reviewer, trial: int, relearn: bool) -> Iterator[None]:
    """The audit that the status offers, extended whenever it is finished. Second looks count as answers."""
    project = reviewer.project
    project.start_audit(ROUND, seed=trial)
    for _ in range(ROUNDS):
        left = ROUND
        while left:
            questions = project.audits()[-1].open_questions or project.extend_audit(ROUND).open_questions
            reviewer.answer(questions[:left])
            left -= len(questions[:left])
        yield


def measure(name: str, options: argparse.Namespace) -> Iterator[list[str]]:
    bench = datasets.load(name, options.seed, options.data)
    has_features = (bench.folder / "dinov2.npz").exists()
    with tempfile.TemporaryDirectory() as home:
        folder, learned, copy = (Path(home, part) for part in ("photos", "learned", "copy"))
        bench.lay_out(folder, images=not has_features)
        with tagfix.open(folder, project=learned) as project:
            datasets.share_features(project.folder, options.cache)
            project.run(views={"image": folder / "dinov2.npz"} if has_features else {})
        for way in (informative, audit):
            found: dict[int, list[list[float | None]]] = {answers: [] for answers in MEASURED}
            for trial in range(options.trials):
                shutil.copytree(learned, copy, symlinks=True)
                with tagfix.open(folder, project=copy) as project:
                    reviewer = Reviewer(project, bench, options.slips, trial)
                    for done, _ in enumerate(way(reviewer, trial, options.relearn), 1):
                        if done * ROUND in found:
                            status = project.status()
                            counts = status.errors_low, status.errors_left, status.errors_high
                            found[done * ROUND].append([reviewer.errors(), *counts])
                shutil.rmtree(copy)
            for answers, rows in found.items():
                true, low, _, high = counts = np.array(rows, float).T
                shares = np.isfinite(low).mean(), ((low <= true) & (true <= high)).mean()
                medians = (f"{count:,.0f}" for count in np.nanmedian(counts, axis=1))
                yield [way.__name__, str(answers), *(f"{share:.2f}" for share in shares), *medians]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--benchmarks", nargs="+", default=BENCHMARKS, metavar="COLLECTION-RECIPE")
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--slips", type=float, default=0)
    parser.add_argument("--relearn", action="store_true", help="after each 100 informative answers")
    parser.add_argument("--seed", type=int, default=1, help="of the noise")
    parser.add_argument("--cache", type=Path, metavar="DIR", help="keep the encoded photos here")
    options = parser.parse_args()
    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    for name in options.benchmarks:
        for cells in measure(name, options):
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
