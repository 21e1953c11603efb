from .changes import Change as Change
from .exporter import ExportPlan as ExportPlan
from .exporter import checked_target as checked_target
from .restoring import Restored as Restored
from .restoring import restore as restore
