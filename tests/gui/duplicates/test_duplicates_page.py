from duplicates.album import Album


def test_groups_are_settled_by_key(start, tmp_path):
    user = start().open(Album(tmp_path / "album").save())

    def press(*keys):
        user.press(*keys)
        user.until(lambda: not user.page.task.busy)
        return [group.images[0] for group in user.page.groups.groups]

    assert press("Ctrl+D") == ["test/same.jpg", "train/2.jpg", "test/small.jpg"]
    assert press("M")[0] == "train/2.jpg"
    assert set(user.project.image("train/0.jpg").tags) == {"cat", "dog"}
    assert press("K") == ["test/same.jpg", "test/small.jpg"]
    assert user.project.excluded() == ["train/2a.jpg", "train/2b.jpg"]
    assert press("Shift+D") == ["test/small.jpg"]
    assert len(press("Ctrl+Z")) == 2

    user.tab_to(user.page.tabs)
    press("Right")
    assert "50% of test" in user.page.summary.text()
    user.page.end_leaks.click()
    assert press() == []
    user.tab_to(user.page.tabs)
    press("Right", "Right")
    user.page.act.click()
    assert user.page.images.count == len(user.project.excluded()) == 3
