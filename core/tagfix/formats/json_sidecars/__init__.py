"""A JSON file for each image."""
