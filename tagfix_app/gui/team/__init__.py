"""A team's review: the shares, the disputes, and how reliable each person is."""
