"""What each part of the default method earns: the figures with it and, in brackets, without it."""

import argparse
import csv
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy import sparse

import datasets
import regions
from datasets import Scores
from quality import COLUMNS, QUESTIONS, ROUNDS, mean, print_row
from tagfix.encoders.tfidf import tfidf
from tagfix.model import evidence, posterior
from tagfix.model.contract import Annotations, Answers, Labels, Outcome, UserScores, Verdicts, View
from tagfix.model.corrections import Doubt, Strength
from tagfix.model.learner import Learner
from tagfix.model.noise import model, opinions, rates
from tagfix.model.outcomes import decided
from tagfix.model.questions import informative_order
from tagfix.model.sources import annotators, reviewers
from tagfix.model.steps import before_verdicts
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.workers import Workers

ITERATIONS = 3
RARE = 0.001
FIGURES = ("f1_after", "missing_ap", "changes_claimed_right", "changes_right")
EVEN = ("mirflickr-mixed", "corel5k-mixed")
FROM_PIXELS = ("coco-mixed", "fashion-mixed")


@dataclass(frozen=True)
class Part:
    benchmarks: tuple[str, ...]
    """Where it comes into play. After a +: `scores`, `shuffled` features, `rare` errors, an `unseen` tag,
    or the percentage of a simulated reviewer's slips."""
    patches: dict[tuple[object, str], object] = field(default_factory=dict)
    """The values that switch it off, by module and name."""
    assume: dict[str, bool] = field(default_factory=dict)
    iterations: int = ITERATIONS
    hears_each: bool = True


def without(kind: str, *benchmarks: str) -> Part:
    return Part(benchmarks, {(evidence, "KINDS"): [each for each in evidence.KINDS if each.__name__ != kind]})


PARTS = {
    "The ridge regressions": without("Ridge", *EVEN),
    "The neighbours": without("NeighbourVote", *EVEN),
    "The other tags": without("OtherTags", *EVEN),
    "MSS-2K": without("Mss2k", *EVEN),
    "The tags' names": without("NameMatch", *FROM_PIXELS),
    "Regions learned from the tags": without("RegionRidge", *FROM_PIXELS),
    "Names as a second opinion": Part(("coco-real",), {(opinions, "NAME_SAY"): 0}),
    "Iterations after the first": Part((*EVEN, "labelme-crowd"), iterations=1),
    "The tagger's diligence": without("Diligence", "mirflickr-natural"),
    "A selective tagger": Part(("mirflickr-natural",), assume={"selective": False}),
    "Images that nobody looked at": Part(("mirflickr-few",), assume={"unlooked": False}),
    "Twins": Part(("bursts-mixed",), assume={"twins": False}),
    "Classes": Part(("labelme-real", "faces-real"), assume={"classes": False}),
    "Each annotator, and not their vote": Part(("labelme-crowd",), hears_each=False),
    "People are misled alike": Part(("labelme-crowd",), {(annotators, "MISLED_ALIKE"): (0, 0)}),
    "A user's scores": without("OwnModel", "ucmerced-real+scores"),
    "Scores as a second opinion": Part(("ucmerced-real+scores",), {(opinions, "SCORES_SURPLUS"): (98, 99)}),
    "Modest chances from few examples": Part(("corel5k-few",), {(model, "DOUBTED_EXAMPLES"): 0}),
    "Tags that no view sees stay as given": Part(
        ("ucmerced-mixed+unseen",), {(rates, "INVISIBLE_POWER"): 10_000}
    ),
    "Caution where the content sees little": Part(
        ("mirflickr-mixed+shuffled",), {(rates, "CLEAR_ENOUGH"): 1e-9}
    ),
    "No tagger is perfect": Part(("ucmerced-clean+rare",), {(rates, "LEAST_SLIPS"): 1e-9}),
    "The content's say against any tagger": Part(("ucmerced-real+0",), {(model, "TAGGER_DOUBT"): 0}),
    "Verdicts speak for similar images": Part(
        ("ucmerced-real+0",), {(posterior, "GIVEN_TAG"): Doubt(Strength(0, 0), Strength(0, 0), 0)}
    ),
    "Each reviewer's slip rate": Part(("ucmerced-real+20",), {(reviewers, "USUAL_ANSWERS"): 1e9}),
}


