"""Turns decisions into files without damaging any.

`changes` finds what differs from the files, `formats` plans the bytes, and `journal` writes all or none.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
