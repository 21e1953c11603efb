import pytest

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
    user.session.chosen_settings = {"views": {"image": fresh.features}}
    user.menu("add_names")
    user.dialog.names.setPlainText("cat, dog\ntree\n")
    user.dialog.siglip.setChecked(False)
    user.dialog.confirm()
    assert "Learning" in user.page.grid.empty_text
    user.until(lambda: user.session.iteration)
    assert user.project.suggestions().tag_counts().keys() == {"cat", "dog", "tree"}
    assert (user.page.pair().tag, user.page.pair().action) == ("cat", "add")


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
