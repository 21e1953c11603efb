"""Hugging Face data sets, read and written as `datasets` loads them."""
