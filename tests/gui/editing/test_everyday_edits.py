from sidecar_collection import make_sidecars


def test_names_are_replaced_and_tags_sorted_from_the_menus(start, tmp_path):
    user = start().open(make_sidecars(tmp_path / "set", {"a": "red_hat, blue_sky", "b": "red hat"}))
    user.menu("replace_names")
    user.type("_")
    user.press("Tab", "Space")
    user.until(lambda: user.dialog.found.text() == "2 tag names would change")
    user.press("Return")
    user.menu("sort_tags")
    user.press("Return")
    assert user.project.image("a.png").tags == ("blue sky", "red hat")
    user.press("Ctrl+Z", "Ctrl+Z")
    assert user.project.image("a.png").tags == ("red_hat", "blue_sky")
