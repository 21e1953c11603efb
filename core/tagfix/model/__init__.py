"""The model: arrays in, arrays out. Rows are images and columns are tags.

- `evidence/` scores what the content says, each image by a fit that left it out.
- `sources/` are those who said that a tag is there or not: the file's tagger, annotators, reviewers, twins.
- `noise/` joins the two in one hierarchical model, which gives each pair its first chance.
- `posterior.py` adds the verdicts on similar images, and then the rules.

`mitl.py` runs one iteration of this. docs/method.md has the equations.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
