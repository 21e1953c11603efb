from .assigning import Assignment as Assignment
from .disputes import Dispute as Dispute
from .reliability import Person as Person
from .share_queue import ShareQueue as ShareQueue
from .teamwork import Team as Team
