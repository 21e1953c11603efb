"""What a default run makes of photos with small things in them: the tags, their places, and proposed tags."""

import argparse
import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import datasets
import tagfix
from datasets import Benchmark, Scores
from quality import mean, print_row, score

BENCHMARKS = ("coco-mixed", "fashion-mixed", "coco-real", "coco-clean", "coco-none", "fashion-none")
COLUMNS = {
    "f1_before": "F1 as given",
    "f1_after": "F1 after",
    "missing_ap": "Missing AP",
    "changes_claimed_right": "Claimed right",
    "changes_right": "Right",
    "changes": "Changes",
    "pointing": "Pointing",
}
PROPOSED, SAMPLE_SIDE = 40, 200
LEAST_EXAMPLES = 8


def load(name: str, seed: int, data: Path) -> Benchmark:
    """The recipe `none` gives no tag to any photo."""
    bench = datasets.load(name.replace("-none", "-clean"), seed, data)
    return replace(bench, given=np.zeros_like(bench.given)) if name.endswith("-none") else bench


@contextmanager
def opened(bench: Benchmark, options: argparse.Namespace) -> Iterator[tagfix.Project]:
    with tempfile.TemporaryDirectory() as folder:
        bench.lay_out(Path(folder), images=True)
        with tagfix.open(folder, jobs=options.jobs) as project:
            datasets.share_features(project.folder, options.cache)
            yield project


def pointing(project: tagfix.Project, bench: Benchmark, names: dict[str, str]) -> float:
    """The share of the true pairs whose point lies in a true box. One without a place is a miss."""
    records = map(json.loads, (bench.folder / "truth.jsonl").read_text("utf-8").splitlines())
    images, known = set(bench.images), {tag.name for tag in project.tags()}
    truth = {
        (record["file_name"], names[tag]): boxes
        for record in records
        for tag, boxes in record["boxes"].items()
        if record["file_name"] in images and tag in names
    }
    pairs = [pair for pair in truth if pair[1] in known]
    hits = sum(
        any(left <= place.x <= right and top <= place.y <= bottom for left, top, right, bottom in truth[pair])
        for pair, place in zip(pairs, project.locate(pairs), strict=True)
        if place
    )
    return hits / len(truth)


def measure(name: str, seed: int, options: argparse.Namespace) -> Scores:
    bench = load(name, seed, options.data)
    if options.tags:
        common = np.flatnonzero(bench.truth.sum(axis=0) >= LEAST_EXAMPLES)
        kept = np.sort(np.random.default_rng(seed).permutation(common)[: options.tags])
        tags = [bench.tags[column] for column in kept]
        bench = replace(bench, tags=tags, truth=bench.truth[:, kept], given=bench.given[:, kept])
    names = {tag: f"class{column}" if options.nameless else tag for column, tag in enumerate(bench.tags)}
    bench = replace(bench, tags=list(names.values()))
    with opened(bench, options) as project:
        if not bench.given.any():
            project.vocabulary.add(bench.tags)
        # Where the noise has no seed, the seed is the learner's.
        project.run(seed=0 if name.endswith("-mixed") else seed - 1)
        return score(project, bench) | {"pointing": pointing(project, bench, names)}


def draw_proposals(options: argparse.Namespace) -> None:
    """A sheet of the tags that are proposed for the untagged photos, each with its samples."""
    sheet = Image.new("RGB", (2 * 5 * SAMPLE_SIDE + 20, PROPOSED // 2 * SAMPLE_SIDE), "white")
    with opened(load("coco-none", 1, options.data), options) as project:
        for place, each in enumerate(project.propose_tags(PROPOSED)):
            left, top = place % 2 * (5 * SAMPLE_SIDE + 20), place // 2 * SAMPLE_SIDE
            for slot, path in enumerate(each.samples):
                (picture := Image.open(project.root / path)).thumbnail((SAMPLE_SIDE - 4, SAMPLE_SIDE - 4))
                sheet.paste(picture, (left + slot * SAMPLE_SIDE, top))
            caption = f"{each.tag}: {each.images}"
            ImageDraw.Draw(sheet).text(
                (left, top), caption, "yellow", stroke_width=3, stroke_fill=0, font_size=22
            )
    sheet.save(options.proposals)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--benchmarks", nargs="+", default=BENCHMARKS, metavar="COLLECTION-RECIPE")
    parser.add_argument("--nameless", action="store_true", help="call the tags class0, class1, …")
    parser.add_argument("--proposals", type=Path, metavar="FILE.png", help="only draw the proposed tags")
    parser.add_argument("--tags", type=int, metavar="N", help="keep so many of the tags, drawn by the seed")
    parser.add_argument("--cache", type=Path, metavar="DIR", help="keep the encoded photos here")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    if options.proposals:
        draw_proposals(options)
        return
    print_row("Benchmark", *COLUMNS.values())
    print_row(*["---"] * (1 + len(COLUMNS)))
    for name in options.benchmarks:
        runs = [measure(name, seed, options) for seed in options.seeds]
        print_row(name, *(mean(runs, figure) for figure in COLUMNS))


if __name__ == "__main__":
    main()
