import tagfix


def test_an_image_is_left_when_its_suggestions_are_done(user):
    user.press("Ctrl+3")
    page = user.page
    first, suggested = page.viewer.path, page.rows.sheet.suggested
    user.press(*["A"] * suggested)
    assert [image for image, *_ in user.verdicts()] == [first] * suggested
    assert page.viewer.path != first
    user.press("Ctrl+Z")
    assert (page.viewer.path, page.pair().state) == (first, "open")


def test_a_typed_tag_is_completed_or_new_and_any_tag_can_be_removed(user):
    pair = user.page.pair()
    user.press("Return", "T")
    user.type(pair.tag[1:3])
    user.press("Down", "Return")
    assert user.verdicts() == [(pair.image, pair.tag, "yes")]
    user.press("T")
    user.type("a rainy day ")
    user.press("Return")
    assert "a rainy day" in user.project.image(pair.image).tags
    assert user.page.new_tag.text() == ""
    user.press("Del")
    assert "a rainy day" not in user.project.image(pair.image).tags


def test_a_removal_and_an_addition_are_one_replacement(user):
    additions = {pair.image: pair for pair in user.project.suggestions(action="add")[::-1]}
    wrong = next(pair for pair in user.project.suggestions(action="remove") if pair.image in additions)
    user.workspace.controller.image_chosen.emit(wrong.image)
    user.press("X")
    right = additions[wrong.image]
    assert user.verdicts() == [(wrong.image, wrong.tag, "no"), (wrong.image, right.tag, "yes")]
    assert len(user.project.history.steps()) == 1


def test_images_are_stepped_through_filtered_and_zoomed(user):
    user.press("Ctrl+3")
    page = user.page
    user.tab_to(page.order)
    user.press("Down", "Tab", "Home", "Esc", "Right", "+", "+", "-")
    assert (page.viewer.path, page.viewer.zoom) == ("a/002.png", 1.5)
    user.tab_to(user.workspace.filters.tag)
    user.type("cat")
    assert (page.strip.count, user.verdicts()) == (user.counts()["cat"], [])


def test_a_tag_with_one_example_says_so(start, sample):
    with sample.open() as project:
        project.review([tagfix.Verdict("a/000.png", "unicorn", "yes")])
        sample.learn(project)
    user = start().open(sample.folder)
    user.choose_tag("unicorn")
    assert "so few examples" in user.page.figures.text() and "%" not in user.page.figures.text()
