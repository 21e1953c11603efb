"""The list of projects, their disk space, and doubtful pictures."""
