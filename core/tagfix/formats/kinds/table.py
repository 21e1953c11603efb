"""Moved."""

from tagfix.formats.tables.table import LAYOUTS

__all__ = ["LAYOUTS"]
