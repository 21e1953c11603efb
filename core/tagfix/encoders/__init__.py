"""Turns pixels, text, names and the user's own features into the arrays that a method learns from.

`build_views` makes all that the settings ask for, and `name_vectors` puts names beside its regions. Each
`Encoder` turns one image or text into one row, and `encode_all` caches the rows by their input's content.
"""

from tagfix.encoders.build import (
    BuiltViews,
    ViewInput,
    build_views,
    estimate_seconds,
    name_evidence,
    name_vectors,
)
from tagfix.encoders.choice import device_name, reads_pixels
from tagfix.encoders.names import everyday_names, plain_words

__all__ = [
    "BuiltViews",
    "ViewInput",
    "build_views",
    "device_name",
    "estimate_seconds",
    "everyday_names",
    "name_evidence",
    "name_vectors",
    "plain_words",
    "reads_pixels",
]
