"""Small Parquet shards and WebDataset tars, laid out as on the Hugging Face Hub."""

import io
import json
import tarfile

from PIL import Image

CARD = """---
license: cc0-1.0
dataset_info:
  features:
  - name: image
    dtype: image
  - name: label
    dtype:
      class_label:
        names:
          '0': cat
          '1': dog
          '2': owl
  - name: caption
    dtype: string
  splits:
  - name: train
    num_bytes: 1
    num_examples: 4
  - name: test
    num_bytes: 1
    num_examples: 2
configs:
- config_name: default
  data_files:
  - split: train
    path: data/train-*
  - split: test
    path: data/test-*
---
# Pets
"""
PETS = {"_type": "ClassLabel", "names": ["cat", "dog", "owl"]}


def photo(number, format="PNG", **options):
    """Each number gives another picture."""
    import numpy as np

    pixels = np.random.default_rng(number).integers(0, 255, (6, 8, 3), np.uint8)
    Image.fromarray(pixels).resize((32, 24)).save(out := io.BytesIO(), format, **options)
    return out.getvalue()


def write_parquet(path, columns, features=None, first=0, **options):
    import pyarrow
    import pyarrow.parquet

    numbers = range(first, first + len(next(iter(columns.values()))))
    images = [{"bytes": photo(number), "path": f"{number}.png"} for number in numbers]
    table = pyarrow.table({"image": images} | columns)
    if features:
        noted = {"info": {"features": {"image": {"_type": "Image"}} | features}}
        table = table.replace_schema_metadata({"huggingface": json.dumps(noted)})
    path.parent.mkdir(parents=True, exist_ok=True)
    pyarrow.parquet.write_table(table, path, **{"row_group_size": 2} | options)
    return path


def write_tar(path, files):
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w") as archive:
        for name, content in files.items():
            content = content if isinstance(content, bytes) else content.encode()
            info = tarfile.TarInfo(name)
            info.size, info.mtime, info.uname = len(content), 1_700_000_000, "someone"
            archive.addfile(info, io.BytesIO(content))
    return path


def samples(*fields, first=0):
    """The files of a tar: an image for each of these sets of fields."""
    return {
        f"{number:03}.{field}": content
        for number, own in enumerate(fields, first)
        for field, content in ({"png": photo(number)} | own).items()
    }


def pets(folder):
    for name, labels, first in (
        ("train-00000-of-00002", [0, 1, 1], 0),
        ("train-00001-of-00002", [2], 3),
        ("test-00000-of-00001", [0, -1], 4),
    ):
        columns = {"label": labels, "caption": [f"Photo {first + row}." for row in range(len(labels))]}
        write_parquet(folder / f"data/{name}.parquet", columns, {"label": PETS}, first)
    (folder / "README.md").write_text(CARD)
    return folder


def tagged_parquet(folder):
    columns = {"tags": [["dog", "sea"], [], ["cat"]], "width": [32, 32, 32]}
    return write_parquet(folder / "all.parquet", columns, compression="zstd").parent


def classes_tar(folder):
    fields = ({"cls": str(n), "json": json.dumps({"label": n, "width": 32}, indent=1)} for n in (0, 1, 1))
    (write_tar(folder / "train/0.tar", samples(*fields)).parents[1] / "classnames.txt").write_text(
        "cat\ndog\n"
    )
    return folder


def tagged_tar(folder):
    fields = [
        {"json": json.dumps({"tags": tags}), "txt": "A photo.\n"} for tags in (["dog", "sea"], [], ["cat"])
    ]
    return write_tar(folder / "000.tar", samples(*fields)).parent


SHARD_SAMPLES = (pets, tagged_parquet, classes_tar, tagged_tar)
