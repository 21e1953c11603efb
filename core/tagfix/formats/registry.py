"""Every format, by its name."""

from tagfix.errors import TagfixError
from tagfix.formats import class_folders, coco, cvat, fiftyone, voc, yolo
from tagfix.formats.captions import sidecar
from tagfix.formats.common.format import Format
from tagfix.formats.huggingface import image_folder
from tagfix.formats.json_sidecars import exiftool_list, json_files, takeout
from tagfix.formats.keywords import embedded, xmp
from tagfix.formats.label_studio import csv_export, json_export
from tagfix.formats.shards import reading as shards
from tagfix.formats.tables import camtrap, celeba, image_list, open_images, table

_ALL = [
    sidecar.FORMAT,
    *table.FORMATS,
    *json_files.FORMATS,
    takeout.FORMAT,
    *(module.FORMAT for module in (image_folder, xmp, embedded, json_export, cvat, fiftyone)),
    *(module.FORMAT for module in (csv_export, celeba, open_images, coco, voc, yolo, class_folders)),
    *(module.FORMAT for module in (exiftool_list, camtrap, image_list)),
    *shards.FORMATS,
]
BY_NAME = {format.name: format for format in _ALL}
FORMATS = tuple(BY_NAME)
SHARD_FORMATS = tuple(format.name for format in shards.FORMATS)
WRITABLE_FORMATS = tuple(format.name for format in _ALL if format.create)


def format_named(name: str) -> Format:
    if name not in BY_NAME:
        raise TagfixError(f"{name!r} is not a format; choose one of: {', '.join(FORMATS)}")
    return BY_NAME[name]