def learned(name: str, seed: int, data: Path, part: Part) -> Scores:
    name, _, extra = name.partition("+")
    bench = datasets.load(name, seed, data)
    features, random = bench.features(), np.random.default_rng(seed)
    if extra == "shuffled":
        features, bench = random.permutation(features), replace(bench, text=[""] * len(features))
    if extra == "unseen":
        bench.truth[:, 0] = bench.given[:, 0] = random.random(len(features)) < 0.7
    if extra == "rare":
        bench = replace(bench, given=bench.given & (random.random(bench.given.shape) > RARE))
    words, (images, tags) = tfidf(bench.text), bench.given.shape
    views = {
        "image": View(features, np.ones(images, bool)),
        "text": View(words, np.diff(words.indptr) > 0),
    }
    labels = Labels(sparse.csr_array(bench.given))
    if bench.answers is not None:
        rows, people = np.nonzero(~np.isnan(bench.answers))
        said = np.eye(tags, dtype=bool)[bench.answers[rows, people].astype(int)]
        votes = np.array([said[rows == row].sum(axis=0) for row in range(images)])
        bench = replace(bench, given=np.eye(tags, dtype=bool)[votes.argmax(axis=1)])
        annotations = Annotations(rows, people, sparse.csr_array(said)) if part.hears_each else None
        labels = Labels(sparse.csr_array(bench.given), annotations=annotations)
    if extra == "scores":
        table = {
            row["image"]: row
            for row in csv.DictReader((bench.folder / "scores.csv").read_text().splitlines())
        }
        chances = np.array([[table[image][tag] for tag in bench.tags] for image in bench.images], np.float32)
        labels = replace(labels, scores={"own": UserScores.of(np.arange(tags), chances)})
    learner, outcome = Learner(views, images, Settings(assume=part.assume)), None
    for step in range(1 + ROUNDS if extra.isdigit() else part.iterations):
        if outcome and extra.isdigit():
            labels = answered(labels, outcome, bench, int(extra) / 100, 100 * seed + step)
        outcome = learner.iterate(labels, outcome, Workers(), Progress())
    pairs, presence = decided(outcome.pairs, labels.verdicts), bench.given.astype(float)
    presence[pairs.rows, pairs.columns] = pairs.presence
    reviewed = np.zeros_like(bench.given)
    reviewed[labels.verdicts.rows, labels.verdicts.columns] = True
    return bench.score(np.abs(presence - bench.given), reviewed)


def answered(labels: Labels, outcome: Outcome, bench: datasets.Benchmark, slips: float, seed: int) -> Labels:
    """With one more round of a simulated reviewer's answers."""
    pairs, old = outcome.pairs, labels.verdicts
    given = bench.given[pairs.rows, pairs.columns]
    errors, first = (np.abs(each.presence - given) for each in (pairs, before_verdicts(pairs)))
    order = informative_order(errors, first, None, seed)
    asked = order[~np.isin(pairs.keys[order], old.keys)][:QUESTIONS]
    cells = pairs.rows[asked], pairs.columns[asked]
    said = bench.truth[cells] != (np.random.default_rng(seed).random(len(asked)) < slips)
    rows, columns, present = map(np.append, (old.rows, old.columns, old.present), (*cells, said))
    seen = np.ones(len(rows), bool)
    answers = Answers(rows, columns, present, np.full(len(rows), "simulated"), ~seen)
    return replace(labels, verdicts=Verdicts(rows, columns, present, seen), answers=answers)


def measure(name: str, part: Part, options: argparse.Namespace) -> list[Scores]:
    with ExitStack() as stack:
        for (module, constant), value in part.patches.items():
            stack.enter_context(patch.object(module, constant, value))
        if not (options.data / name.partition("-")[0] / "dinov2.npz").exists():
            return [regions.measure(name, seed, options) for seed in options.seeds]
        # The questions differ much from seed to seed, and cost little.
        seeds = range(1, 7) if name.partition("+")[2].isdigit() else options.seeds
        return [learned(name, seed, options.data, part) for seed in seeds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    parser.add_argument("--cache", type=Path, metavar="DIR", help="keep the encoded photos here")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS), metavar="PART")
    parser.set_defaults(jobs=None, nameless=False, tags=None)
    options, whole = parser.parse_args(), {}
    print_row("Part", "Benchmark", *(COLUMNS[figure] for figure in FIGURES))
    print_row(*["---"] * (2 + len(FIGURES)))
    for label in options.parts:
        part = PARTS[label]
        for name in part.benchmarks:
            whole[name] = whole.get(name) or measure(name, Part(()), options)
            off = measure(name, part, options)
            print_row(label, name, *(f"{mean(whole[name], each)} ({mean(off, each)})" for each in FIGURES))


if __name__ == "__main__":
    main()
