import pytest


def test_a_renamed_tag_keeps_its_suggestions_and_undo_brings_it_back(user):
    user.choose_tag("dog")
    before, suggested = user.counts(), user.page.grid.count
    user.press("F2")
    user.type("<b>a&b</b>")
    user.press("Return")
    assert user.counts()["<b>a&b</b>"] == before["dog"]
    assert (user.page.title.text(), user.page.grid.count) == ("<b>a&b</b>", suggested)
    user.press("Ctrl+Z")
    assert user.counts() == before
    assert user.page.tags.tag in before


def test_a_tag_is_merged_into_another(user, sample):
    user.choose_tag("dog")
    user.press("Ctrl+G")
    user.type("ca")
    user.press("Tab", "Return")
    assert "dog" not in user.counts()
    assert user.counts()["cat"] == sum(bool({"cat", "dog"} & set(own)) for own in sample.given.values())
    assert user.page.tags.tag == "cat"


def test_a_tag_is_deleted_within_the_filter_alone(user, sample):
    user.choose_tag("dog")
    user.press("Ctrl+F")
    user.type("folder:a")
    user.press("Return", "Ctrl+Shift+D", "Return")
    kept = [path for path, own in sample.given.items() if "dog" in own and path.startswith("b/")]
    assert [image.path for image in user.project.images(tag="dog")] == kept


def test_a_tag_is_left_out_and_taken_back(user):
    user.choose_tag("dog")
    user.press("Ctrl+Shift+L")
    assert (user.page.grid.count, user.session.tags["dog"].status) == (0, "left out")
    assert "left out" in user.page.grid.empty_text
    user.press("Ctrl+Shift+L")
    assert user.page.grid.count


@pytest.mark.parametrize("command", ["split", "split_untagged"])
def test_two_groups_are_corrected_and_named(user, command):
    user.choose_tag("dog")
    dogs = user.counts()["dog"]
    user.menu(command)
    user.until(lambda: hasattr(user.dialog, "groups"))
    first, second = (len(group.paths) for group in user.dialog.groups)
    user.type("puppy")
    user.press("Tab", "Space", "Tab")
    user.type("wolf")
    user.press("Return")
    counts = user.counts()
    assert (counts["puppy"], counts["wolf"]) == (first - 1, second + 1)
    assert counts.get("dog", 0) == (0 if command == "split" else dogs)
    user.press("Ctrl+Z")
    assert "puppy" not in user.page.tags.rows.names
