"""Whether an audit's intervals hold the truth, how narrow they are, and how right the status page is."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import datasets
import tagfix
from datasets import Benchmark
from tagfix.audit.draw import Design, Draw, Population
from tagfix.audit.estimate import Figures, Tally, error_count, figures
from tagfix.audit.population import population
from tagfix.keys import images_of, tags_of

BENCHMARKS = ("mirflickr-mixed", "mirflickr-natural", "corel5k-mixed", "ucmerced-real")
COLUMNS = (
    *("Benchmark", "Tags", "Precision", "Recall"),
    *(f"Holds: {figure}" for figure in (*Figures._fields, "errors")),
    *("Half-widths", "Drawn uniformly", "Errors", "By the status page"),
)


def uniform(pairs: Population, questions: int, random: np.random.Generator) -> Draw:
    """Any pair is as likely as any other."""
    images = len(pairs.images)
    places = random.choice(images * len(pairs.tags), questions, replace=False)
    keys = pairs.tags[places // images] << 32 | pairs.images[places % images]
    tagged = pairs.keys[pairs.tagged]
    sizes = np.array([len(tagged), images * len(pairs.tags) - len(tagged)])
    return Draw(keys, (~np.isin(keys, tagged)).astype(int), sizes, np.array([True, False]))


def tally(draw: Draw, truth: np.ndarray) -> Tally:
    """A simulated reviewer answers from the truth."""
    errors = truth[images_of(draw.keys), tags_of(draw.keys)] != draw.tagged[draw.strata]
    counts = (np.bincount(draw.strata, chosen, len(draw.sizes)) for chosen in (errors, ~errors))
    return Tally(draw.sizes, *counts, np.zeros(len(draw.sizes)))


def audited(project: tagfix.Project, bench: Benchmark, options: argparse.Namespace) -> list[str]:
    """The audits are drawn as `start_audit` draws them, but not stored."""
    store, random = project._store, np.random.default_rng(0)
    state, pairs = store.state, population(store.state, store.iterations.get(), None)
    truth = np.zeros((len(state.catalog.images.paths), len(state.tags.names)), bool)
    ids = [state.catalog.images.ids[path] for path in bench.images], [state.tags.ids[t] for t in bench.tags]
    truth[np.ix_(*ids)], keys = bench.truth, pairs.keys[pairs.tagged]
    right = int(truth[images_of(keys), tags_of(keys)].sum())
    missing, wrong = int(truth.sum()) - right, len(keys) - right
    true = right / len(keys), right / truth.sum(), missing, wrong, missing + wrong
    design, held, widths = Design(pairs, options.questions), [], []
    for _ in range(options.audits):
        draws = design.draw(options.questions, random), uniform(pairs, options.questions, random)
        own, even = (figures(tally(draw, truth), draw.tagged) for draw in draws)
        intervals = *own, error_count(tally(draws[0], truth))
        held.append([each.low <= value <= each.high for each, value in zip(intervals, true, strict=True)])
        widths.append([each.half_width for each in (*own[:2], *even[:2])])
    return [
        *(f"{share:.3f}" for share in (*true[:2], *np.mean(held, axis=0))),
        *(f"{one:.4f}, {other:.4f}" for one, other in np.mean(widths, axis=0).reshape(2, 2)),
        *(f"{count:,.0f}" for count in (missing + wrong, project.status().errors_left)),
    ]


def measure(name: str, options: argparse.Namespace) -> Iterator[list[str]]:
    bench = datasets.load(name, options.seed, options.data)
    with tempfile.TemporaryDirectory() as folder:
        bench.lay_out(Path(folder))
        with tagfix.open(folder) as project:
            project.run(views={"image": Path(folder, "dinov2.npz")})
            yield [name, "as given", *audited(project, bench, options)]
            project.review([each.accepted("bulk") for each in project.suggestions()])
            yield [name, "all accepted", *audited(project, bench, options)]
            project.run(1)
            yield [name, "and learned again", *audited(project, bench, options)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--benchmarks", nargs="+", default=BENCHMARKS, metavar="COLLECTION-RECIPE")
    parser.add_argument("--audits", type=int, default=1000)
    parser.add_argument("--questions", type=int, default=400)
    parser.add_argument("--seed", type=int, default=1, help="of the noise")
    options = parser.parse_args()
    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    for name in options.benchmarks:
        for cells in measure(name, options):
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
