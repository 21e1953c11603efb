def test_the_cards_not_yet_shown_are_ranked_again_and_those_on_screen_stay(user, monkeypatch):
    def listed():
        return [(pair.image, pair.probability) for pair in map(grid.queue.__getitem__, range(grid.count))]

    user.window.preferences.relearn_after = 0
    user.workspace.filters.probability.setValue(1)
    user.until(lambda: user.session.filters.min_probability < 0.5)
    user.choose_tag("cat")
    user.press("+", "+", "+")
    grid = user.page.grid
    before = listed()
    user.press("R")
    user.until(lambda: listed()[4:] != before[4:])
    assert [image for image, _ in listed()[:2]] == [image for image, _ in before[:2]]
    assert len(user.project.iterations) == 1


def test_a_card_on_screen_shows_the_chance_that_why_gives(user):
    user.window.preferences.relearn_after = 0
    user.workspace.filters.probability.setValue(1)
    user.until(lambda: user.session.filters.min_probability < 0.5)
    user.choose_tag("cat")
    queue = user.page.grid.queue
    before = queue[2]
    user.press("R", "R")
    why = user.project.inspector.explain(before.image, "cat")
    assert why.presence < before.probability - 0.01
    user.until(lambda: abs(queue[2].probability - why.presence) < 0.001)
    assert queue[2].image == before.image
