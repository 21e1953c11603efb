"""Turns pixels, text, names and the user's own features into the arrays that a method learns from.

`build_views` makes all that the settings ask for, and `name_vectors` puts names beside its regions. Each
`Encoder` turns one image or text into one row, and `encode_all` caches the rows by their input's content.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
