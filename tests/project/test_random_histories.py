"""A short run of what `benchmarks/random_histories.py` plays 10,000 times."""

import pytest

from histories import History

RARE_TURNS = [(896, 12), (3009, 12), (8516, 12)]


@pytest.mark.parametrize(("seed", "steps"), [*((seed, 16) for seed in range(16)), *RARE_TURNS])
def test_no_decision_lands_on_another_picture_or_is_lost_in_silence(tmp_path, seed, steps):
    history = History(tmp_path, seed)
    history.play(steps)
    assert history.played[-1] in ("export", "reported as unrecognised")
