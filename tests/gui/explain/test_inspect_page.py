def test_one_key_shows_what_was_learned_and_the_gallery_takes_verdicts(user):
    user.press("F6")
    user.until(lambda: user.page.inspector and not user.page.inspector.busy)
    first, second, *_ = user.project.inspector.flipped(0, 1)
    user.press("Y", "N")
    assert user.verdicts() == [(first.image, first.tag, "yes"), (second.image, second.tag, "no")]
    assert user.page.inspector.gallery.flipped.current == 2


def test_the_inspector_leads_to_an_image(user):
    user.press("Ctrl+5")
    user.until(lambda: user.page.inspector)
    grid = user.page.inspector.gallery.grid
    user.until(lambda: grid.count)
    path = grid.path_at(0)
    user.tab_to(grid)
    user.press("Return")
    assert user.page.viewer.path == path
