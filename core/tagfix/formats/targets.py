"""Moved."""

from tagfix.formats.writing.targets import find_target

__all__ = ["find_target"]
