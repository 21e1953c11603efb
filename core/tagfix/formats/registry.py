"""Every format, by its name."""

from tagfix.errors import TagfixError
from tagfix.formats.base import Format
from tagfix.formats.kinds import (
    celeba,
    coco,
    cvat,
    embedded,
    fiftyone,
    folders,
    huggingface,
    label_studio,
    label_studio_csv,
    open_images,
    sidecar,
    sidecar_json,
    sidecar_takeout,
    table,
    voc,
    xmp,
    yolo,
)

_ALL = [
    sidecar.FORMAT,
    *table.FORMATS,
    *sidecar_json.FORMATS,
    sidecar_takeout.FORMAT,
    *(module.FORMAT for module in (huggingface, xmp, embedded, label_studio, cvat, fiftyone)),
    *(module.FORMAT for module in (label_studio_csv, celeba, open_images, coco, voc, yolo, folders)),
]
BY_NAME = {format.name: format for format in _ALL}
FORMATS = tuple(BY_NAME)
WRITABLE_FORMATS = tuple(format.name for format in _ALL if format.create)


def format_named(name: str) -> Format:
    if name not in BY_NAME:
        raise TagfixError(f"{name!r} is not a format; choose one of: {', '.join(FORMATS)}")
    return BY_NAME[name]
