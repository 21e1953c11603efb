import numpy as np

from tagfix.audit.estimate import Tally, error_count
from tagfix.audit.slips import Slips


def test_one_find_in_a_vast_stratum_does_not_hide_how_few_the_other_errors_may_be():
    sizes, slips = np.array([20_000, 500_000]), Slips(0.05, 0.06)
    without, with_find = (
        error_count(Tally(sizes, np.array([10, found]), np.array([90, 100 - found]), np.zeros(2), slips))
        for found in (0, 1)
    )
    assert without.low <= with_find.low < 0.7 * without.estimate
