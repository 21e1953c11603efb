"""Measures the tags with blind, randomly drawn questions. docs/auditing.md gives the method."""
