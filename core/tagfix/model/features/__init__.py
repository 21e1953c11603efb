"""What the methods derive from the features alone."""
