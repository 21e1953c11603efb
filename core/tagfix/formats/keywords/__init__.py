"""Photographers' keywords in XMP sidecars and within images, and their hierarchy."""
