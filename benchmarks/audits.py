"""Whether an audit's intervals hold the truth when the auditor slips, and how wide they are."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import datasets
import tagfix
from datasets import Benchmark
from tagfix.audit.draw import Design, Draw
from tagfix.audit.estimate import Figures, Finding, Tally, error_count, figures
from tagfix.audit.population import audited_images, population
from tagfix.keys import images_of, tags_of

BENCHMARKS = ("mirflickr-mixed", "corel5k-mixed")
COLUMNS = (
    *("Benchmark", "True precision, recall", "Slips", "Second looks"),
    *(f"Holds: {figure}" for figure in (*Figures._fields, "errors")),
    *("Half-widths", "Median recall"),
)


def findings(draw: Draw, truth: np.ndarray, slips: float, random: np.random.Generator) -> list[np.ndarray]:
    """Before the second looks and after, of a simulated auditor who slips independently at each look."""
    errors = truth[images_of(draw.keys), tags_of(draw.keys)] != draw.tagged[draw.strata]
    first, second = errors != (random.random((2, len(errors))) < slips)
    settled = np.where(second, Finding.CONFIRMED, Finding.WITHDRAWN)
    return [np.where(first, outcome, Finding.AGREES) for outcome in (Finding.WAITING, settled)]


def audited(project: tagfix.Project, bench: Benchmark, options: argparse.Namespace) -> Iterator[list[str]]:
    """The audits are drawn as `start_audit` draws them, but not stored."""
    store, state, random = project._store, project._store.state, np.random.default_rng(0)
    pairs = population(state, store.iterations.get(), None, audited_images(state))
    truth = np.zeros((len(state.catalog.images.paths), len(state.tags.names)), bool)
    ids = [state.catalog.images.ids[path] for path in bench.images], [state.tags.ids[t] for t in bench.tags]
    truth[np.ix_(*ids)], keys = bench.truth, pairs.keys[pairs.tagged]
    right = int(truth[images_of(keys), tags_of(keys)].sum())
    missing, wrong = int(truth.sum()) - right, len(keys) - right
    true = right / len(keys), right / truth.sum(), missing, wrong, missing + wrong
    design = Design(pairs, options.questions)
    draws = [design.draw(options.questions, random) for _ in range(options.audits)]

    def outcome(draw: Draw, found: np.ndarray) -> list[float]:
        tally = Tally.of(draw.sizes, draw.strata, found)
        precision, recall, *_ = intervals = *figures(tally, draw.tagged), error_count(tally)
        held = [each.low <= value <= each.high for each, value in zip(intervals, true, strict=True)]
        asked_again = np.isin(found, (Finding.CONFIRMED, Finding.WITHDRAWN)).mean()
        return [*held, precision.half_width, recall.half_width, recall.estimate, asked_again]

    for slips in options.slips:
        rows = [[outcome(draw, found) for found in findings(draw, truth, slips, random)] for draw in draws]
        for stage in np.array(rows).transpose(1, 2, 0):
            *held, precision, recall, estimates, again = stage
            yield [
                *(f"{true[0]:.3f}, {true[1]:.3f}", f"{slips:.0%}"),
                f"+{again.mean():.0%} (at most {again.max():.0%})" if again.any() else "Not yet",
                *(f"{each.mean():.3f}" for each in held),
                *(f"{precision.mean():.3f}, {recall.mean():.3f}", f"{np.median(estimates):.3f}"),
            ]


def measure(name: str, options: argparse.Namespace) -> Iterator[list[str]]:
    bench = datasets.load(name, options.seed, options.data)
    with tempfile.TemporaryDirectory() as folder:
        bench.lay_out(Path(folder))
        with tagfix.open(folder, project=Path(folder, ".project")) as project:
            project.run(views={"image": Path(folder, "dinov2.npz")})
            project.review([each.accepted("bulk") for each in project.suggestions()])
            yield from audited(project, bench, options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--benchmarks", nargs="+", default=BENCHMARKS, metavar="COLLECTION-RECIPE")
    parser.add_argument("--audits", type=int, default=1000)
    parser.add_argument("--questions", type=int, default=400)
    parser.add_argument("--slips", type=float, nargs="+", default=(0, 0.02, 0.05))
    parser.add_argument("--seed", type=int, default=1, help="of the noise")
    options = parser.parse_args()
    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    for name in options.benchmarks:
        for cells in measure(name, options):
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
