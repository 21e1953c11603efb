"""Suggestions, verdicts, and the history of what was decided."""
