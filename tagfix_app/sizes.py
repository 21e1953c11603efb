"""Sizes on the disk, for the command line and the window."""


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"
