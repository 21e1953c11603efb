"""How long reading and rewriting a large tag file keeps another thread, such as the window's, waiting.

The work runs in a thread. The main thread wakes every millisecond and notes the longest stretch of the
worker's processor time in which it could not run, which other load on the machine does not change much.
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

from tagfix.collection import ReadOptions
from tagfix.formats import Edit, find_source, plan_copy, read_collection
from tagfix.progress import Progress

TAGS = [f"tag {number}" for number in range(80)]


def coco(rng: random.Random, names: list[str]) -> object:
    annotations = [
        {
            "segmentation": [[round(rng.uniform(0, 640), 2) for _ in range(20)]],
            "bbox": [1.5, 2.5, 30.5, 40.5],
            "image_id": image,
            "category_id": rng.randrange(len(TAGS)),
        }
        for image in range(len(names))
        for _ in range(7)
    ]
    return {
        "images": [{"id": number, "file_name": name} for number, name in enumerate(names)],
        "annotations": annotations,
        "categories": [{"id": number, "name": tag} for number, tag in enumerate(TAGS)],
    }


def label_studio(rng: random.Random, names: list[str]) -> object:
    def result() -> object:
        return {
            "value": {"choices": rng.sample(TAGS, 3)},
            "from_name": "c",
            "to_name": "i",
            "type": "choices",
        }

    return [{"annotations": [{"result": [result()], "lead_time": 1.5}], "data": {"image": n}} for n in names]


def fiftyone(rng: random.Random, names: list[str]) -> object:
    return {"classes": TAGS, "labels": {name[:-4]: rng.sample(TAGS, 3) for name in names}}


FORMATS = {"coco": coco, "label-studio": label_studio, "fiftyone": fiftyone}


def watched(work: Callable[[], object]) -> str:
    worker = threading.Thread(target=work)
    began = last = time.process_time()
    longest = 0.0
    worker.start()
    while worker.is_alive():
        time.sleep(0.001)
        longest, last = max(longest, time.process_time() - last), time.process_time()
    return f"{time.process_time() - began:.1f} s, longest stall {1000 * longest:.0f} ms"


def measure(path: Path) -> None:
    source, read = find_source(path, ReadOptions()), []
    reading = watched(lambda: read.append(read_collection(source, Progress())))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    edits = {item.path: Edit(add=("new",)) for item in read[0].items[::10]}
    exporting = watched(lambda: plan_copy(read[0], edits, path.with_name("out"), None))
    print(f"{source.format}, {path.stat().st_size >> 20} MB: read {reading}, {peak} MB; export {exporting}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=100_000)
    parser.add_argument("--write", nargs=2, help=argparse.SUPPRESS)
    parser.add_argument("--measure", type=Path, help="a tag file of your own, instead of made-up ones")
    arguments = parser.parse_args()
    if arguments.measure:
        measure(arguments.measure)
    elif arguments.write:
        names = [f"{number:07}.jpg" for number in range(arguments.images)]
        name, file = arguments.write
        Path(file).write_text(json.dumps(FORMATS[name](random.Random(0), names)))
    else:
        # Each step has a process of its own, so that the memory is that of the reading alone.
        for name in FORMATS:
            with tempfile.TemporaryDirectory() as folder:
                this, file = [sys.executable, __file__], f"{folder}/labels.json"
                subprocess.run([*this, "--images", str(arguments.images), "--write", name, file], check=True)
                subprocess.run([*this, "--measure", file], check=True)


if __name__ == "__main__":
    main()
