"""Moved."""

from tagfix.formats.common.edits import Edit, FileWrite, WritePlan

__all__ = ["Edit", "FileWrite", "WritePlan"]
