"""The benchmark collections: their truth, their noise, their layout on disk, and the scores.

docs/benchmarks/quality.md describes the data folder and the noise recipes.
"""

import csv
import json
import os
import shutil
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

# The benchmarks' projects stay out of the user's own list.
os.environ.setdefault("TAGFIX_PROJECTS", str(Path(tempfile.gettempdir(), "tagfix-benchmarks")))

EVEN_NOISE = {"clean": (0.0, 0.0), "mixed": (0.3, 0.1), "missing": (0.4, 0.0), "wrong": (0.0, 0.3)}
"""The share of true tags dropped, and the wrong tags added as a share of the true ones."""
RECIPES = (*EVEN_NOISE, "uneven", "few", "natural", "real", "crowd")
FEW_TAGGED = 0.02
NATURAL_LEAST_USES = 20

Scores = dict[str, float | None]


@dataclass(frozen=True)
class Benchmark:
    """`truth` and `given` are boolean, images × tags."""

    folder: Path
    images: list[str]
    tags: list[str]
    text: list[str]
    truth: np.ndarray
    given: np.ndarray
    answers: np.ndarray | None = None
    """For a crowd, images × annotators: the column of the class that each gave, or NaN."""

    def features(self, file: Path | None = None) -> np.ndarray:
        """The supplied DINOv2 features, or those of another .npz file, in the order of the images."""
        with np.load(file or self.folder / "dinov2.npz") as archive:
            place = {image: row for row, image in enumerate(archive["ids"].tolist())}
            return archive["features"][[place[image] for image in self.images]]

    def lay_out(self, folder: Path, images: bool = False) -> None:
        """Write metadata.jsonl or answers.csv with the given tags, dinov2.npz and, if asked, the photos."""
        folder.mkdir(parents=True, exist_ok=True)
        for features in self.folder.glob("dinov2.npz"):
            shutil.copyfile(features, folder / features.name)
        if images:
            with zipfile.ZipFile(self.folder / "images.zip") as photos:
                photos.extractall(folder, self.images)
        if self.answers is not None:
            shutil.copyfile(self.folder / "answers.csv", folder / "answers.csv")
            return
        has_text = any(self.text)
        lines = []
        for image, states, text in zip(self.images, self.given, self.text, strict=True):
            record = {"file_name": image, "tags": [self.tags[column] for column in states.nonzero()[0]]}
            lines.append(json.dumps({**record, "text": text} if has_text else record) + "\n")
        (folder / "metadata.jsonl").write_text("".join(lines), "utf-8")

    def sample(self, photos: int, seed: int) -> "Benchmark":
        rows = np.random.default_rng([seed, photos]).permutation(len(self.images))[:photos]
        return self.part(np.sort(rows))

    def part(self, rows: np.ndarray) -> "Benchmark":
        """These photos, with the tags that any of them was given."""
        columns = self.given[rows].any(axis=0).nonzero()[0]
        return Benchmark(
            self.folder,
            [self.images[row] for row in rows],
            [self.tags[column] for column in columns],
            [self.text[row] for row in rows],
            self.truth[rows][:, columns],
            self.given[rows][:, columns],
        )

    def score(self, change: np.ndarray, reviewed: np.ndarray | None = None) -> Scores:
        """Judge `change`: for each image and tag, the chance that the given state is wrong.

        A reviewed pair has a change of 0 or 1, and counts towards F1 only.
        """
        unreviewed = np.ones_like(self.given) if reviewed is None else ~reviewed
        mistaken = self.given != self.truth
        cleaned = self.given != (change > 0.5)
        made, sure = unreviewed & (change > 0.5), unreviewed & (change >= 0.9)
        additions, removals = unreviewed & ~self.given, unreviewed & self.given
        return {
            "f1_before": f1(self.given, self.truth),
            "f1_after": f1(cleaned, self.truth),
            "macro_f1_before": f1(self.given, self.truth, per_tag=True),
            "macro_f1_after": f1(cleaned, self.truth, per_tag=True),
            "missing_ap": average_precision(mistaken[additions], change[additions]),
            "wrong_ap": average_precision(mistaken[removals], change[removals]),
            "changes_right": _mean(mistaken[made]),
            "changes_claimed_right": _mean(change[made]),
            "sure_changes_right": _mean(mistaken[sure]),
            "changes": int(made.sum()),
            "verdicts": int((~unreviewed).sum()),
        }


