"""A project's size after many relearns and with many rare tags, and the time to open it after a merge."""

import argparse
import json
import tempfile
import time
from pathlib import Path

import numpy as np

import datasets
import tagfix

RELEARNS = 200


def megabytes(project: tagfix.Project) -> str:
    parts = {each.part: each.bytes / 1e6 for each in project.space()}
    listed = ", ".join(f"{part} {size:.1f}" for part, size in parts.items() if size)
    return f"{sum(parts.values()):.1f} MB ({listed})"


def write_tags(folder: Path, tags: list[list[str]]) -> list[str]:
    names = [f"{number:06}.jpg" for number in range(len(tags))]
    rows = (
        json.dumps({"file_name": name, "tags": own}) + "\n" for name, own in zip(names, tags, strict=True)
    )
    (folder / "metadata.jsonl").write_text("".join(rows))
    return names


def relearns(folder: Path, data: Path) -> None:
    """A simulated reviewer answers ten suggestions on one tag before each relearn."""
    bench = datasets.load("corel5k-mixed", 1, data)
    bench.lay_out(folder)
    rows = {image: row for row, image in enumerate(bench.images)}
    with tagfix.open(folder) as project:
        project.run(views={"image": folder / "dinov2.npz"})
        print(f"Corel5k after a run: {megabytes(project)}", flush=True)
        for number in range(RELEARNS):
            tag = bench.tags[column := number % len(bench.tags)]
            project.review(
                tagfix.Verdict(each.image, tag, "yes" if bench.truth[rows[each.image], column] else "no")
                for each in project.suggestions(tag=tag, min_probability=0.01, limit=10)
            )
            project.run(tags=[tag])
        print(f"After {RELEARNS} one-tag relearns: {megabytes(project)}")


def long_tail(folder: Path, data: Path) -> None:
    """Each of 20,000 tags is given at least once, and 20 more an image follow Zipf's law."""
    random, images, tags = np.random.default_rng(0), 2000, 20_000
    shares = 1 / np.arange(1, tags + 1)
    common = random.choice(tags, (images, 20), p=shares / shares.sum())
    given = np.hstack([common, random.permutation(tags).reshape(images, -1)])
    names = write_tags(folder, [[f"t{tag}" for tag in set(row)] for row in given.tolist()])
    features = random.normal(size=(tags, 768)).astype(np.float32)[given].sum(1)
    np.savez(folder / "features.npz", ids=names, features=features)
    with tagfix.open(folder) as project:
        project.run(1, views={"image": folder / "features.npz"})
        print(f"One iteration, 2,000 images with 20,000 tags: {megabytes(project)}")


def merged(folder: Path, data: Path) -> None:
    def seconds() -> float:
        times = []
        for _ in range(7):
            started = time.process_time()
            with tagfix.open(folder) as project:
                project.tags()
            times.append(time.process_time() - started)
        return min(times)

    names = write_tags(folder, [[f"t{number % 50}", f"v{number % 40}"] for number in range(10_000)])
    with tagfix.open(folder) as project:
        project.review(tagfix.Verdict(name, f"t{tag}", "no") for name in names for tag in range(10))
        project.review(tagfix.Verdict(names[tag], f"v{tag}", "yes") for tag in range(40))
    before = seconds()
    with tagfix.open(folder) as project:
        project.vocabulary.merge([f"v{tag}" for tag in range(40)], "v")
    after = seconds()
    print(
        f"Opening with 100,000 verdicts: {before:.2f} CPU s; after merging 40 tags {after / before:.2f} times"
    )


def main() -> None:
    trials = {trial.__name__: trial for trial in (relearns, long_tail, merged)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--only", choices=trials)
    options = parser.parse_args()
    for name in [options.only] if options.only else trials:
        with tempfile.TemporaryDirectory() as folder:
            trials[name](Path(folder), options.data)


if __name__ == "__main__":
    main()
