"""Moved."""

from tagfix.formats.common.suffixes import RAW_SUFFIXES, is_image

__all__ = ["RAW_SUFFIXES", "is_image"]
