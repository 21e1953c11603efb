"""The experiment of the MITL paper, on MIRFLICKR. docs/benchmarks/paper.md gives the method."""

import argparse
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from hashlib import sha256
from itertools import product
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import datasets
from paper_baselines import LEARNERS, ONLY_FOR, ROUNDS
from paper_trials import COSTS, TRAINING, draw_trials, f1_of_views, run, validate
from tagfix.encoders import ViewInput, build_views
from tagfix.encoders.tfidf import fit_vocabulary, tfidf
from tagfix.methods.paper.step import Rules
from tagfix.methods.paper.two_views import centre_of, scaled
from tagfix.model.contract import View
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.workers import Workers

NOISES = list(product(("missing", "wrong"), (10, 20, 30, 40)))
CURVE_NOISES = [("missing", 30), ("wrong", 20)]
CURVES = {"neighbours": (1, 2, 4, 6, 10), "coupling": (0, 0.1, 0.3, 0.6, 1.2, 2)}
CURVE_STAGES = {"MSS-2K": 0, "MITL": 2}
TEXT_WORDS = 1000

Data = tuple[View, View, np.ndarray]
"""The image view, the text view and the true tags."""
Cell = tuple[tuple[str, int], int]
"""A noise and a seed."""
Figures = dict[tuple, np.ndarray]


def sift_bag(photos: datasets.Benchmark) -> np.ndarray:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        photos.lay_out(folder, images=True)
        digests = [sha256((folder / image).read_bytes()).hexdigest() for image in photos.images]
        images = ViewInput(folder, photos.images, digests, photos.text, [()] * len(digests))
        settings = Settings(image_views=("sift",), text_view="none")
        built = build_views(images, settings, folder / "cache", Workers(), Progress())
        features = np.array(built.views["image"].features)
        del built  # Windows cannot delete a file that is mapped.
    return features


def compare(data: Data, cell: Cell) -> Figures:
    """Every method, tuned, at one noise and seed. Each F1 is an array of views × macro and micro."""
    noise, seed = cell
    trials, truth = draw_trials(*data, *noise, seed)
    choices = [Rules(cost=cost, keeps_given=noise[0] == "missing") for cost in COSTS]
    figures = {}
    for name, learner in LEARNERS.items():
        if ONLY_FOR.get(name, noise[0]) == noise[0]:
            accuracies = np.array([validate(learner, trials, rules) for rules in choices])
            choice, stage = np.unravel_index(accuracies.argmax(), accuracies.shape)
            stages = [run(learner, trial, choices[choice])[stage] for trial in trials]
            figures[name, noise] = f1_of_views(stages, truth)
            print(f"{noise}, seed {seed}, {name}: C = {COSTS[choice]}, stage {stage + 1}", file=sys.stderr)
    return figures


def trace(data: Data, cell: Cell) -> Figures:
    """Macro F1 against the iteration, u and R, with the rest at the defaults of `--method mitl-paper`."""
    noise, seed = cell
    trials, truth = draw_trials(*data, *noise, seed)
    rules = Rules(keeps_given=noise[0] == "missing")
    by_round = list(zip(*(run(LEARNERS["MITL"], trial, rules) for trial in trials), strict=True))
    tags = [
        [trial.given for trial in trials],
        *([each.weights >= 0 for each in stages] for stages in by_round),
    ]
    training = [datasets.f1(np.transpose(states)[TRAINING], truth[TRAINING], per_tag=True) for states in tags]
    figures: Figures = {
        ("training", noise): np.array(training),
        ("test", noise): np.array([f1_of_views(stages, truth)[2, 0] for stages in by_round]),
    }
    if noise in CURVE_NOISES:
        with_true_others = draw_trials(*data, *noise, seed, noisy_others=False)[0]
        curves = (
            ("u", "neighbours", trials),
            ("true u", "neighbours", with_true_others),
            ("R", "coupling", trials),
        )
        for (curve, setting, varied), (name, stage) in product(curves, CURVE_STAGES.items()):
            points = [replace(rules, **{setting: value}) for value in CURVES[setting]]
            stages = [[run(LEARNERS[name], trial, point)[stage] for trial in varied] for point in points]
            figures[curve, name, noise] = np.array([f1_of_views(each, truth)[2, 0] for each in stages])
    return figures


def table(title: str, header: Iterable[object], rows: Iterable[Iterable[object]]) -> str:
    lines = [[title, *header], *rows]
    text = [f"| {' | '.join(map(str, line))} |" for line in lines]
    return "\n".join([text[0], "|---" * len(lines[0]) + "|", *text[1:]])


def tables(figures: Figures) -> Iterator[str]:
    """F1 in per cent."""

    def shown(key: tuple, *place: int) -> list[str]:
        return [f"{100 * value:.1f}" for value in figures[key][place]] if key in figures else []

    def named(noise: tuple[str, int]) -> str:
        return f"{noise[1]}% {noise[0]}"

    for place, view in (2, "Both views"), (0, "Image view"), (1, "Text view"):
        rows = [[name, *("/".join(shown((name, noise), place)) for noise in NOISES)] for name in LEARNERS]
        yield table(view, map(named, NOISES), rows)
    rows = [
        [named(noise), shown(("training", noise))[0]]
        + [
            "/".join(pair)
            for pair in zip(shown(("training", noise))[1:], shown(("test", noise)), strict=True)
        ]
        for noise in NOISES
    ]
    yield table("MITL's iteration", ["As given", *range(1, ROUNDS + 1)], rows)
    for title, setting, curves in [
        ("u", "neighbours", {"u": "", "true u": ", true other tags"}),
        ("R", "coupling", {"R": ""}),
    ]:
        rows = [
            [f"{name}, {named(noise)}{curves[curve]}", *shown((curve, name, noise))]
            for curve, noise, name in product(curves, CURVE_NOISES, CURVE_STAGES)
        ]
        yield table(title, CURVES[setting], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of benchmark data")
    parser.add_argument("--features", nargs="+", choices=["sift", "dinov2"], default=["sift", "dinov2"])
    parser.add_argument("--sift", type=Path, help="an .npz file of SIFT bags, instead of computing them")
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2])
    arguments = parser.parse_args()
    photos = datasets.load("mirflickr-clean", 0, arguments.data)
    everyone = np.ones(len(photos.images), bool)
    text = View(tfidf(photos.text, fit_vocabulary(photos.text, TEXT_WORDS)), everyone)
    for kind in arguments.features:
        if kind == "dinov2":
            image = View(photos.features(), everyone)
        else:
            image = View(photos.features(arguments.sift) if arguments.sift else sift_bag(photos), everyone)
        data = scaled(image, centre_of(image)), text, photos.truth
        by_seed = defaultdict(list)
        with threadpool_limits(1):
            for measure, cell in product((compare, trace), product(NOISES, arguments.seeds)):
                for key, values in measure(data, cell).items():
                    by_seed[key].append(values)
        means = {key: np.mean(values, axis=0) for key, values in by_seed.items()}
        print(f"## {kind}", *tables(means), sep="\n\n", end="\n\n", flush=True)


if __name__ == "__main__":
    main()
