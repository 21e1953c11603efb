"""Finds the copies of an image, and the images that may not belong. docs/duplicates.md gives the method."""
