"""How clean the tags get for a simulated reviewer's effort, in three ways of working."""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

import datasets
import tagfix
from datasets import Benchmark

IMAGES_A_ROUND = 20
QUESTIONS_A_ROUND = 100
SPOT_CHECK = 20
SURE = 0.9
PICTURES = (20, 100, 200)
KEYS = (100, 250, 500)


class Reviewer:
    """Answers from the truth. In a checklist it sets the ticks right, and types nothing."""

    def __init__(self, project: tagfix.Project, bench: Benchmark) -> None:
        self.project, self.bench = project, bench
        self.truth = {
            image: set(np.compress(row, bench.tags))
            for image, row in zip(bench.images, bench.truth, strict=True)
        }
        self.pictures = self.keys = 0

    def finish(self) -> None:
        for checklist in self.project.checklists(IMAGES_A_ROUND):
            present = self.truth[checklist.image] & {row.tag for row in checklist.rows}
            self.project.finish(checklist, present)
            self.pictures += 1
            self.keys += 1 + len(present ^ checklist.ticked)

    def teach(self) -> None:
        self._answer(self.project.suggestions(order="informative", limit=QUESTIONS_A_ROUND))

    def review(self) -> None:
        self._answer(self.project.suggestions(limit=QUESTIONS_A_ROUND))

    def accept(self) -> None:
        self._answer(
            self.project.spot_check(self.project.suggestions(min_probability=SURE), SPOT_CHECK).cards
        )
        self.project.review(each.accepted("bulk") for each in self.project.suggestions(min_probability=SURE))

    def audit(self) -> None:
        waiting = [audit for audit in self.project.audits() if audit.remaining and not audit.outdated]
        audit = waiting[-1] if waiting else self.project.start_audit(QUESTIONS_A_ROUND, seed=self.keys)
        self._answer(audit.questions)

    def learn(self) -> None:
        self.project.run(1)

    def f1(self) -> float:
        """With the open suggestions of 50% or more accepted."""
        tags = {image.path: set(image.tags) for image in self.project.images()}
        for suggestion in self.project.suggestions():
            tags[suggestion.image] ^= {suggestion.tag}
        cleaned = np.array([[tag in tags[image] for tag in self.bench.tags] for image in self.bench.images])
        return datasets.f1(cleaned, self.bench.truth)

    def _answer(self, questions: Iterable[Any]) -> None:
        verdicts = [
            tagfix.Verdict(each.image, each.tag, "yes" if each.tag in self.truth[each.image] else "no")
            for each in questions
        ]
        self.project.review(verdicts)
        self.pictures += len(verdicts)
        self.keys += len(verdicts)


def follow(reviewer: Reviewer, way: str) -> tuple[np.ndarray, Counter[str]]:
    """(pictures, keys, F1) before the first round and after each, and how often each step was taken."""
    curve, steps = [(0, 0, reviewer.f1())], Counter[str]()
    while reviewer.pictures < PICTURES[-1] or reviewer.keys < KEYS[-1]:
        step = reviewer.project.status().next_step if way == "advice" else way
        if step == "stop":
            break
        steps[step] += 1
        getattr(reviewer, step)()
        if way != "advice" or reviewer.project.status().next_step == "learn":
            reviewer.learn()
        if reviewer.keys == curve[-1][1]:
            break
        curve.append((reviewer.pictures, reviewer.keys, reviewer.f1()))
    return np.array(curve), steps


def main() -> None:
    ways = {"finish": "Whole images", "teach": "Single questions", "advice": "The advice"}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmarks", nargs="*", default=["ucmerced-real", "coco-real", "coco-mixed"])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--ways", nargs="+", choices=ways, default=list(ways))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cache", type=Path, metavar="DIR", help="keep the encoded photos here")
    options = parser.parse_args()
    columns = ["Start", *(f"{count} pictures" for count in PICTURES), *(f"{count} keys" for count in KEYS)]
    print("| Collection | Way |", " | ".join(columns), "| Rounds |\n" + "|---" * (len(columns) + 3) + "|")
    for name in options.benchmarks:
        bench = datasets.load(name, options.seed, options.data)
        with tempfile.TemporaryDirectory() as work:
            folder, supplied = Path(work, "photos"), (bench.folder / "dinov2.npz").exists()
            bench.lay_out(folder, images=not supplied)
            for way in options.ways:
                with tagfix.open(folder, project=Path(work, way), jobs=1) as project:
                    datasets.share_features(project.folder, options.cache or Path(work, "cache"))
                    project.run(views={"image": folder / "dinov2.npz"} if supplied else {})
                    curve, steps = follow(Reviewer(project, bench), way)
                pictures, keys, f1 = curve.T
                figures = [f1[0], *np.interp(PICTURES, pictures, f1), *np.interp(KEYS, keys, f1)]
                rounds = ", ".join(f"{count} {step}" for step, count in steps.items())
                cells = [f"`{name}`", ways[way], *(f"{figure:.3f}" for figure in figures), rounds]
                print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
