"""How the processor time for reading and exporting grows with ten times the images, for several formats.

The images are empty files, since only their names are read.
"""

import argparse
import json
import random
import tempfile
import time
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from pathlib import Path

from tagfix.collection import ReadOptions
from tagfix.formats import Edit, find_source, plan_copy, read_collection
from tagfix.progress import Progress

CLASSES = [f"class{number}" for number in range(30)]
MOST = 12
REPEATS = 3

Tags = Mapping[str, list[str]]


def timelapse(tags: Tags) -> dict[str, str]:
    rows = (f"{','.join(image.split('/')[::-1])},false,{own[0]},1\n" for image, own in tags.items())
    return {"TimelapseData.csv": "File,RelativePath,DeleteFlag,Species,Count\n" + "".join(rows)}


def annotators(tags: Tags) -> dict[str, str]:
    rows = (f"{image},worker{n},{own[n % 2]}\n" for image, own in tags.items() for n in range(3))
    return {"answers.csv": "image,annotator,label\n" + "".join(rows)}


def camtrap(tags: Tags) -> dict[str, str]:
    """Every other image has only an event."""
    media = ["mediaID,deploymentID,timestamp,filePath"]
    seen = ["observationID,deploymentID,mediaID,eventStart,eventEnd,observationType,scientificName"]
    for n, (image, own) in enumerate(tags.items()):
        when = (datetime(2024, 5, 1) + timedelta(minutes=n)).isoformat()
        media.append(f"m{n},d1,{when},{image}")
        seen.append(f"o{n},d1,{f'm{n}' * (n % 2)},{when},{when},animal,{own[0]}")
    return {"media.csv": "\n".join(media), "observations.csv": "\n".join(seen)}


def image_list(tags: Tags) -> dict[str, str]:
    lines = (" ".join([image, *(str(CLASSES.index(tag)) for tag in own)]) for image, own in tags.items())
    return {"train_list.txt": "\n".join(lines), "labels.txt": "\n".join(CLASSES)}


def exiftool(tags: Tags) -> dict[str, str]:
    return {"all.json": json.dumps([{"SourceFile": image, "Subject": own} for image, own in tags.items()])}


def labelme(tags: Tags) -> dict[str, str]:
    return {
        image[:-4] + ".json": json.dumps(
            {"flags": {name: name in own for name in CLASSES}, "shapes": [], "imagePath": image}
        )
        for image, own in tags.items()
    }


def seconds(make: Callable[[Tags], dict[str, str]], images: int) -> float:
    """To read the collection, and to prepare a copy in which a tenth of the images has another tag."""
    rng = random.Random(0)
    tags = {f"site{n % 20}/{n // 20}.jpg": rng.sample(CLASSES, rng.choice([2, 3])) for n in range(images)}
    with tempfile.TemporaryDirectory() as scratch:
        folder, times = Path(scratch, "in"), []
        for name, content in (dict.fromkeys(tags, "") | make(tags)).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(content)
        # Beside a list, the folders could be classes too, so tagfix would ask.
        options = ReadOptions(input_format="image-list" if make is image_list else None)
        for _ in range(REPEATS):
            began = time.process_time()
            collection = read_collection(find_source(folder, options), Progress())
            assert len(collection.items) == images
            edits = {item.path: Edit((CLASSES[0],), item.tags[:1]) for item in collection.items[::10]}
            format = "csv" if make is camtrap else None
            for file in plan_copy(collection, edits, Path(scratch, "out"), format).files:
                file.render()
            times.append(time.process_time() - began)
    return min(times)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=2000, help="of the smaller collection")
    few, ratios = parser.parse_args().images, []
    for make in (timelapse, annotators, camtrap, image_list, exiftool, labelme):
        small, large = seconds(make, few), seconds(make, 10 * few)
        ratios.append(large / small)
        print(f"{make.__name__:12}{small:6.2f} s {large:6.2f} s {ratios[-1]:5.1f} times", flush=True)
    return max(ratios) > MOST


if __name__ == "__main__":
    raise SystemExit(main())
