"""Finds the missing and wrong tags of an image collection. Only the names in `__all__` are public."""

from importlib import import_module
from typing import TYPE_CHECKING

from tagfix.collection import Collection, Problem, ReadOptions
from tagfix.errors import Cancelled, ChoiceNeeded, FeaturesNeeded, TagfixError
from tagfix.progress import Progress
from tagfix.settings import Settings

if TYPE_CHECKING:
    from tagfix.api.project import Project, open
    from tagfix.api.searching import Matches
    from tagfix.arrays import Findings, find_errors
    from tagfix.audit.estimate import Interval
    from tagfix.audit.result import Audit, Question
    from tagfix.audit.spot_check import SpotCheck
    from tagfix.audit.status import Status
    from tagfix.demo.cleaning import Demo, run_demo
    from tagfix.duplicates.candidates import ExclusionCandidate
    from tagfix.duplicates.groups import DuplicateGroup, Leaks
    from tagfix.editing.browsing import Image, Images, Tag
    from tagfix.editing.image_editor import Editor
    from tagfix.encoders import device_name
    from tagfix.explain.inspector import Inspector
    from tagfix.explain.results import Agreement, Effect, Explanation, Flip, IterationFigures
    from tagfix.export.changes import Change
    from tagfix.export.exporter import ExportPlan, Restored
    from tagfix.formats import FORMATS, WRITABLE_FORMATS
    from tagfix.images import load_image
    from tagfix.inspection import inspect
    from tagfix.learning.prediction import PredictedTag
    from tagfix.methods.colabeling.estimator import CoLabeling
    from tagfix.methods.mss2k.estimator import MSS2K
    from tagfix.model.assumptions import Assumption
    from tagfix.review.doubtful_pictures import DoubtfulPicture
    from tagfix.review.history import History, Step
    from tagfix.review.suggestions import Suggestion, Suggestions
    from tagfix.review.verdicts import Review, Verdict
    from tagfix.rules.rulebook import BrokenRule, Rule, Rules
    from tagfix.store.home.all_projects import StoredProject, delete_project, projects
    from tagfix.store.iterations import Iteration
    from tagfix.store.space import Space
    from tagfix.vocabulary.dividing import Split
    from tagfix.vocabulary.synonyms import Synonym
    from tagfix.vocabulary.tag_editor import Vocabulary

__version__ = "1.1.0"
__all__ = [
    "FORMATS",
    "MSS2K",
    "WRITABLE_FORMATS",
    "Agreement",
    "Assumption",
    "Audit",
    "BrokenRule",
    "Cancelled",
    "Change",
    "ChoiceNeeded",
    "CoLabeling",
    "Collection",
    "Demo",
    "DoubtfulPicture",
    "DuplicateGroup",
    "Editor",
    "Effect",
    "ExclusionCandidate",
    "Explanation",
    "ExportPlan",
    "FeaturesNeeded",
    "Findings",
    "Flip",
    "History",
    "Image",
    "Images",
    "Inspector",
    "Interval",
    "Iteration",
    "IterationFigures",
    "Leaks",
    "Matches",
    "PredictedTag",
    "Problem",
    "Progress",
    "Project",
    "Question",
    "ReadOptions",
    "Restored",
    "Review",
    "Rule",
    "Rules",
    "Settings",
    "Space",
    "Split",
    "SpotCheck",
    "Status",
    "Step",
    "StoredProject",
    "Suggestion",
    "Suggestions",
    "Synonym",
    "Tag",
    "TagfixError",
    "Verdict",
    "Vocabulary",
    "delete_project",
    "device_name",
    "find_errors",
    "inspect",
    "load_image",
    "open",
    "projects",
    "run_demo",
]

# These load on first use, so that `tagfix --help` does not wait for numpy.
_LAZY = {
    "api.project": ("Project", "open"),
    "api.searching": ("Matches",),
    "arrays": ("Findings", "find_errors"),
    "demo.cleaning": ("Demo", "run_demo"),
    "duplicates.candidates": ("ExclusionCandidate",),
    "duplicates.groups": ("DuplicateGroup", "Leaks"),
    "learning.prediction": ("PredictedTag",),
    "vocabulary.dividing": ("Split",),
    "vocabulary.synonyms": ("Synonym",),
    "export.changes": ("Change",),
    "export.exporter": ("ExportPlan", "Restored"),
    "formats": ("FORMATS", "WRITABLE_FORMATS"),
    "images": ("load_image",),
    "audit.estimate": ("Interval",),
    "audit.result": ("Audit", "Question"),
    "explain.inspector": ("Inspector",),
    "explain.results": ("Agreement", "Effect", "Explanation", "Flip", "IterationFigures"),
    "audit.spot_check": ("SpotCheck",),
    "audit.status": ("Status",),
    "inspection": ("inspect",),
    "model.assumptions": ("Assumption",),
    "methods.colabeling.estimator": ("CoLabeling",),
    "methods.mss2k.estimator": ("MSS2K",),
    "store.home.all_projects": ("StoredProject", "delete_project", "projects"),
    "store.iterations": ("Iteration",),
    "store.space": ("Space",),
    "editing.browsing": ("Image", "Images", "Tag"),
    "review.doubtful_pictures": ("DoubtfulPicture",),
    "editing.image_editor": ("Editor",),
    "review.history": ("History", "Step"),
    "rules.rulebook": ("BrokenRule", "Rule", "Rules"),
    "review.suggestions": ("Suggestion", "Suggestions"),
    "review.verdicts": ("Review", "Verdict"),
    "vocabulary.tag_editor": ("Vocabulary",),
    "encoders": ("device_name",),
}


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _LAZY.items():
            if name in names:
                return getattr(import_module(f"tagfix.{module}"), name)
        raise AttributeError(f"module 'tagfix' has no attribute {name!r}")
