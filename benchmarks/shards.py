"""Processor time and memory for shards of two sizes: reading the tags, hashing every image, and exporting."""

import argparse
import io
import json
import multiprocessing
import random
import resource
import tarfile
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import tagfix
from tagfix.store.fingerprints import content_digest

IMAGE_BYTES = 20_000
CLASSES = 100


def write_shard(path: Path, count: int) -> None:
    """One shard, and in Parquet one row group: the worst case for memory. The images are random bytes."""
    rng = random.Random(0)
    if path.suffix == ".tar":
        with tarfile.open(path, "w") as archive:
            for row in range(count):
                for field, content in (("jpg", rng.randbytes(IMAGE_BYTES)), ("cls", b"%d" % (row % CLASSES))):
                    info = tarfile.TarInfo(f"{row:07}.{field}")
                    info.size = len(content)
                    archive.addfile(info, io.BytesIO(content))
        return
    import pyarrow.parquet

    label = {"_type": "ClassLabel", "names": list(map(str, range(CLASSES)))}
    images = [{"bytes": rng.randbytes(IMAGE_BYTES), "path": f"{row}.jpg"} for row in range(count)]
    columns = {"image": images, "label": [row % CLASSES for row in range(count)]}
    noted = {"huggingface": json.dumps({"info": {"features": {"label": label}}})}
    pyarrow.parquet.write_table(pyarrow.table(columns, metadata=noted), path)


def measure(shard: Path) -> list[float]:
    """The seconds of each step, and the most megabytes that the process held."""
    import pyarrow.parquet  # noqa: F401 (imports are not timed)

    opener, marks = tagfix.open, [time.process_time()]
    with opener(shard, project=shard.with_suffix(".project")) as project:
        marks.append(time.process_time())
        assert all(content_digest(project.root / path) for path in project.images().paths())
        marks.append(time.process_time())
        project.vocabulary.rename("1", "100")
        project.export(shard.with_stem("copy"))
        marks.append(time.process_time())
    seconds = [after - before for before, after in pairwise(marks)]
    return [*seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=5_000, help="of the smaller shard")
    smaller = parser.parse_args().images
    print("| Shard | Images | Size | Opening | Hashing | Export | Memory |\n|---|---|---|---|---|---|---|")
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as fresh:
        for suffix in (".parquet", ".tar"):
            for count in (smaller, 10 * smaller):
                with tempfile.TemporaryDirectory() as folder:
                    fresh.apply(write_shard, (shard := Path(folder, f"shard{suffix}"), count))
                    *seconds, memory = fresh.apply(measure, (shard,))
                    cells = [suffix, f"{count:,}", f"{shard.stat().st_size >> 20:,} MB"]
                    print(
                        "|",
                        " | ".join([*cells, *(f"{each:.2f} s" for each in seconds), f"{memory:.0f} MB"]),
                        "|",
                    )


if __name__ == "__main__":
    main()
