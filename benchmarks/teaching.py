"""How well a hidden tag is taught by a simulated reviewer, and how soon a verdict changes the ranking."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

import datasets
import large_collections
import tagfix
from datasets import Benchmark

PHOTOS = 2_000
LEAST_POSITIVES = 30
EXAMPLES = 5
SCREEN = 10
STAGES = (10, 20, 40)
STARTS = {"The name": True, "Five examples, DINOv2 alone": False}


def judged(project: tagfix.Project, bench: Benchmark, tag: str, live: bool) -> tuple[float, ...]:
    """The F1 once the rest is accepted at 0.5, then how many that are, are claimed right, and are right."""
    truth = set(np.array(bench.images)[bench.truth[:, bench.tags.index(tag)]])
    rest = project.suggestions(tag=tag, action="add", live=live)
    offered = {each.image for each in rest}
    tagged = offered | set(project.images(tag=tag).paths())
    f1 = 2 * len(tagged & truth) / (len(tagged) + len(truth))
    return f1, len(rest), len(rest) - rest.expected_mistakes, len(offered & truth)


def teach(
    project: tagfix.Project, bench: Benchmark, tag: str, by_name: bool, seed: int
) -> Iterator[tuple[str, tuple[float, ...]]]:
    truth = np.array(bench.images)[bench.truth[:, bench.tags.index(tag)]].tolist()
    examples = [] if by_name else np.random.default_rng(seed).choice(truth, EXAMPLES, replace=False).tolist()
    project.vocabulary.add(tag, examples=examples)
    for verdicts in range(SCREEN, STAGES[-1] + 1, SCREEN):
        screen = project.suggestions(tag=tag, action="add", order="informative", limit=SCREEN, live=True)
        project.review(each.accepted() if each.image in truth else each.rejected() for each in screen)
        if verdicts in STAGES:
            yield f"{verdicts}", judged(project, bench, tag, live=True)
    project.run(1)
    yield f"{STAGES[-1]}, then an iteration", judged(project, bench, tag, live=False)


def quality(options: argparse.Namespace, folder: Path) -> None:
    bench = datasets.load(f"{options.collection}-mixed", options.seed, options.data).part(np.arange(PHOTOS))
    # The text is what the users typed, which would give the hidden tag away.
    bench = replace(bench, text=[""] * len(bench.images))
    bench.lay_out(folder, images=True)
    hidden = np.flatnonzero(bench.truth.sum(0) >= LEAST_POSITIVES)
    print(f"{len(bench.images):,} photos, {len(hidden)} tags\n")
    print("| Start | Verdicts | Macro F1 | Claimed right | Right |\n|---|---|---|---|---|")
    for start, by_name in STARTS.items():
        results: dict[str, list[tuple[float, ...]]] = {}
        for column in hidden:
            tag, holders = bench.tags[column], bench.truth[:, column]
            part = bench.part(np.flatnonzero(~holders | (holders.cumsum() <= (options.positives or PHOTOS))))
            replace(part, given=part.given & (np.array(part.tags) != tag)).lay_out(folder)
            with (
                tempfile.TemporaryDirectory() as stored,
                tagfix.open(folder, project=stored, jobs=1) as project,
            ):
                datasets.share_features(project.folder, options.cache or folder / ".cache")
                views = ("dinov2", *["siglip2"] * by_name)
                project.run(1, image_views=views, views={"image": folder / "dinov2.npz"})
                for stage, figures in teach(project, part, tag, by_name, options.seed):
                    results.setdefault(stage, []).append(figures)
        for stage, rows in results.items():
            f1, count, claimed, right = np.mean(rows, axis=0)
            print(
                f"| {start} | {stage} | {f1:.3f} | {claimed / count:.2f} | {right / count:.2f} |", flush=True
            )


def speed(options: argparse.Namespace, folder: Path) -> None:
    folder = large_collections.make(options.data, (options.work or folder) / "100000", 100_000)
    with tempfile.TemporaryDirectory() as stored, tagfix.open(folder, project=stored) as project:
        project.run(1, views={"image": folder / "features.npz"})
        commonest = max(project.tags(), key=lambda tag: tag.count).name
        project.vocabulary.add("new", examples=project.images(tag=commonest).paths()[:EXAMPLES])
        for title, query in {
            "A new tag": {"tag": "new", "order": "informative"},
            "The commonest tag": {"tag": commonest},
            "The next question of any tag": {"order": "informative"},
        }.items():
            screen, seconds = project.suggestions(live=True, limit=SCREEN, **query), []
            for number in range(STAGES[-1]):
                began = time.perf_counter()
                project.review([screen[0].accepted() if number % 2 else screen[0].rejected()])
                screen = project.suggestions(live=True, limit=SCREEN, **query)
                seconds.append(time.perf_counter() - began)
            print(f"{title}: {1000 * statistics.median(seconds):.0f} ms, at most {1000 * max(seconds):.0f}")


def main() -> None:
    trials = {trial.__name__: trial for trial in (quality, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=trials)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--collection", default="mirflickr")
    parser.add_argument(
        "--positives", type=int, help="make the hidden tag rare: drop its photos past so many"
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cache", type=Path, metavar="DIR", help="keep the encoded photos here")
    parser.add_argument("--work", type=Path, help="keep the large collection here, for the next run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        trials[options.what](options, Path(folder))


if __name__ == "__main__":
    main()
