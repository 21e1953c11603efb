import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tagfix_app.gui.shell import controller


def listed(grid):
    return [grid.queue[place] for place in range(grid.count)]


def test_the_likeliest_come_first_and_each_key_moves_on(user):
    grid = user.page.grid
    before = listed(grid)
    assert [pair.probability for pair in before] == sorted((p.probability for p in before), reverse=True)
    assert {pair.action for pair in before} == {"add"}
    user.press("A", "R", "U", "Y", "N")
    answers = ["yes", "no", "unsure", "yes", "no"]
    assert user.verdicts() == [(p.image, p.tag, a) for p, a in zip(before, answers, strict=False)]
    assert grid.current == 5
    assert [pair.image for pair in listed(grid)[:6]] == [pair.image for pair in before[:6]]
    assert [pair.state for pair in listed(grid)[:3]] == ["accepted", "rejected", "unsure"]


def test_accepting_a_wrong_tag_removes_it_and_the_counts_follow(user):
    user.press("2")
    pair, before = user.page.pair(), user.session.tags[user.page.tags.tag]
    user.press("A")
    assert pair.tag not in user.project.image(pair.image).tags
    user.until(lambda: user.page.figures.text().startswith(f"On {before.count - 1} images"))
    assert user.session.tags[pair.tag].removals == before.removals - 1


def test_a_range_is_one_step(user):
    user.press("Right", "Shift+Right", "Shift+Right", "A")
    assert [image for image, *_ in user.verdicts()] == [p.image for p in listed(user.page.grid)[1:4]]
    assert user.page.grid.current == 4
    user.press("Ctrl+Z")
    assert not user.verdicts()


def test_the_mouse_selects_too(user):
    grid = user.page.grid
    for place, held in [(1, Qt.NoModifier), (3, Qt.ShiftModifier), (2, Qt.ControlModifier)]:
        QTest.mouseClick(grid.viewport(), Qt.LeftButton, held, grid.box_of(place).center())
    assert list(grid.selection.places()) == [1, 3]


@pytest.mark.parametrize("most_at_once", [300, 5])
def test_select_all_covers_rows_never_shown_and_spares_verdicts(user, monkeypatch, most_at_once):
    monkeypatch.setattr(controller, "MOST_AT_ONCE", most_at_once)
    user.press("[")
    grid = user.page.grid
    assert user.page.tags.tag is None
    assert grid.count > 2 * len(grid.on_screen())
    shown, likely = len(grid.on_screen()), len(user.project.suggestions(action="add"))
    user.press("R", "Ctrl+A", "A")
    user.until(lambda: not user.dialog)
    verdicts = user.project.history.verdicts()
    assert [verdict.present for verdict in verdicts] == ["no"] + ["yes"] * (likely - 1)
    assert [verdict.source for verdict in verdicts].count("seen") == shown


def test_all_up_to_the_cursor_are_accepted_but_for_the_rejected(user):
    user.press("Right", "R", "Right", "Shift+A")
    assert [pair.state for pair in listed(user.page.grid)[:5]] == [
        *("accepted", "rejected", "accepted", "accepted", "open")
    ]


def test_undo_outlasts_a_restart_and_returns_to_its_card(user, start, sample):
    user.press("]", "2")
    pair = user.page.pair()
    user.press("A")
    user = start().open(sample.folder)
    assert user.verdicts() == [(pair.image, pair.tag, "no")]
    user.press("Ctrl+2", "Ctrl+Z")
    assert not user.verdicts()
    assert user.page.pair() == pair
    user.press("Ctrl+Shift+Z")
    assert user.page.pair().state == "accepted"
    user.press("Backspace")
    assert (user.page.pair().state, user.verdicts()) == ("open", [])


def test_typing_a_search_gives_no_verdict(user):
    user.choose_tag("cat")
    assert (user.page.title.text(), user.verdicts()) == ("cat", [])
    assert user.page.grid.hasFocus()


def test_a_tags_images_are_ordered_by_doubt_and_any_can_lose_it(user):
    user.choose_tag("dog")
    user.press("3")
    assert user.page.grid.count == user.counts()["dog"]
    images = [pair.image for pair in listed(user.page.grid)]
    doubted = user.project.suggestions(tag="dog", action="remove", min_probability=0).images()
    assert images[: len(doubted)] == list(doubted)
    assert sorted(images) == sorted(user.project.images(tag="dog").paths())
    user.press("A", "Del", "Y")
    assert user.verdicts() == [(images[0], "dog", "no"), (images[1], "dog", "yes")]
    assert user.page.grid.headline(1) == "✓ Kept: dog"


def test_the_list_goes_on_below_a_divider_at_which_end_and_select_all_stop(user):
    grid = user.page.grid
    likely = len(user.project.suggestions(tag=user.page.tags.tag, action="add"))
    assert 0 < grid.divider == likely < grid.count
    assert grid.box_of(likely).left() == 0
    assert grid.box_of(likely).top() > grid.box_of(likely - 1).bottom() + 1
    user.press("Ctrl+A")
    assert grid.selection.places() == range(likely)
    user.press("Home", "Shift+End")
    assert grid.selection.places() == range(likely)
    user.press("End", "A")
    assert grid.count - 1 in grid.on_screen()
    assert (user.page.pair().probability < 0.5, len(user.verdicts())) == (True, 1)


def test_the_keys_work_while_a_picture_is_enlarged(user):
    user.press("Space", "A", "+")
    assert user.page.preview.isVisible()
    assert (user.page.preview.path, user.page.preview.zoom) == (user.page.grid.path_at(1), 1.5)
    user.press("Esc")
    assert not user.page.preview.isVisible()


def test_filters_narrow_the_grid(user):
    user.press("[", "R")
    filters, grid, everything = user.workspace.filters, user.page.grid, listed(user.page.grid)

    def shown():
        return [(pair.image, pair.tag) for pair in listed(grid)]

    def those(fits):
        return [(pair.image, pair.tag) for pair in everything[1:] if fits(pair)]

    user.press("Ctrl+F")
    user.type("file:/1")
    user.press("Return")
    assert shown() == those(lambda pair: "/1" in pair.image)
    filters.show_query("folder:a")
    assert shown() == those(lambda pair: pair.image.startswith("a/"))
    filters.clear()
    user.tab_to(filters.probability)
    user.type("90")
    user.until(lambda: user.session.filters.min_probability == 0.9)
    assert shown() == those(lambda pair: pair.probability >= 0.9)
    filters.clear()
    user.tab_to(filters.disagreement)
    user.press("Space")
    assert all(pair.views_disagree for pair in listed(grid))
    assert grid.count < len(everything) - 1
    filters.clear()
    user.tab_to(filters.state)
    user.press("Down", "Down")
    assert shown() == [(everything[0].image, everything[0].tag)]


def test_why_follows_the_cursor_and_can_be_hidden(user, monkeypatch):
    asked = []
    monkeypatch.setattr(user.workspace.why, "show_pair", lambda *pair: asked.append(pair))
    user.press("Right")
    assert asked == [(user.page.pair().image, user.page.pair().tag, 1)]
    user.press("W", "Right")
    assert len(asked) == 1
    assert not user.workspace.why.isVisible()
