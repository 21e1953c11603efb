"""Moved."""

from tagfix.formats.common.format import Format

__all__ = ["Format"]
