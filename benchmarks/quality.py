"""How well tagfix cleans each benchmark with its default settings, beside cleanlab on the same features."""

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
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
    "labelme-crowd",
    "faces-real",
    "ucmerced-real",
    "corel5k-mixed",
    *(f"mirflickr-{recipe}" for recipe in FIRST),
)
SLIPS = {"ucmerced-real": (0, 0.1, 0.2), "mirflickr-natural": (0,)}
"""The benchmarks that get a simulated reviewer, and the shares of the answers on which that one slips."""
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


def score(project: tagfix.Project, bench: Benchmark) -> Scores:
    rows, columns = places(bench)
    change, reviewed = np.zeros(bench.given.shape), np.zeros_like(bench.given)
    for each in project.suggestions(min_probability=KEPT_ERROR):
        change[rows[each.image], columns[each.tag]] = each.probability
    for each in project.suggestions(state="any"):
        if each.state in ("accepted", "rejected"):
            pair = rows[each.image], columns[each.tag]
            change[pair], reviewed[pair] = each.state == "accepted", True
    return bench.score(change, reviewed)


def review(project: tagfix.Project, bench: Benchmark, slips: float, random: np.random.Generator) -> None:
    """A simulated reviewer answers the most informative questions from the truth, but for the slips."""
    rows, columns = places(bench)
    verdicts = []
    for each in project.suggestions(order="informative", limit=QUESTIONS):
        present = bench.truth[rows[each.image], columns[each.tag]] != (random.random() < slips)
        verdicts.append(each.accepted() if present == (each.action == "add") else each.rejected())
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


@contextmanager
def learned(
    bench: Benchmark, options: argparse.Namespace, **settings: object
) -> Iterator[tuple[tagfix.Project, Benchmark]]:
    """A new project after its first run, and the benchmark with the tags as that project holds them."""
    settings |= {"image_views": (options.pixels or "dinov2", *["siglip2"] * options.siglip2)}
    settings |= {} if options.pixels else {"views": {"image": features_file(bench, options)}}
    with tempfile.TemporaryDirectory() as folder:
        bench.lay_out(Path(folder), images=bool(options.pixels or options.siglip2))
        with tagfix.open(folder, jobs=options.jobs) as project:
            datasets.share_features(project.folder, options.cache)
            project.run(**settings)
            if bench.answers is not None:
                voted = {image.path: image.tags for image in project.images()}
                bench = replace(
                    bench, given=np.array([np.isin(bench.tags, voted[each]) for each in bench.images])
                )
            yield project, bench


def features_file(bench: Benchmark, options: argparse.Namespace) -> Path:
    return (
        Path(options.features.format(bench.folder.name)) if options.features else bench.folder / "dinov2.npz"
    )


def measure(name: str, seed: int, options: argparse.Namespace) -> Iterator[tuple[str, Scores]]:
    bench = datasets.load(name, seed, options.data)
    bench = bench.sample(options.photos, seed) if options.photos else bench
    # Real noise has no seed, so there the seed is the learner's, which also draws the questions.
    natural = name.endswith(("natural", "real", "crowd"))
    seedless = (natural or name.endswith("clean")) and not options.photos
    with_peer = not (
        options.alone or options.pixels or options.siglip2 or (seedless and seed != options.seeds[0])
    )
    learners_seed = seed - 1 if natural else 0
    with learned(bench, options, seed=learners_seed) as (project, bench):
        yield "tagfix", score(project, bench)
        if options.again:
            project.run(1)
            yield "tagfix, one more iteration", score(project, bench)
            yield "tagfix, after accepting all", after_accepting(project, bench)
    if with_peer:
        from quality_peer import cleanlab_scores

        peer = "cleanlab" if bench.answers is None else "cleanlab's CROWDLAB"
        yield peer, cleanlab_scores(bench, bench.features(features_file(bench, options)))
    if options.again or options.photos:
        return
    if (file := bench.folder / "scores.csv").exists():
        with learned(bench, options, seed=learners_seed, scores={"own": file}) as (project, _):
            yield "tagfix, with scores.csv", score(project, bench)
        if with_peer:
            from quality_peer import cleanlab_on_scores

            yield "cleanlab, with scores.csv", cleanlab_on_scores(bench, file)
    for slips in SLIPS.get(name, ()):
        random = np.random.default_rng(seed)
        with learned(bench, options, seed=learners_seed) as (project, _):
            for _ in range(ROUNDS):
                review(project, bench, slips, random)
                project.run(1)
            yield f"tagfix, {ROUNDS} × {QUESTIONS} answers, {slips:.0%} slips", score(project, bench)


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
        "--siglip2", action="store_true", help="add SigLIP 2's regions and the tags' names (no peer)"
    )
    parser.add_argument("--cache", type=Path, metavar="DIR", help="keep the encoded photos here")
    parser.add_argument(
        "--again", action="store_true", help="iterate once more, then accept everything and learn again"
    )
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    print_row("Benchmark", "", *COLUMNS.values(), "Least gain")
    print_row(*["---"] * (3 + len(COLUMNS)))
    for name in options.benchmarks:
        results: dict[str, list[Scores]] = {}
        for seed in options.seeds:
            for who, scores in measure(name, seed, options):
                results.setdefault(who, []).append(scores)
        for who, runs in results.items():
            gains = [run["f1_after"] - run["f1_before"] for run in runs if "f1_before" in run]
            print_row(
                name, who, *(mean(runs, figure) for figure in COLUMNS), f"{min(gains):.4f}" if gains else ""
            )


if __name__ == "__main__":
    main()
