"""Feed damaged tag files to every parser, and report anything but a result or a clear error.

Each case mutates one file of a sample collection, reads it, and exports random edits in place and to
another format. What was exported in place must read back as decided.
"""

import argparse
import io
import json
import random
import re
import sys
import tarfile
import tempfile
import time
import traceback
import zipfile
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from tagfix.errors import ChoiceNeeded, TagfixError
from tagfix.formats import WRITABLE_FORMATS, Edit, plan_copy, plan_in_place, read_table
from tagfix.formats.common.disk import is_file
from tagfix.formats.tables.table import LAYOUTS
from tagfix.images import load_image

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from formats.files import carry_out, read, tag_sets
from formats.samples import SAMPLES, Sample
from formats.shard_samples import SHARD_SAMPLES, write_tar

PIECES = [
    *(bytes([byte]) for byte in b"\"',;|\t\r\n \\/[]{}<>&:.#=0\0\xff"),
    *(b"null", b"-1", b"1e999", b"9" * 5000, b"\xef\xbb\xbf", b"\\ud800", b"../", b"|||", b"&amp;", b"&#0;"),
    *(
        b"<![CDATA[x]]>",
        b"<!-- x -->",
        b"<a/>",
        b"image",
        b"tags",
        b"a.jpg",
        b"sep=;\n",
        "é猫\u2028".encode(),
    ),
]
VALUES = [None, True, 0, -1, 2.5, 10**30, "", " ", "dog", "\ud800", [], {}, [[]], [None], {"label": []}]
DATA_SETS = [
    Sample(
        "csv",
        {"train.csv": 'image,tags\na.jpg,"dog, sea"\nb.jpg,cat\n', "val.csv": "image,tags\nd.jpg,dog\n"},
    ),
    Sample("csv", {"all.csv": 'image,tags,split\na.jpg,"dog, sea",train\nb.jpg,cat,test\n'}),
    Sample(
        "huggingface",
        {f"{split}/metadata.jsonl": SAMPLES["jsonl"].files["metadata.jsonl"] for split in ("train", "test")},
        "train/",
    ),
    Sample(
        "voc",
        {"ImageSets/Main/dog_train.txt": "a  1\nb -1\n", "ImageSets/Main/val.txt": "c\n"},
        "JPEGImages/",
    ),
    Sample(
        "yolo",
        SAMPLES["yolo"].files
        | {
            "data.yaml": "path: .\ntrain: train.txt\nval: images/val\nnames: [dog, sea, cat]",
            "train.txt": "images/val/a.jpg\n",
        },
        "images/val/",
    ),
]
OTHERS = [
    Sample(
        "image-list", {"train_list.txt": "a.jpg 0 2\nb.jpg 1\nd.jpg 0\n", "labels.txt": "dog\nowl\nhound\n"}
    ),
    Sample(
        "image-list", {"val.txt": "a.jpg\t1,0,1\nb.jpg\t0,1,0\n", "labels.txt": "0 dog\n1 owl\n2 hound\n"}
    ),
    Sample(
        "takeout", {"a.jpg.json": '{"photoTakenTime": {}, "people": [{"name": "Ann"}], "trashed": false}'}
    ),
    Sample(
        "json",
        {
            "a.jpg.json": '{"category": "gelbooru", "tags": "dog sea"}',
            "b.jpg.json": '{"category": "twitter", "hashtags": ["cat"]}',
        },
    ),
    Sample("sidecar", {"a.txt": "sks ||| dog, sea ||| best\n", "b.txt": "sks ||| cat ||| best"}),
    Sample(
        "csv",
        {"TimelapseData.csv": "File,RelativePath,DeleteFlag,Species\na.jpg,x,false,dog\nb.jpg,x,true,cat\n"},
        "x/",
    ),
    Sample("csv", {"answers.csv": 'image,annotator,tags\na.jpg,ann,"dog, sea"\na.jpg,bob,dog\nb.jpg,bob,\n'}),
]
ALL = (*SAMPLES.values(), *DATA_SETS, *OTHERS)
SLOW_SECONDS = 2
TABLES = (*LAYOUTS, "xlsx", "label-studio-csv")


