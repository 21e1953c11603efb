"""Which encoders the settings choose. Each is imported only when it is chosen."""

from pathlib import Path

from tagfix.encoders.encoding import Encoder
from tagfix.settings import Settings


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
    from tagfix.encoders.pretrained import Dinov2, Siglip

    return Dinov2(settings.model_dir) if kind == "dinov2" else Siglip(settings.model_dir)
