"""Which encoders the settings choose. Each is imported only when it is chosen."""

from itertools import chain
from pathlib import Path

from tagfix.encoders.encoding import Encoder
from tagfix.encoders.models import is_in_folder
from tagfix.settings import Settings

NAME_READERS = ("siglip2", "siglip")


def reads_pixels(settings: Settings) -> bool:
    """Whether any view needs the image files."""
    return bool(pixel_views(settings))


def device_name() -> str:
    """What the pretrained encoders run on: `CPU`, or `GPU` and its kind."""
    from tagfix.encoders import runtime

    return runtime.DEVICES[runtime.provider()]


def pixel_views(settings: Settings) -> dict[str, str]:
    """The kind of encoder for each view's name, without the views that the user's files replace."""
    kinds = dict.fromkeys(settings.image_views)
    named = {kind if place else "image": kind for place, kind in enumerate(kinds)}
    return {name: kind for name, kind in named.items() if name not in settings.views}


def pixel_encoder(kind: str, settings: Settings, cache: Path) -> Encoder:
    """The encoder of one of `Settings.IMAGE_VIEWS`."""
    if kind == "classic":
        from tagfix.encoders.classic import Classic

        return Classic()
    if kind == "sift":
        from tagfix.encoders.sift import Sift, stored_codebook

        return Sift(stored_codebook(cache))
    from tagfix.encoders.pretrained import Dinov2, Siglip, Siglip2

    return {"dinov2": Dinov2, "siglip": Siglip, "siglip2": Siglip2}[kind](settings.model_dir)


def name_reader(settings: Settings) -> str | None:
    """The best of the chosen encoders that put pictures and names in one space."""
    return next((kind for kind in NAME_READERS if kind in pixel_views(settings).values()), None)


def name_reader_at_hand(settings: Settings, cache: Path) -> str:
    """The chosen one, or else one that has features, or one that the model folder holds, or the best."""
    encoded = (kind for kind in NAME_READERS if len(pixel_encoder(kind, settings, cache).store(cache)))
    held = (kind for kind in NAME_READERS if settings.model_dir and is_in_folder(kind, settings.model_dir))
    return name_reader(settings) or next(chain(encoded, held, NAME_READERS))


def word_encoder(kind: str, settings: Settings) -> Encoder:
    """The text side of one of the `NAME_READERS`."""
    from tagfix.encoders.pretrained import Siglip2Text, SiglipText

    return {"siglip": SiglipText, "siglip2": Siglip2Text}[kind](settings.model_dir)
