"""Turns pixels, text and the user's own features into the views that a method learns from."""

from tagfix.encoders.build import (
    BuiltViews,
    ViewInput,
    build_views,
    embed_words,
    estimate_seconds,
    name_evidence,
)
from tagfix.encoders.choice import device_name, reads_pixels

__all__ = [
    "BuiltViews",
    "ViewInput",
    "build_views",
    "device_name",
    "embed_words",
    "estimate_seconds",
    "name_evidence",
    "reads_pixels",
]
