"""Photographers' keywords: their `hierarchy`, and the metadata within an `image_file`."""
