"""The calls about copies of an image, and images to exclude."""

from tagfix.api.base import ProjectBase


class Duplicates(ProjectBase):
    pass
