"""How right a search is on MIRFLICKR, and how quick one by examples is on 100,000 made-up images."""

import argparse
import hashlib
import json
import statistics
import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score

import datasets
import tagfix
from tagfix.encoders.pretrained import Dinov2

PHOTOS = 2_000
LEAST_POSITIVES = 30
FIRST = 20
SEARCHES = 9


def write_metadata(folder: Path, images: list[str]) -> None:
    lines = (json.dumps({"file_name": image, "tags": []}) for image in images)
    (folder / "metadata.jsonl").write_text("\n".join(lines))


def quality(folder: Path, data: Path, cache: Path | None) -> None:
    records = [json.loads(line) for line in (data / "truth.jsonl").read_text("utf-8").splitlines()]
    truth = {record["file_name"]: record["tags"] for record in records[:PHOTOS]}
    with zipfile.ZipFile(data / "images.zip") as photos:
        photos.extractall(folder, truth)
    write_metadata(folder, [*truth])
    holders = {tag: [i for i in truth if tag in truth[i]] for tag in sorted(set().union(*truth.values()))}
    rng, views = np.random.default_rng(0), {"image": str(data / "dinov2.npz")}
    scores: dict[str, list[tuple[float, float]]] = {}
    with tagfix.open(folder, project=folder / ".project") as project:
        datasets.share_features(project.folder, cache)
        for tag, positives in holders.items():
            if len(positives) < LEAST_POSITIVES:
                continue
            searches = [("the name", project.search(tag, encode=True), [])]
            for count in (1, 5) * 5:
                examples = rng.choice(positives, count, replace=False).tolist()
                searches.append((f"{count} example(s)", project.search(like=examples, views=views), examples))
            for kind, found, examples in searches:
                right = np.array([tag in truth[path] for path in found.paths() if path not in examples])
                precision = average_precision_score(right, -np.arange(len(right)))
                scores.setdefault(kind, []).append((right[:FIRST].mean(), precision))
    print(f"{len(truth):,} photos, {len(scores['the name'])} tags")
    for kind, pairs in scores.items():
        first, mean_precision = np.mean(pairs, axis=0)
        print(f"By {kind}: {first:.1%} of the first {FIRST} are right, MAP {mean_precision:.2f}")


def speed(folder: Path, count: int) -> None:
    images = [f"{number:06}.jpg" for number in range(count)]
    for image in images:
        (folder / image).write_text(image)  # Their features are made up, so no pixel is read.
    write_metadata(folder, images)
    features = np.random.default_rng(0).standard_normal((count, Dinov2.width), np.float32)
    digests, seconds = [hashlib.sha256(image.encode()).hexdigest() for image in images], []
    with tagfix.open(folder, project=folder / ".project") as project:
        Dinov2().store(project.folder / "cache").add(digests, features)
        for start in range(SEARCHES):
            began = time.process_time()
            project.search(like=images[start : start + 5])[:50]
            seconds.append(time.process_time() - began)
    print(f"By five examples: first {seconds[0]:.1f} s, then {1000 * statistics.median(seconds[1:]):.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data", type=Path, help="the benchmark data; without it, only the speed is measured"
    )
    parser.add_argument("--cache", type=Path, metavar="DIR", help="keep the encoded photos here")
    parser.add_argument("--images", type=int, default=100_000, help="for the speed; 0 leaves it out")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        if arguments.data:
            quality(Path(first), arguments.data / "mirflickr", arguments.cache)
        if arguments.images:
            speed(Path(second), arguments.images)


if __name__ == "__main__":
    main()