def mutated_bytes(rng: random.Random, data: bytes) -> bytes:
    for _ in range(rng.choice([1, 1, 1, 2, 3, 8])):
        spans = (
            [found.span() for found in re.finditer(rb"<[^>]*>|[^\n]*\n", data)] if rng.random() < 0.3 else []
        )
        start = rng.randrange(len(data) + 1)
        start, end = (
            rng.choice(spans) if spans else (start, start + rng.choice([0, 0, 1, 1, 3, 20, len(data)]))
        )
        new = rng.choice([b"", rng.choice(PIECES), rng.choice(PIECES), data[start:end] * 2, rng.randbytes(1)])
        data = data[:start] + new + data[end:]
    return data


def mutated_value(rng: random.Random, value: object) -> object:
    """Valid JSON of the wrong shape, which random bytes seldom make."""
    if not isinstance(value, dict | list) or not value or rng.random() < 0.15:
        return rng.choice(VALUES)
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.1:
        del value[key]
    else:
        value[key] = mutated_value(rng, value[key])
    return value


def mutated_file(rng: random.Random, name: str, data: bytes) -> bytes:
    if name.endswith(".json") and rng.random() < 0.6:
        return json.dumps(mutated_value(rng, json.loads(data))).encode()
    if name.endswith(".jsonl") and rng.random() < 0.5:
        records = [json.loads(line) for line in data.splitlines()]
        records[0] = mutated_value(rng, records[0])
        return "\n".join(map(json.dumps, records)).encode()
    if name.endswith(".xlsx") and rng.random() < 0.9:
        out = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(data)) as book, zipfile.ZipFile(out, "w") as copy:
            chosen = rng.choice([*book.namelist(), *["xl/worksheets/sheet1.xml"] * 20])
            for part in book.namelist():
                copy.writestr(
                    part, mutated_bytes(rng, book.read(part)) if part == chosen else book.read(part)
                )
        return out.getvalue()
    return mutated_bytes(rng, data)


def run_case(seed: int, folder: Path, samples: Sequence[Sample] = ALL) -> str:
    """How far the case got. Anything wrong is raised."""
    rng = random.Random(seed)
    sample = rng.choice(samples)
    root = sample.lay_out(folder / "in")
    file = root / rng.choice(list(sample.files))
    file.write_bytes(mutated_file(rng, file.name, file.read_bytes()))
    stage = "refused"
    try:
        if file.suffix in (".csv", ".tsv") and rng.random() < 0.1:
            read_table(file, ["image"])
        single = len(sample.files) == 1 and rng.random() < 0.7
        options = rng.choice([{}, {}, {"input_format": sample.format}, {"encoding": "latin-1"}])
        collection = read(file if single else root, **options)
        stage = "read"
        edits = {
            item.path: Edit(
                add=tuple(tag for tag in rng.sample(["dog", "owl", "é <1>"], 1) if tag not in item.tags),
                remove=item.tags[: rng.randrange(2)],
                rename=dict.fromkeys(item.tags[1:2], "hound"),
                order=rng.choice([(), ("owl", "hound")]),
                text=None if sample.format == "sidecar" else rng.choice([None, None, None, "", "A <dog>, é"]),
            )
            for item in collection.items
            if item.path not in collection.unread
        }
        if rng.random() < 0.3:
            part = rng.choice([None, {item.path for item in collection.items[::2]}])
            format = rng.choice([None, rng.choice(WRITABLE_FORMATS)])
            for write in plan_copy(collection, edits, folder / "out", format, part, rng.random() < 0.3).files:
                assert write.path.is_relative_to(folder / "out"), write.path
                write.render()
        plan = carry_out(plan_in_place(collection, edits))
        for image in plan.skipped:
            del edits[image]
        if any("will part tags from captions differently" in warning for warning in plan.warnings):
            return "exported, with a warning"
        stage = "exported"
        # The files of a data set may differ in their layout.
        options |= {} if sample in DATA_SETS else {"input_format": collection.source.format}
        found = tag_sets(read(collection.source.path, **options))
        for item in collection.items:
            if sample.format in TABLES and not is_file(collection.root / item.path):
                # A last row that has lost its tags, and names no image, is a footnote.
                found.setdefault(item.path, set())
            # Whether a tag is named with its path or its question depends on the other images.
            asks = sample.format.startswith("label-studio")
            leaves = [
                {tag.rpartition("|")[2].split(":", asks)[-1] for tag in tags}
                for tags in (found[item.path], edits.get(item.path, Edit()).applied_to(item.tags))
            ]
            assert leaves[0] == leaves[1], (item.path, leaves)
    except ChoiceNeeded as error:  # an edit may leave "hot dog" as the only cell with a space
        assert "\n" not in str(error), str(error)
        return f"{stage}, with a question"
    except TagfixError as error:
        assert "\n" not in str(error) and stage != "exported", str(error)
    return stage


