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
    from tagfix.demo.cleaning import Demo, run_demo
    from tagfix.duplicates.candidates import ExclusionCandidate
    from tagfix.duplicates.groups import DuplicateGroup, Leaks
    from tagfix.engine.prediction import PredictedTag
    from tagfix.engine.splitting import Split
    from tagfix.engine.synonyms import Synonym
    from tagfix.export.changes import Change
    from tagfix.export.exporter import ExportPlan, Restored
    from tagfix.formats import FORMATS, WRITABLE_FORMATS
    from tagfix.images import load_image
    from tagfix.insight.audit.estimate import Interval
    from tagfix.insight.audit.result import Audit, Question
    from tagfix.insight.inspector import Inspector
    from tagfix.insight.results import Agreement, Effect, Explanation, Flip, IterationFigures
    from tagfix.insight.spot_check import SpotCheck
    from tagfix.insight.status import Status
    from tagfix.inspection import inspect
    from tagfix.learn.assumptions import Assumption
    from tagfix.learn.colabeling.estimator import CoLabeling
    from tagfix.learn.mss2k.estimator import MSS2K
    from tagfix.project.home.listing import StoredProject, delete_project, projects
    from tagfix.project.iterations import Iteration
    from tagfix.project.space import Space
    from tagfix.review.browsing import Image, Images, Tag
    from tagfix.review.doubtful import DoubtfulPicture
    from tagfix.review.editing import Editor
    from tagfix.review.history import History, Step
    from tagfix.review.rules import BrokenRule, Rule, Rules
    from tagfix.review.suggestions import Suggestion, Suggestions
    from tagfix.review.verdicts import Review, Verdict
    from tagfix.review.vocabulary import Vocabulary
    from tagfix.views import device_name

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
    "engine.prediction": ("PredictedTag",),
    "engine.splitting": ("Split",),
    "engine.synonyms": ("Synonym",),
    "export.changes": ("Change",),
    "export.exporter": ("ExportPlan", "Restored"),
    "formats": ("FORMATS", "WRITABLE_FORMATS"),
    "images": ("load_image",),
    "insight.audit.estimate": ("Interval",),
    "insight.audit.result": ("Audit", "Question"),
    "insight.inspector": ("Inspector",),
    "insight.results": ("Agreement", "Effect", "Explanation", "Flip", "IterationFigures"),
    "insight.spot_check": ("SpotCheck",),
    "insight.status": ("Status",),
    "inspection": ("inspect",),
    "learn.assumptions": ("Assumption",),
    "learn.colabeling.estimator": ("CoLabeling",),
    "learn.mss2k.estimator": ("MSS2K",),
    "project.home.listing": ("StoredProject", "delete_project", "projects"),
    "project.iterations": ("Iteration",),
    "project.space": ("Space",),
    "review.browsing": ("Image", "Images", "Tag"),
    "review.doubtful": ("DoubtfulPicture",),
    "review.editing": ("Editor",),
    "review.history": ("History", "Step"),
    "review.rules": ("BrokenRule", "Rule", "Rules"),
    "review.suggestions": ("Suggestion", "Suggestions"),
    "review.verdicts": ("Review", "Verdict"),
    "review.vocabulary": ("Vocabulary",),
    "views": ("device_name",),
}


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _LAZY.items():
            if name in names:
                return getattr(import_module(f"tagfix.{module}"), name)
        raise AttributeError(f"module 'tagfix' has no attribute {name!r}")
