"""How well tagfix tells who is reliable, and which exclusions it proposes. The reviewers are simulated."""

import argparse
import csv
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

import datasets
import tagfix
from tagfix.review import Question

SLIPS = {"ann": 0.03, "bob": 0.03, "cal": 0.25}
QUESTIONS_EACH = 200
LEAST_ANSWERS = 20
FALSE_EXCLUSION = 0.05
"""An exclusion is false if more than this share of the rarer tag's images truly have both."""


@contextmanager
def learned(benchmark: datasets.Benchmark) -> Iterator[tagfix.Project]:
    with tempfile.TemporaryDirectory() as folder:
        benchmark.lay_out(Path(folder))
        with tagfix.open(folder, project=Path(folder, ".project"), jobs=1) as project:
            project.run(views={"image": Path(folder, "dinov2.npz")})
            yield project


def answer(
    project: tagfix.Project, benchmark: datasets.Benchmark, questions: Sequence[Question], slips: np.ndarray
) -> None:
    rows = {image: row for row, image in enumerate(benchmark.images)}
    truth = np.array(
        [benchmark.truth[rows[each.image], benchmark.tags.index(each.tag)] for each in questions]
    )
    project.review(
        each.verdict("yes" if yes else "no") for each, yes in zip(questions, truth != slips, strict=True)
    )


def reviewers(name: str, data: Path, trials: int) -> str:
    """Each trial hands out other questions, and takes its answers back afterwards."""
    benchmark, random = datasets.load(name, 1, data), np.random.default_rng(0)
    last, apart, figures = 0, 0, []
    with learned(benchmark) as project, tempfile.TemporaryDirectory() as folder:
        for trial in range(trials):
            names = random.permutation(list(SLIPS)).tolist()
            project.team.assign(names, QUESTIONS_EACH * len(names), out := Path(folder, str(trial)))
            for each in names:
                questions = project.team.open_share(out / f"{each}.csv").questions()
                answer(project, benchmark, questions, random.random(len(questions)) < SLIPS[each])
            people = project.team.people()
            last += people[-1].name == "cal"
            apart += people[-1].name == "cal" and people[-1].high < min(each.low for each in people[:-1])
            figures += [(1 - SLIPS[each.name], each.accuracy, each.low, each.high) for each in people]
            for _ in names:
                project.history.undo()
            if trial % 4 == 3:  # Start again from the best questions.
                while project.history.undo():
                    pass
    return f"| `{name}` | {last} of {trials} | {apart} | {_summary(figures)} |"


def annotators(data: Path) -> str:
    benchmark, right = datasets.load("labelme-clean", 1, data), defaultdict(list)
    truth = dict(zip(benchmark.images, np.array(benchmark.tags)[benchmark.truth.argmax(axis=1)], strict=True))
    with (benchmark.folder / "answers.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            right[row["annotator"]].append(row["tags"] == truth[row["image"]])
    with tempfile.TemporaryDirectory() as folder:
        table = shutil.copy(benchmark.folder / "answers.csv", folder)
        with tagfix.open(table, project=Path(folder, ".project"), jobs=1) as project:
            project.run(views={"image": benchmark.folder / "dinov2.npz"})
            people = [each for each in project.team.people() if each.answers >= LEAST_ANSWERS]
    figures = [(np.mean(right[each.name]), each.accuracy, each.low, each.high) for each in people]
    return f"| `labelme-crowd`, {len(people)} annotators | | | {_summary(figures)} |"


def _summary(figures: Sequence[Sequence[float]]) -> str:
    truth, accuracy, low, high = np.array(figures).T
    held = ((low <= truth) & (truth <= high)).sum()
    errors = f"{np.abs(accuracy - truth).mean():.3f} | {(accuracy - truth).mean():+.3f}"
    return f"{errors} | {held} of {len(truth)} | {(high - low).mean():.2f}"


def exclusions(name: str, data: Path, rounds: int) -> str:
    benchmark, suspected, asked = datasets.load(name, 1, data), {}, 0

    def is_false(rule: tagfix.Rule) -> bool:
        both = benchmark.truth[:, [benchmark.tags.index(rule.tag), benchmark.tags.index(rule.other)]]
        return bool(both.all(axis=1).sum() > FALSE_EXCLUSION * both.sum(axis=0).min())

    with learned(benchmark) as project:
        for _ in range(rounds):
            for rule in (rules := project.rules.unchecked()):
                suspected[frozenset([rule.tag, rule.other])] = is_false(rule)
            while rules and (questions := project.rules.questions(rules)):
                answer(project, benchmark, questions, np.zeros(len(questions), bool))
                asked += len(questions)
        proposed = [is_false(rule) for rule in project.rules.propose(1000) if rule.relation == "excludes"]
    counts = len(suspected), sum(suspected.values()), asked, len(proposed), sum(proposed)
    return f"| `{name}` | {' | '.join(map(str, counts))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", nargs="+", choices=["reviewers", "annotators", "exclusions"])
    parser.add_argument("--data", type=Path, required=True, help="the benchmark data")
    parser.add_argument("--names", nargs="+", default=["ucmerced-real", "mirflickr-mixed", "labelme-real"])
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--rounds", type=int, default=3, help="of ten suspected exclusions")
    arguments = parser.parse_args()
    if {"reviewers", "annotators"} & set(arguments.what):
        print("| Collection | Careless last | Intervals apart | Mean error | Bias | Interval holds | Width |")
        print("|---" * 7 + "|")
    for name in arguments.names * ("reviewers" in arguments.what):
        print(reviewers(name, arguments.data, arguments.trials), flush=True)
    if "annotators" in arguments.what:
        print(annotators(arguments.data), flush=True)
    if "exclusions" in arguments.what:
        print("\n| Collection | Suspected | False | Answers | Proposed | False |\n" + "|---" * 6 + "|")
        for name in arguments.names:
            print(exclusions(name, arguments.data, arguments.rounds), flush=True)


if __name__ == "__main__":
    main()
