"""The query, the filters and the search above the lists."""
