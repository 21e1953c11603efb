"""One small collection, as each program saves it."""

import csv
import io
import json
import struct
from typing import NamedTuple
from xml.sax.saxutils import escape

import openpyxl
import pyarrow.parquet

from formats.files import lay_out, picture

TAGS = {"a.jpg": ["dog", "beach"], "b.jpg": ["cat"], "c.jpg": [], "d.jpg": ["dog"]}
PAIRS = [(image, tag) for image, tags in TAGS.items() for tag in tags or [""]]
CLASSES = ["dog", "beach", "cat"]


def xmp(extra="", attributes="", container="Bag", **fields):
    """`dc_subject=[...]` makes the field `dc:subject`."""
    lists = "".join(
        f"\n   <{name}>\n    <rdf:{container}>"
        + "".join(f"\n     <rdf:li>{escape(entry)}</rdf:li>" for entry in entries)
        + f"\n    </rdf:{container}>\n   </{name}>"
        for key, entries in fields.items()
        for name in [key.replace("_", ":")]
    )
    return f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/"
    xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:lr="http://ns.adobe.com/lightroom/1.0/"
    xmlns:digiKam="http://www.digikam.org/ns/1.0/" xmlns:MicrosoftPhoto="http://ns.microsoft.com/photo/1.0/"
    xmlns:acdsee="http://ns.acdsee.com/iptc/1.0/" xmp:Rating="4"{attributes}>{lists}{extra}
  </rdf:Description>
 </rdf:RDF>
