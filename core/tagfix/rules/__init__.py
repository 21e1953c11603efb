"""Rules between tags: one implies or excludes another."""
