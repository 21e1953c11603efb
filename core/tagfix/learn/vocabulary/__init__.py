"""Proposes synonyms and rules from the names of tags and from the images that hold them."""
