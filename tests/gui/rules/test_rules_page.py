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


def test_an_exclusion_is_proposed_only_after_its_likeliest_counter_examples(start, collection):
    names = "soil", "road", "field"
    user = start().open(collection({f"{number}.png": [names[number % 3]] for number in range(240)}))
    user.press("Ctrl+9")
    page = user.page
    user.until(lambda: page.rule)
    assert list(map(len, page.lists)) == [0, 0, 3]
    user.press("A", "N", "Y", "Y")
    user.until(lambda: page.rule)
    assert list(map(len, page.lists)) == [0, 0, 2]
    checked = page.rule
    user.press("A")
    while page.check.rule:
        user.press("N")
    user.until(lambda: page.rule)
    user.press("A")
    assert [{rule.tag, rule.other} for rule in user.project.rules.all()] == [{checked.tag, checked.other}]
