"""Moved."""

from tagfix.formats.common.garbage import without_garbage_collection

__all__ = ["without_garbage_collection"]
