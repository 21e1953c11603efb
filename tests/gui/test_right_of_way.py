import sys

from tagfix_app.gui.shell import right_of_way


def test_only_work_that_gives_way_waits_out_a_claim(monkeypatch):
    rests, earlier = [], sys.gettrace()
    monkeypatch.setattr(right_of_way, "CLAIM_SECONDS", 3600)
    monkeypatch.setattr(right_of_way, "_claimed_until", 0.0)
    monkeypatch.setattr(right_of_way.time, "sleep", rests.append)
    with right_of_way.giving_way():
        (lambda: None)()
    right_of_way.claim()
    (lambda: None)()
    assert not rests
    with right_of_way.giving_way():
        (lambda: None)()
    assert rests
    assert sys.gettrace() is earlier