def mutated_shard(rng: random.Random, path: Path) -> None:
    """Random bytes seldom pass a shard's own checks, so most cases change what it holds."""
    if path.suffix not in (".tar", ".parquet") or rng.random() < 0.4:
        data = bytearray(path.read_bytes())
        for _ in range(rng.choice([1, 2, 8])):
            data[rng.randrange(len(data))] = rng.randrange(256)
        path.write_bytes(data if rng.random() < 0.6 else mutated_bytes(rng, path.read_bytes()))
    elif path.suffix == ".tar":
        with tarfile.open(path) as archive:
            files = {each.name: archive.extractfile(each).read() for each in archive}
        name = rng.choice(list(files))
        renamed = mutated_bytes(rng, name.encode()).decode(errors="surrogateescape")
        if rng.random() < 0.3:
            write_tar(path, {renamed if own == name else own: content for own, content in files.items()})
        else:
            write_tar(path, files | {name: mutated_file(rng, name, files[name])})
    else:
        import pyarrow.parquet

        table = pyarrow.parquet.read_table(path)
        metadata, rows = table.schema.metadata, table.to_pylist()
        if metadata and rng.random() < 0.4:
            metadata = {key: mutated_file(rng, ".json", value) for key, value in metadata.items()}
        else:
            column, value = rng.choice(table.column_names), rng.choice(VALUES)
            rows = rng.choice(
                [[mutated_value(rng, rows[0]), *rows[1:]], [row | {column: value} for row in rows]]
            )
        with suppress(pyarrow.ArrowException, TypeError, ValueError, OverflowError, AttributeError):
            pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows, metadata=metadata), path)


def run_shard_case(seed: int, folder: Path) -> str:
    """As `run_case`. The images are opened too, and the export is to new shards."""
    rng = random.Random(seed)
    root = rng.choice(SHARD_SAMPLES)(folder / "in")
    mutated_shard(rng, rng.choice(sorted(path for path in root.rglob("*") if path.is_file())))
    stage = "refused"
    try:
        collection = read(root)
        stage, decided, edits = "read", {}, {}
        for item in collection.items:
            with suppress(TagfixError):
                load_image(collection.root / item.path)
            if item.path not in collection.unread:
                new = rng.choice([tag for tag in ("dog", "owl", "é <1>") if tag not in item.tags])
                edits[item.path] = Edit(add=(new,), remove=item.tags[:1], text=rng.choice([None, "A dog"]))
                decided[item.path] = set(edits[item.path].applied_to(item.tags))
        carry_out(plan_copy(collection, edits, folder / "out", None))
        stage = "exported"
        assert decided.items() <= tag_sets(read(folder / "out")).items(), decided
    except ChoiceNeeded as error:
        assert "\n" not in str(error), str(error)
        return f"{stage}, with a question"
    except TagfixError as error:
        assert "\n" not in str(error) and stage != "exported", str(error)
    return stage


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10, help="of processor time")
    parser.add_argument(
        "--seed", type=int, default=0, help="of the first case; with --minutes 0, the only one"
    )
    parser.add_argument("--shards", action="store_true", help="Parquet shards and tars instead")
    parser.add_argument("--formats", nargs="+", help="only these, instead of all")
    arguments = parser.parse_args()
    samples = [sample for sample in ALL if sample.format in (arguments.formats or [sample.format])]
    run = run_shard_case if arguments.shards else partial(run_case, samples=samples)
    outcomes: Counter[str] = Counter()
    faults: dict[str, int] = {}
    seed, began = arguments.seed, time.process_time()
    while not outcomes or time.process_time() - began < 60 * arguments.minutes:
        with tempfile.TemporaryDirectory() as folder:
            started = time.process_time()
            try:
                outcome = run(seed, Path(folder).resolve())
                assert time.process_time() - started < SLOW_SECONDS, "too slow"
            except Exception as error:
                outcome, frame = "FAULT", traceback.extract_tb(error.__traceback__)[-1]
                place = f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
                if faults.setdefault(place, seed) == seed or isinstance(error, AssertionError):
                    print(f"seed {seed}: {place}: {str(error)[:200]!a}", flush=True)
        outcomes[outcome] += 1
        seed += 1
    print(f"{outcomes.total():,} cases in {(time.process_time() - began) / 60:.1f} minutes of processor time")
    for outcome, count in outcomes.most_common():
        print(f"{count:>9,}  {outcome}")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
