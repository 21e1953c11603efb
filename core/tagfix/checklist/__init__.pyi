from .checklists import Checklist as Checklist
from .checklists import ChecklistRow as ChecklistRow
from .checklists import Checklists as Checklists
from .checklists import for_image as for_image
from .checklists import most_instructive as most_instructive
