"""The export's dialog."""
