def test_a_rule_is_typed_and_its_broken_images_are_reviewed(user):
    user.press("Ctrl+9")
    page = user.page
    for tag, other in (("dog", "tree"), ("tree", "dog")):
        user.tab_to(page.tag)
        user.type(tag)
        user.press("Return")
        user.type(other)
        user.press("Return")
    assert "cycle" in user.workspace.notice.message.text()
    user.until(lambda: page.rule)
    broken = list(user.project.images(where="dog -tree").paths())
    assert page.grid.count == len(broken)
    user.press("Esc", "Return", "A", "R")
    assert user.verdicts() == [(broken[0], "tree", "yes"), (broken[1], "dog", "no")]
    user.until(lambda: page.rule.counter_examples == len(broken) - 2)
    page.mend.click()
    assert not user.project.rules.broken()
    user.press("Esc", "Del")
    assert not user.project.rules.all()
