"""Where in a picture a tag is seen."""

from typing import NamedTuple


class Place(NamedTuple):
    """A point and a box around it, as shares of the upright picture's width and height."""

    x: float
    y: float
    left: float
    top: float
    right: float
    bottom: float