def load(name: str, seed: int, data: Path) -> Benchmark:
    """Load a collection with a noise recipe, such as `mirflickr-mixed`."""
    collection, _, recipe = name.partition("-")
    source = data / collection / "truth.jsonl"
    if not source.is_file():
        raise SystemExit(f"{source} does not exist: pass the benchmark data as --data DIR")
    if recipe not in RECIPES:
        raise SystemExit(f"there is no noise recipe {recipe!r}: choose one of {', '.join(RECIPES)}")
    records = [json.loads(line) for line in source.read_text("utf-8").splitlines()]
    if recipe in ("real", "crowd") and not (records := [record for record in records if "given" in record]):
        raise SystemExit(f"{collection} has no tags as people gave them")
    true_tags = [record["tags"] for record in records]
    typed = [record.get("user_tags", []) for record in records]
    tags = sorted(set().union(*true_tags))
    if recipe == "natural":
        given = _matrix(typed, tags)
        used = given.sum(0) >= NATURAL_LEAST_USES
        if not used.any():
            raise SystemExit(f"{collection} has no tags typed by its users, so no natural noise")
        tags, given = [tags[column] for column in used.nonzero()[0]], given[:, used]
        typed = [[word for word in words if word not in tags] for words in typed]
    truth = _matrix(true_tags, tags)
    if recipe in ("real", "crowd"):
        given = _matrix([record["given"] for record in records], tags)
    elif recipe != "natural":
        # The shots of a burst were tagged together.
        firsts = [record.get("burst", row) for row, record in enumerate(records)]
        given = add_noise(truth, recipe, seed)[firsts]
    images = [record["file_name"] for record in records]
    answers = _answers(source.with_name("answers.csv"), images, tags) if recipe == "crowd" else None
    return Benchmark(source.parent, images, tags, [" ".join(words) for words in typed], truth, given, answers)


def _answers(file: Path, images: list[str], tags: list[str]) -> np.ndarray:
    rows = list(csv.DictReader(file.read_text("utf-8").splitlines()))
    people = sorted({row["annotator"] for row in rows})
    answers = np.full((len(images), len(people)), np.nan)
    for row in rows:
        answers[images.index(row["image"]), people.index(row["annotator"])] = tags.index(row["tags"])
    return answers


def share_features(project_folder: Path, cache: Path | None) -> None:
    """Let a new project use the encoded photos that earlier ones left in `cache`."""
    if cache:
        cache.mkdir(parents=True, exist_ok=True)
        (project_folder / "cache").symlink_to(cache.absolute())


def add_noise(truth: np.ndarray, recipe: str, seed: int) -> np.ndarray:
    """The tags as a careless tagger would give them."""
    random = np.random.default_rng(seed)
    images, tags = truth.shape
    if recipe == "few":
        return truth & (random.random((images, 1)) < FEW_TAGGED)
    if recipe == "uneven":
        # Each rate is zero for a third of the tags, so some tags are clean.
        dropped = random.uniform(-0.35, 0.7, tags).clip(0)
        added = random.uniform(-0.2, 0.4, tags).clip(0)
    else:
        dropped, added = (np.full(tags, share) for share in EVEN_NOISE[recipe])
    positives = truth.sum(0)
    survives = random.random(truth.shape) >= dropped
    intrudes = random.random(truth.shape) < added * positives / (images - positives)
    return np.where(truth, survives, intrudes)


def f1(tags: np.ndarray, truth: np.ndarray, per_tag: bool = False) -> float:
    """Micro-F1, or the mean of the tags' F1."""
    axis = 0 if per_tag else None
    return float(np.mean(2 * (tags & truth).sum(axis) / np.maximum(tags.sum(axis) + truth.sum(axis), 1)))


def average_precision(relevant: np.ndarray, scores: np.ndarray) -> float | None:
    from sklearn.metrics import average_precision_score

    return float(average_precision_score(relevant, scores)) if relevant.any() else None


def _mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if values.size else None


def _matrix(lists: list[list[str]], tags: list[str]) -> np.ndarray:
    return np.array([[tag in listed for tag in tags] for listed in map(set, lists)])
