"""Copies of a picture, leaks between splits, and images to exclude. docs/duplicates.md gives the method.

`finding` sketches every image and has `grouping` compare the sketches. `groups` shows the outcome, and
`settling` records what the user decides about it.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
