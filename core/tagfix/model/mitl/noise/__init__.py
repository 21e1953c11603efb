"""The model of how the given tags depart from the truth, which turns scores into chances."""
