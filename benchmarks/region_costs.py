"""What the regions cost: in the encoder's time, on the disk, and in a large, made-up collection."""

import argparse
import hashlib
import json
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import tagfix
from desk import peak_memory
from tagfix.encoders import everyday_names, name_vectors, runtime
from tagfix.encoders.pretrained import Dinov2, Siglip2
from tagfix.encoders.towers import siglip_image
from tagfix.model.numerics import unit_rows
from tagfix.workers import Workers

PICTURES, TAGS, BLOCK, CARDS = 30, 24, 1000, 40


def encoder_time() -> None:
    weights, precision = Siglip2().fetch("model.safetensors", tagfix.Progress()), runtime.best_precision()
    graphs = (siglip_image(weights, precision, regions=regions) for regions in (False, True))
    networks, ratios = [runtime.Network(graph.SerializeToString()) for graph in graphs], []
    for pixels in np.random.default_rng(0).integers(0, 256, (PICTURES, 224, 224, 3), np.uint8):
        seconds = []
        for network in networks:
            began = time.process_time()
            network(input=pixels)
            seconds.append(time.process_time() - began)
        ratios.append(seconds[1] / seconds[0])
    print(f"The regions add {statistics.median(ratios) - 1:.1%} to the encoder's time")


def make_collection(folder: Path, count: int) -> None:
    """Each tag is on a tenth of the images, where one region fits its name. A third of them is not given."""
    chance, names, width = np.random.default_rng(0), everyday_names()[::40][:TAGS], Siglip2.width
    truth = chance.random((count, TAGS)) < 0.1
    given, images = (
        truth & (chance.random(truth.shape) < 0.7),
        [f"{number:06}.jpg" for number in range(count)],
    )
    with (folder / "metadata.jsonl").open("w") as file:
        for image, own in zip(images, given, strict=True):
            (folder / image).write_text(image)  # No pixel is read.
            print(json.dumps({"file_name": image, "tags": np.array(names)[own].tolist()}), file=file)
    with tagfix.open(folder, project=folder / ".project") as project:
        cache = project.folder / "cache"
    vectors, _ = name_vectors(names, tagfix.Settings(), cache, Workers(1), tagfix.Progress())
    things = unit_rows(vectors - vectors.mean(axis=0))
    noise = unit_rows(chance.standard_normal((20_000, width), np.float32))
    for start in range(0, count, BLOCK):
        keys = [hashlib.sha256(image.encode()).hexdigest() for image in images[start : start + BLOCK]]
        regions = noise[chance.integers(len(noise), size=(len(keys), 1 + Siglip2.regions))]
        rows, tags = truth[start : start + BLOCK].nonzero()
        regions[rows, 1 + 2 * tags] += 0.3 * things[tags]
        regions[:, 0] = unit_rows(regions[:, 1:].mean(axis=1))
        Siglip2().store(cache).add(keys, regions.reshape(len(keys), -1))
        Dinov2().store(cache).add(keys, regions[:, 0])
    size = sum(file.stat().st_size for file in cache.glob("siglip2-*/regions"))
    print(f"The regions take {size / count / 1000:.1f} KB an image", flush=True)


@contextmanager
def timed(name: str) -> Iterator[None]:
    began = time.process_time()
    yield
    print(f"{name}: {time.process_time() - began:.3f} s; peak {peak_memory() / 1e9:.2f} GB", flush=True)


def use_collection(folder: Path) -> None:
    with tagfix.open(folder, project=folder / ".project", jobs=1) as project:
        with timed("One iteration"):
            project.run(1, image_views=("dinov2", "siglip2"))
        first, second = (project.suggestions(tag=tag.name, min_probability=0) for tag in project.tags()[:2])
        screens = {"The first marks": first[:CARDS], "Another tag's": second[:CARDS]}
        for name, cards in (screens | {"The next screen's": second[CARDS : 2 * CARDS]}).items():
            with timed(name):
                project.locate((card.image, card.tag) for card in cards)
        for name, words in (("The first search", "a red car"), ("A further search", "a dog in snow")):
            with timed(name):
                project.search(words)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=100_000)
    count = parser.parse_args().images
    with tempfile.TemporaryDirectory() as folder:
        # Each part has a process of its own, so that the peak is that of the work alone.
        for part, *arguments in (
            (encoder_time,),
            (make_collection, Path(folder), count),
            (use_collection, Path(folder)),
        ):
            (process := get_context("spawn").Process(target=part, args=arguments)).start()
            process.join()
            if process.exitcode:
                raise SystemExit(process.exitcode)


if __name__ == "__main__":
    main()
