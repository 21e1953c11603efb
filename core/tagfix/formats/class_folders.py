"""Class folders: an image's tag is the name of the folder that holds it."""

from tagfix.collection import Collection, Item, Source
from tagfix.formats.common.disk import Listing
from tagfix.formats.common.format import Format
from tagfix.formats.common.per_image import list_both
from tagfix.progress import Progress

_NOT_CLASSES = frozenset(
    {"train", "training", "val", "valid", "validation", "test", "testing", "images", "data"}
)


def _tags(image: str) -> tuple[str, ...]:
    names = [name for name in image.split("/")[:-1] if name.strip() and name.lower() not in _NOT_CLASSES]
    return tuple(names[-1:])


def recognises(images: Listing) -> bool:
    classes = [tags for image in images.images if (tags := _tags(image))]
    return len(set(classes)) > 1 and 2 * len(classes) > sum("/" not in image for image in images.images)


def read(source: Source, progress: Progress) -> Collection:
    images, _ = list_both(source, progress)
    return Collection(
        source, images.folder, [Item(image, _tags(image)) for image in images.images], images.problems()
    )


FORMAT = Format(name="folders", read=read)
