"""Whoever said that a tag is there or not: the file's tagger, annotators, reviewers, and a twin's tagger.

Any of them can err. What each said enters the model as a log-likelihood ratio: how much likelier those
words are if the tag is there than if it is not.
"""
