import pytest

import tagfix
from naming import hide, holders, overlap, understand_names
from sample_collection import TAGS, make_sample


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    sample = make_sample(tmp_path / "fresh", count=240)
    understand_names(sample, monkeypatch)
    return sample


def learned_without(sample, start, *tags):
    hide(sample, *tags)
    with sample.open() as project:
        sample.learn(project)
    return start().open(sample.folder)


def answer_the_screen(user, sample, tag):
    user.until(lambda: user.page.grid.count and user.page.grid.hasFocus())
    paths = [user.page.grid.path_at(place) for place in range(user.page.grid.count)]
    user.press(*("Y" if tag in sample.truth[path] else "N" for path in paths))
    return paths


def test_a_tag_is_taught_from_its_name_with_keys_alone(start, fresh):
    user = learned_without(fresh, start, "cat")
    user.press("Ctrl+N")
    user.type("cat")
    user.press("Return")
    asked = [path for _ in range(3) for path in answer_the_screen(user, fresh, "cat")]
    assert len(set(asked)) == len(user.verdicts()) == 30
    user.until(lambda: user.page.grid.count)
    user.press("Ctrl+B")
    user.until(lambda: user.dialog)
    user.dialog.confirm()
    user.until(lambda: user.counts()["cat"] > 30)
    assert overlap(set(user.project.images(tag="cat").paths()), holders(fresh, "cat")) > 0.9


def test_a_tag_is_taught_from_the_images_selected_in_browse(start, fresh):
    user = learned_without(fresh, start, "cat")
    user.press("Ctrl+7", "Shift+Right")
    user.menu("teach_these")
    user.type("mine")
    user.press("Return")
    user.until(lambda: user.page.grid.count)
    assert list(user.project.images(tag="mine").paths()) == sorted(fresh.truth)[:2]
    user.press("Y", "Shift+N")
    assert [answer for *_, answer in user.verdicts()].count("no") == 9


def test_a_pasted_list_of_names_tags_an_untagged_folder(start, fresh):
    hide(fresh, *TAGS)
    user = start().open(fresh.folder)
    user.menu("add_names")
    user.dialog.names.setPlainText("cat, dog\ntree\n")
    user.dialog.siglip.setChecked(False)
    user.dialog.confirm()
    user.workspace.learning.learn(views={"image": fresh.features})
    user.until(lambda: user.session.iteration)
    assert user.project.suggestions().tag_counts().keys() == {"cat", "dog", "tree"}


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


def test_a_class_reads_as_a_replacement_and_one_key_makes_both_changes(start, fresh):
    true = {image: min(own) for image, own in fresh.truth.items() if len(own) == 1}
    misfiled = next(image for image, tag in true.items() if tag == "cat")
    fresh.save({image: ["dog" if image == misfiled else tag] for image, tag in true.items()})
    with fresh.open() as project:
        fresh.learn(project)
    user = start().open(fresh.folder)
    user.choose_tag("cat")
    assert "replace dog with cat" in user.page.grid.describe(0).lower().replace("“", "").replace("”", "")
    user.press("A")
    assert user.project.image(misfiled).tags == ("cat",)


def test_an_assumption_is_shown_and_overruled_in_the_overview(user):
    user.press("Ctrl+1")
    box = user.page.assumptions.choices["unlooked"]
    assert box.currentText().startswith("Assumed: Untagged images were looked at")
    box.setCurrentIndex(box.findData(True))
    user.press("Ctrl+L")
    user.until(lambda: user.session.iteration > 1)
    assert tagfix.Assumption("unlooked", True, "user", "you set it") in user.project.assumptions()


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
