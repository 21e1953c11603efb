def test_a_spot_check_comes_before_the_rest_is_accepted_unseen(user):
    user.menu("status")
    count = len(user.project.suggestions(min_probability=0.6))
    user.press("Ctrl+B")
    user.type("60")
    user.tab_to(user.dialog.check_button)
    user.press("Space", "R", "A", "End", "Shift+A")
    assert user.dialog.measured.text().startswith("1 of 20 cards wrong: 5% mistakes")
    user.press("Return", "Return")
    status = user.project.status()
    assert (sum(status.seen), status.seen.kept, sum(status.unseen)) == (20, 1, count - 20)


def test_the_count_and_the_expected_mistakes_come_before_accepting(user):
    expected = user.project.suggestions(tag=user.page.tags.tag, action="add", min_probability=0.7)
    user.press("Ctrl+B")
    user.type("70")
    assert user.dialog.cost.text().startswith(
        f"{len(expected)} suggestions, with about {expected.expected_mistakes:.1f} mistakes"
    )
    assert not user.verdicts()
    user.press("Return")
    assert user.verdicts() == [(pair.image, pair.tag, "yes") for pair in expected]
    assert {verdict.source for verdict in user.project.history.verdicts()} == {"bulk"}
    user.press("Ctrl+Z")
    assert not user.verdicts()
