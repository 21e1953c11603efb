def test_browse_searches_by_example_and_says_what_words_would_cost(user, sample):
    user.press("Ctrl+7", "Right")
    example = user.page.grid.path_at(1)
    user.press("L")
    user.until(lambda: user.page.grid.path_at(0) == example)
    assert sample.truth[user.page.grid.path_at(1)] == sample.truth[example]
    user.press("Ctrl+Shift+F")
    user.type("a dog")
    user.press("Return")
    user.until(lambda: user.dialog)
    assert user.dialog.confirm_button.text() == "Compute and search"
    user.dialog.reject()
