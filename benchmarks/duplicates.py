"""How well duplicates are grouped, beside a perceptual hash, and what that costs among 100,000 images."""

import argparse
import json
import tempfile
import time
import zipfile
from collections.abc import Iterable, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from scipy.sparse.csgraph import connected_components

import datasets
import large_collections
import tagfix

COPIED = 500
COPIES = {"half": (0.5, 90), "double": (2, 90), "poor": (1, 30), "small and poor": (0.7, 50)}
"""The scale and the JPEG quality."""
HASH_BITS = (4, 10, 14, 18)
TILE = 96
Pairs = set[frozenset[str]]


def pairs_of(groups: Iterable[Sequence[str]]) -> Pairs:
    return {frozenset(pair) for group in groups for pair in combinations(group, 2)}


def by_label(images: Sequence[str], labels: np.ndarray) -> Pairs:
    return pairs_of(np.array(images)[labels == label].tolist() for label in np.unique(labels))


def grouped(folder: Path) -> list[tuple[str, ...]]:
    with tagfix.open(folder) as project:
        return [group.images for group in project.duplicates()]


def bursts(options: argparse.Namespace, folder: Path) -> None:
    import imagehash

    bench = datasets.load("bursts-clean", 0, options.data)
    bench.lay_out(folder, images=True)
    lines = (bench.folder / "truth.jsonl").read_text("utf-8").splitlines()
    true = by_label(bench.images, np.array([json.loads(line)["burst"] for line in lines]))
    found = {"tagfix": pairs_of(grouped(folder))}
    bits = np.array(
        [imagehash.phash(Image.open(folder / image)).hash.ravel() for image in bench.images], float
    )
    distances = bits @ (1 - bits).T + (1 - bits) @ bits.T
    for limit in HASH_BITS:
        found[f"pHash, within {limit} bits"] = by_label(
            bench.images, connected_components(distances <= limit)[1]
        )
    print("| Method | Pair precision | Pair recall |\n|---|---|---|")
    for name, pairs in found.items():
        print(
            f"| {name} | {len(pairs & true) / max(len(pairs), 1):.3f} | {len(pairs & true) / len(true):.3f} |"
        )


def copies(options: argparse.Namespace, folder: Path) -> None:
    bench = datasets.load("corel5k-clean", 0, options.data).sample(4 * COPIED, 0)
    bench.lay_out(folder, images=True)
    made: dict[str, Pairs] = {kind: set() for kind in COPIES}
    with (folder / "metadata.jsonl").open("a") as listing:
        for number, image in enumerate(bench.images[::4]):
            kind, (scale, quality) = list(COPIES.items())[number % len(COPIES)]
            ImageOps.scale(Image.open(folder / image), scale).save(
                folder / f"copy{number}.jpg", quality=quality
            )
            print(json.dumps({"file_name": f"copy{number}.jpg", "tags": []}), file=listing)
            made[kind].add(frozenset([image, f"copy{number}.jpg"]))
    found = pairs_of(grouped(folder))
    for kind, pairs in made.items():
        print(f"{kind}: {len(pairs & found)} of {len(pairs)} copies found")


def lookalikes(options: argparse.Namespace, folder: Path) -> None:
    datasets.load("ucmerced-clean", 0, options.data).lay_out(folder, images=True)
    groups = grouped(folder)
    print(f"ucmerced: {len(groups)} groups of {sum(map(len, groups))} tiles")
    if options.sheet:
        sheet, width = (
            Image.new("RGB", (6 * 3 * TILE, (len(groups) // 6 + 1) * (TILE + 8)), "white"),
            3 * TILE,
        )
        for number, group in enumerate(groups):
            for place, image in enumerate(group[:2]):
                corner = number % 6 * width + place * TILE, number // 6 * (TILE + 8)
                sheet.paste(Image.open(folder / image).resize((TILE, TILE)), corner)
        sheet.save(options.sheet)


def cost(options: argparse.Namespace, folder: Path) -> None:
    """Each image is a blend of two photos, as its features are, so that few have a copy."""
    large_collections.make(options.data, folder, options.images)
    corel = datasets.load("corel5k-clean", 0, options.data)
    with zipfile.ZipFile(corel.folder / "images.zip") as archive:
        photos = [Image.open(archive.open(image)).convert("RGB").resize((128, 96)) for image in corel.images]
    for number, (one, other) in enumerate(large_collections.mixed(len(photos), options.images).T):
        (path := folder / large_collections.path_of(number)).parent.mkdir(exist_ok=True)
        Image.blend(photos[one], photos[other], large_collections.MIX[1]).save(path)
    began, stages = time.perf_counter(), {}
    with tagfix.open(folder) as project:
        project.run(views={"image": folder / "features.npz"})
        learning, began = time.perf_counter() - began, time.perf_counter()
        progress = tagfix.Progress(lambda stage, *_: stages.__setitem__(stage, time.perf_counter() - began))
        used = time.process_time()
        count = len(project.duplicates(progress=progress))
        used = time.process_time() - used
        grouping, encoding = time.perf_counter() - began, project.estimate_seconds(views={})
    print(
        f"{options.images:,} images: {count:,} groups in {grouping:.0f} s, and {used:.0f} s of processor time"
    )
    print(f"The stages ended at {stages}")
    print(f"A run on supplied features: {learning:.0f} s, so {grouping / learning:.2f} of it")
    print(f"Encoding would add about {encoding:.0f} s, so {grouping / (learning + encoding):.3f} of it")


def main() -> None:
    trials = {trial.__name__: trial for trial in (bursts, copies, lookalikes, cost)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", nargs="+", choices=trials)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--sheet", type=Path, help="save a picture of the groups of lookalikes here")
    parser.add_argument("--images", type=int, default=100_000, help="for the cost")
    options = parser.parse_args()
    for name in options.what:
        with tempfile.TemporaryDirectory() as folder:
            trials[name](options, Path(folder))


if __name__ == "__main__":
    main()
