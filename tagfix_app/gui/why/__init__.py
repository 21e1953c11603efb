"""The panel that explains a suggestion."""
