"""Files that hold many images with their tags: Parquet shards and WebDataset tars."""
