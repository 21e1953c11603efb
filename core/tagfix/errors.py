"""The errors that users see. Each message is one line: the file, the cause and the remedy."""

import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from types import ModuleType


class TagfixError(Exception):
    """Something that the user can put right."""


class ChoiceNeeded(TagfixError):
    """The input has several readings: set the `ReadOptions` field `option` to one of `choices`."""

    def __init__(
        self,
        cause: str,
        option: str,
        choices: Sequence[str],
        samples: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        self.samples = {
            choice: "; ".join(repr(tags[:40]) for tags in own)
            for choice, own in (samples or {}).items()
            if own
        }
        """For some choices, the tags that they would give a few images."""
        listed = ", ".join(
            f"{choice!r} (gives {self.samples[choice]})" if choice in self.samples else repr(choice)
            for choice in choices
        )
        super().__init__(f"{cause}; choose with --{option.replace('_', '-')}: {listed}")
        self.cause = cause
        self.option = option
        self.choices = tuple(choices)


class FeaturesNeeded(TagfixError):
    """A search needs features that no image has yet. `encode=True` computes them in about `seconds`."""

    def __init__(self, encoder: str, images: int, seconds: float, takes: str) -> None:
        self.cost = f"this search needs {encoder} features: for {images:,} images, they take {takes}"
        self.seconds = seconds
        super().__init__(f"{self.cost}; add --encode to compute them")


class Cancelled(Exception):
    """The work stopped because `Progress.cancel` was called."""


def require_choice(name: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise TagfixError(f"there is no {name} {value!r}: choose one of {', '.join(choices)}")


def import_extra(module: str, extra: str, feature: str) -> ModuleType:
    """Import an optional dependency, or name the command that installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        remedy = f'run `python start.py install {extra}` (or `pip install ".[{extra}]"`) in tagfix\'s source'
        if getattr(sys, "frozen", False):
            remedy = "the desktop bundle lacks it, so install tagfix with Python"
        raise TagfixError(f"{feature} needs the '{extra}' extra: {remedy}") from error
