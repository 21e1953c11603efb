"""MITL as Qi, Yang, Zhang and Zhang published it (Multi-View Learning from Imperfect Tagging, 2012)."""

from tagfix.methods.paper.method import PaperMitl

__all__ = ["PaperMitl"]
