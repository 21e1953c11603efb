"""How well tagfix cleans each benchmark with its default settings, beside cleanlab on the same features."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import datasets
import tagfix
from datasets import Benchmark, Scores
from tagfix.model.contract import KEPT_ERROR

FIRST = ("mixed", "missing", "wrong", "clean", "few", "natural")
BENCHMARKS = (
    "bursts-mixed",
    "labelme-real",
    "ucmerced-real",
    "corel5k-mixed",
    *(f"mirflickr-{recipe}" for recipe in FIRST),
)
REVIEWED = ("ucmerced-real", "mirflickr-natural")
ROUNDS, QUESTIONS = 5, 100
COLUMNS = {
    "f1_before": "F1 as given",
    "f1_after": "F1 after",
    "macro_f1_after": "Macro F1",
    "missing_ap": "Missing AP",
    "wrong_ap": "Wrong AP",
    "changes_claimed_right": "Claimed right",
    "changes_right": "Right",
    "sure_changes_right": "Right at 0.9",
    "changes": "Changes",
}


def score(project: tagfix.Project, bench: Benchmark, reviewed: np.ndarray) -> Scores:
    rows, columns = places(bench)
    change = (reviewed & (bench.given != bench.truth)).astype(float)
    for suggestion in project.suggestions(min_probability=KEPT_ERROR):
        change[rows[suggestion.image], columns[suggestion.tag]] = suggestion.probability
    return bench.score(change, reviewed)


def review(project: tagfix.Project, bench: Benchmark, reviewed: np.ndarray) -> None:
    """A simulated reviewer answers the most informative questions from the truth."""
    rows, columns = places(bench)
    verdicts = []
    for question in project.suggestions(order="informative", limit=QUESTIONS):
        pair = rows[question.image], columns[question.tag]
        reviewed[pair] = True
        verdicts.append(tagfix.Verdict(question.image, question.tag, "yes" if bench.truth[pair] else "no"))
    project.review(verdicts)


def places(bench: Benchmark) -> tuple[dict[str, int], dict[str, int]]:
    return {name: row for row, name in enumerate(bench.images)}, {tag: c for c, tag in enumerate(bench.tags)}


def after_accepting(project: tagfix.Project, bench: Benchmark) -> Scores:
    """The changes at 0.8 or more, once all earlier ones were accepted unseen and it has learned again."""
    rows, columns = places(bench)
    project.review([each.accepted("bulk") for each in project.suggestions()])
    project.run(1)
    change = np.zeros(bench.given.shape)
    for each in project.suggestions(min_probability=0.8):
        change[rows[each.image], columns[each.tag]] = each.probability
    return {name: value for name, value in bench.score(change).items() if "changes" in name}


def measure(name: str, seed: int, options: argparse.Namespace) -> Iterator[tuple[str, Scores]]:
    bench = datasets.load(name, seed, options.data)
    bench = bench.sample(options.photos, seed) if options.photos else bench
    file = (
        Path(options.features.format(bench.folder.name)) if options.features else bench.folder / "dinov2.npz"
    )
    features = {"image_views": (options.pixels or "dinov2", *["siglip"] * options.siglip)}
    features |= {} if options.pixels else {"views": {"image": file}}
    # Real noise has no seed, so there the seed is the learner's, which also draws the questions.
    natural = name.endswith(("natural", "real"))
    with tempfile.TemporaryDirectory() as folder:
        bench.lay_out(Path(folder), images=bool(options.pixels or options.siglip))
        with tagfix.open(folder, jobs=options.jobs) as project:
            datasets.share_features(project.folder, options.cache)
            project.run(seed=seed - 1 if natural else 0, **features)
            reviewed = np.zeros_like(bench.given)
            yield "tagfix", score(project, bench, reviewed)
            if options.again:
                project.run(1)
                yield "tagfix, one more iteration", score(project, bench, reviewed)
                yield "tagfix, after accepting all", after_accepting(project, bench)
            elif name in REVIEWED:
                for _ in range(ROUNDS):
                    review(project, bench, reviewed)
                    project.run(1)
                yield f"tagfix, {ROUNDS} × {QUESTIONS} verdicts", score(project, bench, reviewed)
    seedless = (natural or name.endswith("clean")) and not options.photos
    if not (options.alone or options.pixels or options.siglip or (seedless and seed != options.seeds[0])):
        from quality_peer import cleanlab_scores

        yield "cleanlab", cleanlab_scores(bench, bench.features(file))


def mean(runs: list[Scores], figure: str) -> str:
    values = [value for run in runs if (value := run.get(figure)) is not None]
    return (
        f"{np.mean(values):.{0 if figure == 'changes' else 4 if figure.startswith('f1') else 3}f}"
        if values
        else ""
    )


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--benchmarks", nargs="+", default=BENCHMARKS, metavar="COLLECTION-RECIPE")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--features", metavar="FILE.npz", help="other features; {} stands for the collection")
    source.add_argument(
        "--pixels", metavar="VIEW", help="start from the photos: dinov2, classic, … (no peer)"
    )
    parser.add_argument(
        "--alone", action="store_true", help="leave out cleanlab, which takes most of the time"
    )
    parser.add_argument(
        "--photos", type=int, metavar="N", help="a small collection: so many, drawn by the seed"
    )
    parser.add_argument(
        "--siglip", action="store_true", help="add SigLIP's view and the tags' names (no peer)"
    )
    parser.add_argument("--cache", type=Path, metavar="DIR", help="keep the encoded photos here")
    parser.add_argument(
        "--again", action="store_true", help="iterate once more, then accept everything and learn again"
    )
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    print_row("Benchmark", "", *COLUMNS.values())
    print_row(*["---"] * (2 + len(COLUMNS)))
    for name in options.benchmarks:
        results: dict[str, list[Scores]] = {}
        for seed in options.seeds:
            for who, scores in measure(name, seed, options):
                results.setdefault(who, []).append(scores)
        for who, runs in results.items():
            print_row(name, who, *(mean(runs, figure) for figure in COLUMNS))


if __name__ == "__main__":
    main()
