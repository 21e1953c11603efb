"""How soon the first suggestions come while photos are encoded, how right they are, and what they cost."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

import datasets
import tagfix
from quality import places, score

FIRST = 50


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--benchmark", default="mirflickr-mixed")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    bench = datasets.load(options.benchmark, options.seed, options.data)
    rows, columns = places(bench)
    with tempfile.TemporaryDirectory() as folder:
        bench.lay_out(Path(folder), images=True)
        with tagfix.open(folder) as project:
            early = []

            def learned() -> None:
                last, listed = project.iterations[-1], project.suggestions(limit=FIRST)
                right = np.mean([(bench.given != bench.truth)[rows[s.image], columns[s.tag]] for s in listed])
                images = last.sampled or len(bench.images)
                print(
                    f"| {time.perf_counter() - began:.1f} | {images:,} | {right:.0%} of {len(listed)} |",
                    flush=True,
                )
                early.append(last.seconds if last.sampled else 0)

            print(f"| Seconds | Photos | Right, of the first {FIRST} |\n|---|---|---|")
            began = time.perf_counter()
            project.run(progress=tagfix.Progress(on_learned=learned))
            whole, suggested = time.perf_counter() - began, list(project.suggestions())
            print(f"\nThe early rounds took {sum(early):.1f} s: {sum(early) / (whole - sum(early)):.1%} more")
            print(f"F1 from the pixels: {score(project, bench)['f1_after']:.4f}")
            project.run(reset=True)
            print("The same suggestions as one run:", list(project.suggestions()) == suggested)


if __name__ == "__main__":
    main()
