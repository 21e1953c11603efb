"""Finishing an image in one look."""
