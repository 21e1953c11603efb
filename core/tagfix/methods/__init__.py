"""The methods by name. Each is imported when it is chosen, since each takes a while to load."""

from importlib import import_module

from tagfix.errors import TagfixError
from tagfix.model.contract import Method

METHOD_CLASSES = {
    "mitl": ("tagfix.model.mitl", "Mitl"),
    "mitl-paper": ("tagfix.methods.paper", "PaperMitl"),
    "co-labeling": ("tagfix.methods.colabeling.method", "CoLabelingMethod"),
}
MOST_ITERATIONS = {"mitl": 5, "mitl-paper": 5, "co-labeling": 1}
"""Unless a number is asked for. One iteration of Co-Labeling holds all its rounds."""
KEEP_WEIGHTS = ("mitl-paper", "co-labeling")
"""These store weights, which fit only the features that they were learned on. MITL learns a tag again."""


def iteration_limit(name: str, asked: int | None) -> int:
    if asked is not None and asked < 1:
        raise TagfixError("the number of iterations must be 1 or more")
    return asked or MOST_ITERATIONS[name]


def method_class(name: str) -> type[Method]:
    module, attribute = METHOD_CLASSES[name]
    return getattr(import_module(module), attribute)
