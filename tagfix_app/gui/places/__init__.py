"""Marks where in a picture a tag is seen."""
