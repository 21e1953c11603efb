"""Arrays in, arrays out: the default method, and what all the methods share."""
