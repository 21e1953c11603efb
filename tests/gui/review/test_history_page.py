def test_any_verdict_in_the_history_can_be_retracted(user):
    user.press("A", "A", "R", "Ctrl+6")
    first, _, last = user.verdicts()
    user.press("Down", "Backspace")
    assert user.verdicts() == [first, last]
    user.press("Ctrl+A", "Backspace", "Ctrl+2")
    assert not user.verdicts()
    assert user.page.grid.queue[0].state == "open"
