"""Text, JSON, XML and lists of tags with positions, so that an edit leaves every other byte as it was."""
