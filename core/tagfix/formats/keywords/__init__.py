"""Photographers' keywords: their hierarchy, and the fields that hold them in XMP, IPTC and Exif."""
