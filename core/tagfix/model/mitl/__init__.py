"""The default method: MITL for whole collections. docs/method.md describes it."""

from tagfix.model.mitl.method import Mitl

__all__ = ["Mitl"]
