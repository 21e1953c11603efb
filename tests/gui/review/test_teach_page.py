def test_teach_asks_the_informative_questions_in_turn(user):
    first = user.project.suggestions(order="informative", limit=100)[0]
    user.press("Ctrl+4")
    user.until(user.page.pair)
    asked = []
    for key in ("Y", "N", "Right", "U"):
        asked.append(user.page.pair())
        assert asked[-1].tag in user.page.question.text()
        user.press(key)
    assert asked[0] == first and len({(pair.image, pair.tag) for pair in asked}) == 4
    answered = zip([asked[0], asked[1], asked[3]], ["yes", "no", "unsure"], strict=True)
    assert user.verdicts() == [(pair.image, pair.tag, answer) for pair, answer in answered]
    user.press("Ctrl+Z")
    assert (user.page.pair().image, user.page.pair().tag) == (asked[3].image, asked[3].tag)
