"""Prints the table of speed and memory, each ratio beside its peer in the same run.

Run it on an idle machine. docs/benchmarks/speed.md describes the rows.
"""

import argparse
import compileall
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

import datasets
import large_collections
import tagfix

HERE = Path(__file__).parent
TAGFIX = [sys.executable, "-m", "tagfix_app"]
GB = 1e9
REOPENINGS = 7
Row = tuple[str, str]
"""The work, and what was measured."""


def timed(*command: object) -> float:
    started = time.perf_counter()
    subprocess.run([str(part) for part in command], check=True, capture_output=True)
    return time.perf_counter() - started


def timed_with_memory(*command: object) -> tuple[float, float]:
    """The seconds, and the peak resident memory over all its processes, mapped files included."""
    started, peak = time.perf_counter(), 0
    with psutil.Popen([str(part) for part in command], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            try:
                peak = max(
                    peak, sum(p.memory_info().rss for p in [process, *process.children(recursive=True)])
                )
            except psutil.NoSuchProcess:
                continue
            time.sleep(0.05)
    if process.returncode:
        raise SystemExit(f"{command} failed")
    return time.perf_counter() - started, peak


def project_folders(folder: Path) -> list[Path]:
    return [each.folder for each in tagfix.projects() if each.collection == str(folder.resolve())]


def fresh_run(folder: Path, features: str, *flags: object) -> list[object]:
    for project in project_folders(folder):
        tagfix.delete_project(project)
    return [*TAGFIX, "run", folder, "--view", f"image={folder / features}", *flags]


def corel(options: argparse.Namespace) -> tuple[datasets.Benchmark, Path]:
    bench = datasets.load("corel5k-mixed", 1, options.data)
    bench.lay_out(folder := options.work / "corel5k")
    timed(*fresh_run(folder, "dinov2.npz", "--iterations", 1))  # numba compiles once per install.
    return bench, folder


def whole_run(options: argparse.Namespace) -> Iterator[Row]:
    _, folder = corel(options)
    times = [
        (timed(*fresh_run(folder, "dinov2.npz")), timed(sys.executable, HERE / "cleanlab_run.py", folder))
        for _ in range(5)
    ]
    own, peer = map(statistics.median, zip(*times, strict=True))
    ratios = [each / peers for each, peers in times]
    spread = f"from {min(ratios):.2f}× to {max(ratios):.2f}×"
    yield "A whole run on corel5k-mixed", f"{own:.1f} s; cleanlab {peer:.1f} s; {own / peer:.2f}×, {spread}"


def one_tag(options: argparse.Namespace) -> Iterator[Row]:
    bench, folder = corel(options)
    rows = {image: row for row, image in enumerate(bench.images)}
    whole, single = [], []

    def seconds(project: tagfix.Project, tags: list[str] | None) -> float:
        started = time.perf_counter()
        project.run(1, tags=tags)
        return time.perf_counter() - started

    with tagfix.open(folder) as project:
        project.run()
        # From the commonest tag to a rare one.
        for column in (-bench.given.sum(0)).argsort()[::20]:
            tag, whole = bench.tags[column], [*whole, seconds(project, None)]
            asked = [s.image for s in project.suggestions(tag=tag, order="informative", limit=100)]
            asked = list(dict.fromkeys(asked + bench.images))[:100]
            project.review(
                tagfix.Verdict(image, tag, "yes" if bench.truth[rows[image], column] else "no")
                for image in asked
            )
            single.append(seconds(project, [tag]))
    one, full = statistics.median(single), statistics.median(whole)
    measured = f"{one * 1000:.0f} ms; a full iteration {full:.2f} s; 1/{full / one:.0f}"
    yield "Relearning one tag", f"{measured} (the slowest tag: 1/{full / max(single):.0f})"


def solver(options: argparse.Namespace) -> Iterator[Row]:
    from solver import measure

    figures = measure()
    measured = (
        f"{figures.descent_seconds * 1000:.2f} ms; cvxpy {figures.cvxpy_seconds:.1f} s; {figures.ratio:,.0f}×"
    )
    yield "The fast solver", f"{measured}; objective +{figures.objective_excess:.3%}"


def encoder(options: argparse.Namespace) -> Iterator[Row]:
    from encoding import measure

    rates = measure(options.data)
    peer = f"transformers {rates['transformers']:.1f}; {rates['ratio']:.1f}×" if rates["ratio"] else "no peer"
    yield "Features from 12-megapixel JPEGs", f"{rates['tagfix']:.1f} images a second; {peer}"


def growth(options: argparse.Namespace) -> Iterator[Row]:
    corel(options)
    folders = [large_collections.make(options.data, options.work / str(n), n) for n in (10_000, 100_000)]
    small, large = (timed(*fresh_run(folder, "features.npz", "--iterations", 2)) for folder in folders)
    yield "From 10,000 to 100,000 images", f"{small:.1f} s to {large:.1f} s; {large / small:.1f}×"


def many_tags(options: argparse.Namespace) -> Iterator[Row]:
    images = 100_000
    folder = large_collections.make(options.data, options.work / "many-tags", images, tags=1000, photos=True)
    seconds, peak = timed_with_memory(*fresh_run(folder, "features.npz", "--iterations", 1))
    stored = sum(file.stat().st_size for file in project_folders(folder)[0].glob("iterations/*")) / images
    measured = f"{seconds:.0f} s; {peak / GB:.2f} GB; {stored:.0f} bytes an image"
    yield "One iteration, 100,000 images × 1,000 tags", measured
    reopening = [sys.executable, HERE / "desk.py", "--reopen", folder]
    trials = [json.loads(subprocess.check_output(reopening)) for _ in range(REOPENINGS)]
    for work, figure, shown in [
        ("the first thumbnails", "first_thumbnails_seconds", lambda value: f"{value:.1f} s"),
        ("then those of By tag", "first_cards_seconds", lambda value: f"{value:.1f} s"),
        ("the slowest tag switch", "tag_switch_seconds", lambda value: f"{value * 1000:.0f} ms"),
        ("the slowest filter", "filter_seconds", lambda value: f"{value * 1000:.0f} ms"),
        ("peak memory", "peak_memory_bytes", lambda value: f"{value / GB:.2f} GB"),
    ]:
        values = [trial[figure] for trial in trials]
        yield f"Reopening it: {work}", f"{shown(statistics.median(values))}; at worst {shown(max(values))}"


def start_up(options: argparse.Namespace) -> Iterator[Row]:
    times = [(timed(*TAGFIX, "--help"), timed(sys.executable, "-c", "pass")) for _ in range(9)]
    own, bare = map(statistics.median, zip(*times, strict=True))
    yield "`tagfix --help`", f"{own:.2f} s; a bare Python {bare:.3f} s; {own / bare:.1f}×"


def million(options: argparse.Namespace) -> Iterator[Row]:
    folder = large_collections.make(options.data, options.work / "million", 1_000_000)
    seconds, peak = timed_with_memory(*fresh_run(folder, "features.npz"))
    count = len(list(project_folders(folder)[0].glob("iterations/*")))
    yield (
        "A whole run, a million images × 119 tags",
        f"{count} iterations; {seconds:.0f} s; {peak / GB:.1f} GB",
    )


ROWS = {
    row.__name__: row for row in (whole_run, one_tag, solver, encoder, growth, many_tags, start_up, million)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--work", type=Path, help="keep the large collections here, for the next run")
    options = parser.parse_args()
    # pip compiles the peers on installing them, but not a checkout, which Python may be told never to cache.
    for package in ("core/tagfix", "tagfix_app"):
        compileall.compile_dir(HERE.parent / package, quiet=1)
    print("| Work | Measured |\n|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        options.work = options.work or Path(scratch)
        for name in options.rows:
            for row in ROWS[name](options):
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
