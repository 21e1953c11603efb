"""Keeps positions, stale keywords and removed text out of the files that are handed on."""
