"""MSS-2K: two linear classifiers, one per view, that soft labels train and neighbours tie together."""
