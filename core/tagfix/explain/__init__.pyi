from .inspector import Inspector as Inspector
from .results import Agreement as Agreement
from .results import Effect as Effect
from .results import Explanation as Explanation
from .results import Flip as Flip
from .results import IterationFigures as IterationFigures