</x:xmpmeta>
"""


def jpeg(packet=None, keywords=(), utf8=False):
    """A JPEG with an XMP packet and with IPTC keywords, which are given as bytes."""
    segments = []
    if packet:
        segments.append((0xE1, b"http://ns.adobe.com/xap/1.0/\0" + packet.encode()))
    if keywords:
        datasets = [(1, 90, b"\x1b%G")] * utf8 + [(2, 25, keyword) for keyword in keywords]
        block = b"".join(struct.pack(">BBBH", 0x1C, *key, len(value)) + value for *key, value in datasets)
        resource = b"8BIM\x04\x04\0\0" + struct.pack(">I", len(block)) + block + b"\0" * (len(block) % 2)
        segments.append((0xED, b"Photoshop 3.0\0" + resource))
    inserted = b"".join(struct.pack(">BBH", 0xFF, kind, len(body) + 2) + body for kind, body in segments)
    return picture()[:20] + inserted + picture()[20:]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def parquet(records):
    out = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), out)
    return out.getvalue()


def choices(*tags, control="choice"):
    return {
        "value": {"choices": list(tags)},
        "id": "r1",
        "from_name": control,
        "to_name": "img",
        "type": "choices",
    }


def _table(header, row):
    return "".join(line + "\n" for line in [header, *(row(image, tags) for image, tags in TAGS.items())])


def _marks(tags):
    return [int(name in tags) for name in CLASSES]


def _fiftyone(label):
    labels = {image[:-4]: label(tags) for image, tags in TAGS.items()}
    return {"labels.json": json.dumps({"classes": CLASSES, "labels": labels}, indent=4)}


def _cvat():
    labels = "".join(
        f"\n        <label>\n          <name>{name}</name>\n        </label>" for name in CLASSES
    )
    images = "".join(
        f'\n  <image id="{number}" name="{image}" width="16" height="12">'
        + "".join(f'\n    <tag label="{tag}" source="manual">\n    </tag>' for tag in tags)
        + "\n  </image>"
        for number, (image, tags) in enumerate(TAGS.items())
    )
    meta = f"\n  <meta>\n    <task>\n      <labels>{labels}\n      </labels>\n    </task>\n  </meta>"
    head = '<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n  <version>1.1</version>'
    return f"{head}{meta}{images}\n</annotations>"


def _label_studio():
    cancelled = {"was_cancelled": True, "result": [choices("skipped")]}
    tasks = [
        {
            "id": number,
            "annotations": [cancelled, {"was_cancelled": False, "result": [choices(*tags)]}] if tags else [],
            "predictions": [{"result": [choices("guessed")]}],
            "data": {"image": f"/data/upload/3/0a1b2c3{number}-{image}"},
        }
        for number, (image, tags) in enumerate(TAGS.items())
    ]
    return json.dumps(tasks, indent=2)


def _label_studio_csv():
    out = io.StringIO()
    csv.writer(out).writerow(["annotation_id", "annotator", "choice", "id", "image", "lead_time"])
    for number, (image, tags) in enumerate(TAGS.items()):
        cell = json.dumps({"choices": tags}) if tags[1:] else "".join(tags)
        csv.writer(out).writerow([number, 1, cell, number, f"/data/upload/3/0a1b2c3{number}-{image}", 2.5])
    return out.getvalue()


def _celeba():
    rows = (
        image + "".join("  1" if name in tags else " -1" for name in CLASSES) for image, tags in TAGS.items()
    )
    return "\n".join([str(len(TAGS)), " ".join(CLASSES) + " ", *rows, ""])


def _coco():
    ids = {"dog": 0, "beach": 2**70, "cat": 7}
    return json.dumps(
        {
            "images": [{"id": ord(image[0]), "file_name": image} for image in TAGS],
            "annotations": [
                {"image_id": ord(image[0]), "category_id": ids[tag], "bbox": [0, 0, 4, 4]}
                for image, tag in PAIRS * 2
                if tag
            ],
            "categories": [{"id": number, "name": name} for name, number in ids.items()],
        }
    )


def _labelme(image, tags):
    return json.dumps({"flags": {name: name in tags for name in CLASSES}, "shapes": [], "imagePath": image})


def _exiftool(image, tags):
    fields = dict.fromkeys(["XMP:Subject", "IPTC:Keywords"] * bool(tags), tags if tags[1:] else "".join(tags))
    return {"SourceFile": image} | fields


def _voc(tags):
    objects = "".join(f"<object><name>{tag}</name><part><name>paw</name></part></object>" for tag in tags)
    return f"<annotation><filename>other.jpg</filename>{objects}</annotation>"


def _digikam(tags):
    paths = [f"Animals|{tag}" if tag != "beach" else tag for tag in tags]
    slashed = [path.replace("|", "/") for path in paths]
    return xmp(
        container="Seq",
        dc_subject=tags,
        lr_hierarchicalSubject=paths,
        digiKam_TagsList=slashed,
        MicrosoftPhoto_LastKeywordXMP=slashed,
    )


class Sample(NamedTuple):
    format: str
    files: dict
    image_folder: str = ""

    def lay_out(self, folder):
        return lay_out(folder, self.files, [self.image_folder + image for image in TAGS])


_LINES = [json.dumps({"file_name": image, "tags": tags, "stars": 1.50}) for image, tags in TAGS.items()]
SAMPLES = {
    "kohya": Sample("sidecar", {f"{i[:-4]}.txt": ", ".join(tags) for i, tags in TAGS.items() if tags}),
    "caption": Sample(
        "sidecar",
        {f"{i[:-4]}.caption": "\ufeff" + ",".join(t) + "\r\nIt is a fine day.\r\n" for i, t in TAGS.items()},
    ),
    "hydrus": Sample(
        "sidecar", {f"{i}.txt": "".join(f"{tag}\n" for tag in tags) for i, tags in TAGS.items()}
    ),
    "gallery-dl": Sample(
        "json", {f"{i}.json": json.dumps({"id": 1, "tags": t}, indent=4) for i, t in TAGS.items() if t}
    ),
    "labelme": Sample("json", {f"{i[:-4]}.json": _labelme(i, tags) for i, tags in TAGS.items() if tags}),
    "osxphotos": Sample("json", {f"{i}.json": json.dumps([_exiftool(i, t)]) for i, t in TAGS.items() if t}),
    "exiftool": Sample("exiftool", {"all.json": json.dumps([_exiftool(*pair) for pair in TAGS.items()])}),
    "commas": Sample("csv", {"tags.csv": _table("image,tags,by", lambda i, t: f'{i},"{", ".join(t)}",Ann')}),
    "semicolons": Sample("csv", {"tags.csv": _table("File;Keywords", lambda i, t: f'{i};"{";".join(t)}"')}),
    "bars": Sample("csv", {"tags.tsv": _table("path\tlabels", lambda i, t: f"{i}\t{'|'.join(t)}")}),
    "python": Sample("csv", {"tags.csv": _table(",image,tags", lambda i, t: f'7,{i},"{t}"')}),
    "json": Sample("csv", {"tags.tsv": _table("image\ttags", lambda i, t: f"{i}\t{json.dumps(t)}")}),
    "long": Sample("csv-long", {"tags.csv": "image,tag\r\n" + "\r\n".join(map(",".join, PAIRS))}),
    "roboflow": Sample(
        "csv-wide",
        {
            "_classes.csv": _table(
                "filename, dog, beach, cat", lambda i, t: ", ".join(map(str, [i, *_marks(t)]))
            )
        },
    ),
    "xlsx": Sample(
        "xlsx",
        {"tags.xlsx": workbook(Tags=[["Image", "Tags"], *([i, "; ".join(t)] for i, t in TAGS.items())])},
    ),
    "xlsx-long": Sample("xlsx", {"tags.xlsx": workbook(Tags=[["Shoot"], [], ["image", "tag"], *PAIRS])}),
    "xlsx-wide": Sample(
        "xlsx",
        {"tags.xlsx": workbook(Tags=[["image", *CLASSES], *([i, *_marks(t)] for i, t in TAGS.items())])},
    ),
    "jsonl": Sample("huggingface", {"metadata.jsonl": "\n".join(_LINES) + "\n"}),
    "parquet": Sample("huggingface", {"metadata.parquet": parquet(list(map(json.loads, _LINES)))}),
    "metadata-csv": Sample(
        "huggingface",
        {"metadata.csv": _table("file_name,labels,caption", lambda i, t: f'{i},"{",".join(t)}",Hi')},
    ),
    "lightroom": Sample("xmp", {f"{i[:-4]}.xmp": xmp(dc_subject=tags) for i, tags in TAGS.items() if tags}),
    "digikam": Sample("xmp", {f"{image}.xmp": _digikam(tags) for image, tags in TAGS.items()}),
    "embedded": Sample(
        "embedded", {i: jpeg(_digikam(t), [tag.encode() for tag in t]) for i, t in TAGS.items() if t}
    ),
    "iptc": Sample("embedded", {i: jpeg(None, [tag.encode() for tag in t]) for i, t in TAGS.items()}),
    "label-studio": Sample("label-studio", {"project-3.json": _label_studio()}),
    "label-studio-csv": Sample("label-studio-csv", {"project-3.csv": _label_studio_csv()}),
    "celeba": Sample("celeba", {"list_attr_celeba.txt": _celeba()}),
    "cvat": Sample("cvat", {"annotations.xml": _cvat()}, "images/"),
    "fiftyone-names": Sample("fiftyone", _fiftyone(lambda t: t if t[1:] else t[0] if t else None), "data/"),
    "fiftyone-indices": Sample("fiftyone", _fiftyone(lambda t: [CLASSES.index(tag) for tag in t]), "data/"),
    "fiftyone-objects": Sample(
        "fiftyone", _fiftyone(lambda t: [{"label": tag, "confidence": 0.5} for tag in t] or None), "data/"
    ),
    "open-images": Sample(
        "open-images",
        {
            "labels.csv": "ImageID,Source,LabelName,Confidence\n"
            + "".join(f"{i[:-4]},verification,/m/{tag or 'cat'}0,{int(bool(tag))}\n" for i, tag in PAIRS),
            "class-descriptions.csv": "".join(f"/m/{name}0,{name}\n" for name in CLASSES),
        },
    ),
    "camtrap-dp": Sample(
        "camtrap-dp",
        {
            "media.csv": _table(
                "mediaID,deploymentID,timestamp,filePath", lambda i, _: f"m{i},{i},2024-05-01T06:00:00Z,{i}"
            ),
            "observations.csv": "observationID,deploymentID,mediaID,eventStart,eventEnd,"
            + "observationType,scientificName\n"
            + "e,a.jpg,,2024-05-01T06:00:00Z,2024-05-01T06:00:09Z,animal,owl\n"
            + "".join(f"o,{i},m{i},,,{'animal' if tag else 'blank'},{tag}\n" for i, tag in PAIRS),
        },
    ),
    "coco": Sample("coco", {"annotations/instances_val2017.json": _coco()}, "val2017/"),
    "voc": Sample(
        "voc", {f"Annotations/{i[:-4]}.xml": _voc(tags) for i, tags in TAGS.items()}, "JPEGImages/"
    ),
    "yolo": Sample(
        "yolo",
        {"data.yaml": "names:\n  0: dog\n  1: beach\n  2: cat\n"}
        | {
            f"labels/val/{image[:-4]}.txt": "".join(
                f"{CLASSES.index(tag)} 0.5 0.5 0.25 1e-2\n" for tag in tags
            )
            for image, tags in TAGS.items()
        },
        "images/val/",
    ),
}
