"""Edits of JSON, XML, cells and packets that leave every other byte as it was."""
