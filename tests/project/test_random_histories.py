"""A short run of what `benchmarks/random_histories.py` plays 10,000 times."""

import pytest

from histories import History


@pytest.mark.parametrize("seed", range(16))
def test_no_decision_lands_on_another_picture_or_is_lost_in_silence(tmp_path, seed):
    history = History(tmp_path, seed)
    history.play(16)
    assert history.played[-1] in ("export", "reported as unrecognised")
