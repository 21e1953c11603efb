"""What encoding will take, in time and in downloads."""

from tagfix.cores import available_cores
from tagfix.encoders.choice import pixel_views
from tagfix.encoders.encoding import DECODING_SECONDS, Encoder
from tagfix.encoders.models import IMAGE_MODELS, missing_bytes
from tagfix.settings import Settings

GPU_SPEED_UP = 20


def encoding_seconds(encoder: Encoder, count: int, decodes: bool = True) -> float:
    """Roughly how long so many inputs take on all the cores."""
    each = encoder.seconds / (GPU_SPEED_UP if encoder.variant == "float16" else 1)
    return count * (each + DECODING_SECONDS * decodes) / available_cores()


def download_in_words(settings: Settings) -> str:
    """Such as "a download of 1.5 GB", for the image encoders' models. Empty if they are all there."""
    needed = (IMAGE_MODELS[kind] for kind in pixel_views(settings).values() if kind in IMAGE_MODELS)
    if settings.model_dir or not (size := sum(missing_bytes(model, None) for model in needed)):
        return ""
    return f"a download of {size / 1e9:.1f} GB" if size > 1e9 else f"a download of {size / 1e6:.0f} MB"


def cost_in_words(seconds: float, settings: Settings) -> str:
    """Such as "about 12 min and a download of 1.5 GB"."""
    time = "under a minute" if seconds < 60 else f"about {round(seconds / 60):,} min"
    return " and ".join(filter(None, [time, download_in_words(settings)]))
