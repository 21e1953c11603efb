import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tagfix_app.gui.shell import controller


def query(user, text):
    user.press("Ctrl+F")
    user.type(text)
    user.press("Return")


def rows(user):
    return [entry.tag for entry in user.page.panel.rows.rows]


def test_sidecars_are_prepared_for_training_before_any_learning(start, tmp_path):
    folder = tmp_path / "set"
    folder.mkdir()
    for number in range(120):
        Image.new("RGB", (8, 8), (number, 0, 0)).save(folder / f"{number:03}.png")
        tags = ("dog, outdoors", "cat, indoors", "dog, sofa")[number % 3]
        (folder / f"{number:03}.txt").write_text(
            f"{tags}\nA phot of pet {number} at rest in the evening light."
        )
    user = start().open(folder)
    user.press("Ctrl+7", "Ctrl+A", "T")
    user.type("ohwx")
    user.press("Return", "Tab", "Home", "P")
    query(user, "dog -sofa")
    user.press("Ctrl+A", "T")
    user.type("smile, brown hair")
    user.press("Return", "Esc", "Home", "E", "Ctrl+A")
    user.type("A dog, running. No lead")
    user.press("Esc", "Ctrl+Shift+H")
    user.type("phot")
    user.press("Tab")
    user.type("photo")
    user.press("Return")
    user.workspace.filters.clear()
    user.project.export(in_place=True)
    assert [(folder / f"00{number}.txt").read_text() for number in (0, 3, 2)] == [
        "ohwx, dog, outdoors, smile, brown hair\nA dog, running. No lead",
        "ohwx, dog, outdoors, smile, brown hair\nA photo of pet 3 at rest in the evening light.",
        "ohwx, dog, sofa\nA phot of pet 2 at rest in the evening light.",
    ]
    assert len(user.project.history.steps()) == 5


@pytest.mark.parametrize("most_at_once", [300, 5])
def test_a_selection_gains_and_loses_tags_and_keeps_its_place(user, monkeypatch, most_at_once):
    monkeypatch.setattr(controller, "MOST_AT_ONCE", most_at_once)
    before, both = user.counts(), len(user.project.images(where="dog cat"))
    user.press("Ctrl+7")
    query(user, "dog")
    user.press("Ctrl+A")
    assert user.page.panel.rows.describe(0) == "dog · on all"
    user.tab_to(user.page.panel.rows)
    for tag, key in (("cat", "Y"), ("dog", "Del")):
        user.page.panel.rows.go_to(rows(user).index(tag))
        user.press(key)
        user.until(lambda: not user.dialog)
    assert user.counts() == before | {"dog": 0, "cat": before["cat"] + before["dog"] - both}
    assert len(user.page.grid.selection) == before["dog"]
    assert {verdict.source for verdict in user.project.history.verdicts()} == {"seen", "bulk"}


def test_tags_are_copied_replaced_reordered_and_suggested(user, sample):
    user.press("Ctrl+7")
    query(user, "dog cat tags:2")
    user.press("Ctrl+C")
    query(user, "is:untagged")
    path, panel = user.page.grid.path_at(0), user.page.panel
    user.press("Ctrl+V")
    user.tab_to(panel.rows)
    user.press("Home", "Alt+Down", "X")
    user.type("lion")
    user.press("Return")
    assert (user.project.image(path).tags, user.counts()["lion"]) == (("dog", "lion"), 1)
    for press, place in ((QTest.mousePress, 1), (QTest.mouseMove, 0), (QTest.mouseRelease, 0)):
        how = () if press is QTest.mouseMove else (Qt.LeftButton, Qt.NoModifier)
        press(panel.rows.viewport(), *how, panel.rows.box_of(place).center())
    assert user.project.image(path).tags == ("lion", "dog")
    pair = user.project.suggestions(action="add", where="tags:1")[0]
    query(user, f"file:{pair.image}")
    panel.rows.go_to(rows(user).index(pair.tag))
    user.menu("yes")
    assert user.verdicts()[-1] == (pair.image, pair.tag, "yes")


def test_the_query_completes_and_a_wrong_one_lists_nothing(user):
    user.press("Ctrl+7", "Ctrl+F")
    user.type("dog -fis")
    user.press("Tab", "Return")
    assert user.page.grid.count == len(user.project.images(where="dog -fish")) > 0
    query(user, "-dogs")
    assert user.page.grid.count == 0
    assert "did you mean 'dog'" in user.workspace.filters.problem.text()


def test_the_context_menu_offers_what_applies(user):
    user.press("Ctrl+7")
    user.page.grid.customContextMenuRequested.emit(user.page.grid.box_of(0).center())
    menu = QApplication.activePopupWidget()
    assert user.window.menus.actions["copy_tags"] in menu.actions()
    menu.close()
