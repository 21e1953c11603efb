"""How right a search is on MIRFLICKR, and how quick on 100,000 made-up images."""

import argparse
import hashlib
import json
import statistics
import tempfile
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score

import tagfix
from tagfix.encoders.encoding import Encoder
from tagfix.encoders.pretrained import Dinov2, Siglip

PHOTOS = 2_000
LEAST_POSITIVES = 30
FIRST = 20
PHRASES = [
    f"a {thing} {place}"
    for thing in ("dog", "red car", "child")
    for place in ("on a beach", "at night", "in snow")
]


def fill_cache(project: tagfix.Project, encoder: Encoder, images: list[str], features: np.ndarray) -> None:
    digests = [hashlib.sha256((project.root / image).read_bytes()).hexdigest() for image in images]
    encoder.store(project.folder / "cache").add(digests, features)


def write_metadata(folder: Path, images: list[str]) -> None:
    """Every other image has a tag, for the query."""
    lines = (json.dumps({"file_name": image, "tags": ["even"] * (n % 2)}) for n, image in enumerate(images))
    (folder / "metadata.jsonl").write_text("\n".join(lines))


def quality(folder: Path, data: Path, siglip: Path | None) -> None:
    records = [json.loads(line) for line in (data / "truth.jsonl").read_text("utf-8").splitlines()]
    if siglip:
        with np.load(siglip) as archive:
            kept = dict(zip(archive["ids"].tolist(), archive["features"], strict=True))
        records = [record for record in records if record["file_name"] in kept]
    truth = {record["file_name"]: record["tags"] for record in records[:PHOTOS]}
    with zipfile.ZipFile(data / "images.zip") as photos:
        photos.extractall(folder, truth)
    write_metadata(folder, [*truth])
    holders = {tag: [i for i in truth if tag in truth[i]] for tag in sorted(set().union(*truth.values()))}
    rng, views = np.random.default_rng(0), {"image": str(data / "dinov2.npz")}
    scores: dict[str, list[tuple[float, float]]] = {}
    with tagfix.open(folder, project=folder / ".project") as project:
        if siglip:
            fill_cache(project, Siglip(), [*truth], np.array([kept[image] for image in truth]))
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


def timed(name: str, search: Callable[[int], object]) -> None:
    seconds = []
    for number in range(len(PHRASES)):
        began = time.process_time()
        search(number)
        seconds.append(time.process_time() - began)
    first, median, most = seconds[0], 1000 * statistics.median(seconds[1:]), 1000 * max(seconds[1:])
    print(f"{name}: first {first:.1f} s, then {median:.0f} ms (at most {most:.0f})")


def speed(folder: Path, count: int) -> None:
    images = [f"{number:06}.jpg" for number in range(count)]
    for image in images:
        (folder / image).write_text(image)  # Their features are made up, so no pixel is read.
    write_metadata(folder, images)
    features = np.random.default_rng(0).standard_normal((count, Siglip.width), np.float32) / Siglip.width**0.5
    with tagfix.open(folder, project=folder / ".project") as project:
        for encoder in (Siglip(), Dinov2()):
            fill_cache(project, encoder, images, features)
        timed("New words, with a query", lambda n: project.search(PHRASES[n], where="even")[:50])
        timed("New words", lambda n: project.search(f"{PHRASES[n]} today")[:50])
        timed("Five examples", lambda n: project.search(like=images[n : n + 5])[:50])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data", type=Path, help="the benchmark data; without it, only the speed is measured"
    )
    parser.add_argument("--siglip", type=Path, help="an .npz file with MIRFLICKR's SigLIP features")
    parser.add_argument("--images", type=int, default=100_000, help="for the speed; 0 leaves it out")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        if arguments.data:
            quality(Path(first), arguments.data / "mirflickr", arguments.siglip)
        if arguments.images:
            speed(Path(second), arguments.images)


if __name__ == "__main__":
    main()
