"""The calls that find images by words or examples, and teach a tag."""

from tagfix.api.base import ProjectBase


class Searching(ProjectBase):
    pass
