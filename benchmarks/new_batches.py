"""Whether `check` tells a badly tagged new batch from a clean one, and from one like the rest."""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import datasets
import tagfix
from datasets import Benchmark


def compared(bench: Benchmark, new_tags: np.ndarray) -> str:
    """The last images arrive with these tags, after the others have been cleaned and exported."""
    old = len(bench.images) - len(new_tags)
    with tempfile.TemporaryDirectory() as home:
        folder, batch = Path(home, "photos"), Path(home, "batch")
        bench.part(np.arange(old)).lay_out(folder)
        new = replace(bench, given=np.concatenate([bench.given[:old], new_tags]))
        new.part(np.arange(old, len(bench.images))).lay_out(batch)
        with tagfix.open(folder, project=Path(home, "project")) as project:
            project.run(views={"image": folder / "dinov2.npz"})
            project.export(in_place=True, accept_above=0.9)
            with (folder / "metadata.jsonl").open("ab") as file:
                file.write((batch / "metadata.jsonl").read_bytes())
            project.refresh()
            project.run()
            found = project.new_batch()
    outcome = "fails" if found.is_noisy else "passes"
    return f"{found.more_wrong:+.2f}, {found.more_missing:+.2f}: {outcome}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--benchmarks", nargs="+", default=("mirflickr-mixed", "corel5k-mixed"))
    parser.add_argument("--photos", type=int, default=4500, help="in all")
    parser.add_argument("--new", type=int, default=1500)
    options = parser.parse_args()
    print("| Benchmark | Randomly tagged | Half the tags | Like the rest | Clean |\n|---|---|---|---|---|")
    for name in options.benchmarks:
        bench, random = datasets.load(name, 1, options.data), np.random.default_rng(0)
        bench = bench.part(random.permutation(len(bench.images))[: options.photos])
        given, truth = bench.given[-options.new :], bench.truth[-options.new :]
        halved = given & (random.random(given.shape) < 0.5)
        cells = [compared(bench, tags) for tags in (random.permutation(given), halved, given, truth)]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
