from .dividing import GroupMember as GroupMember
from .dividing import Split as Split
from .dividing import split_in_groups as split_in_groups
from .proposals import ProposedTag as ProposedTag
from .proposals import propose_tags as propose_tags
from .synonyms import Synonym as Synonym
from .synonyms import find_synonyms as find_synonyms
from .tag_editor import Vocabulary as Vocabulary
