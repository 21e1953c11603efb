"""The Status and Audit pages."""
