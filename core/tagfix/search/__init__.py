"""Finds images by a query, by words or by examples."""
