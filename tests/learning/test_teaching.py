import csv
import io

import pytest

import tagfix
from naming import hide, holders, overlap, understand_names
from sample_collection import TAGS
from tagfix_app.cli.app import run_command


def found(project, tag, **query):
    offered = {each.image for each in project.suggestions(tag=tag, action="add", **query)}
    return offered | set(project.images(tag=tag).paths())


def answer(project, sample, tag, meant, screens):
    for _ in range(screens):
        screen = project.suggestions(tag=tag, action="add", order="informative", limit=10, live=True)
        project.review(s.accepted() if meant in sample.truth[s.image] else s.rejected() for s in screen)


@pytest.fixture
def without_cats(sample, monkeypatch):
    hide(sample, "cat")
    understand_names(sample, monkeypatch)
    with sample.open() as project:
        sample.learn(project)
        yield project


def test_a_name_ranks_at_once_and_verdicts_improve_it(without_cats, sample):
    project, cats = without_cats, holders(sample, "cat")
    project.vocabulary.add("cat")
    first = project.suggestions(tag="cat", order="informative", limit=5, live=True)
    assert len(first) == 5 and {each.image for each in first} <= cats
    before = overlap(found(project, "cat", live=True), cats)
    answer(project, sample, "cat", "cat", screens=3)
    live = found(project, "cat", live=True)
    assert overlap(live, cats) >= max(before, 0.9) and len(project.iterations) == 1
    project.run(1)
    assert overlap(found(project, "cat"), live) > 0.95


def test_a_description_speaks_for_a_name_that_means_nothing(without_cats, sample):
    without_cats.vocabulary.add("class17", "a cat")
    likeliest = without_cats.suggestions(tag="class17", min_probability=0, limit=20, live=True)
    assert {each.image for each in likeliest} <= holders(sample, "cat")


@pytest.mark.parametrize("name", ["class17", "dog house"], ids=["meaningless", "misleading"])
def test_examples_outweigh_the_name(without_cats, sample, name):
    cats = holders(sample, "cat")
    without_cats.vocabulary.add(name, examples=sorted(cats)[:5])
    answer(without_cats, sample, name, "cat", screens=4)
    assert overlap(found(without_cats, name, live=True), cats) > 0.8


def test_a_new_tag_can_be_undone(without_cats):
    without_cats.vocabulary.add("cat")
    without_cats.history.undo()
    assert "cat" not in {tag.name for tag in without_cats.tags()}


def test_an_untagged_folder_gets_suggestions_from_names_in_a_script(sample, monkeypatch, capsys, tmp_path):
    hide(sample, *TAGS)
    understand_names(sample, monkeypatch)
    folder = str(sample.folder)
    assert run_command(["add-tag", folder, "cat", "dog"]) == 0
    assert run_command(["run", folder, "--view", f"image={sample.features}"]) == 0
    for order in ("likely", "informative"):
        capsys.readouterr()
        assert run_command(["suggestions", folder, "--tag", "dog", "--order", order, "--limit", "5"]) == 0
        listed = {row["image"] for row in csv.DictReader(io.StringIO(capsys.readouterr().out))}
        assert len(listed) == 5 and listed <= holders(sample, "dog")
    assert run_command(["export", folder, "--in-place", "--accept-above", "0.5"]) == 0
    written = {image for image, tags in sample.on_disk().items() if "cat" in tags}
    assert overlap(written, holders(sample, "cat")) > 0.9


def test_a_keyword_list_names_the_tags_of_an_untagged_folder(sample, monkeypatch, tmp_path):
    hide(sample, *TAGS)
    understand_names(sample, monkeypatch)
    (tmp_path / "keywords.txt").write_text("cat\ndog\n")
    with sample.open() as project:
        project.vocabulary.import_list(tmp_path / "keywords.txt")
        sample.learn(project)
        assert project.suggestions().tag_counts().keys() == {"cat", "dog"}


def test_verdicts_move_any_tag_s_ranking_without_an_iteration(learned):
    query = {"tag": "cat", "action": "add", "min_probability": 0}
    listed = learned.suggestions(**query)
    learned.review(each.rejected() for each in listed[:5])
    stored, live = (
        {s.image: s.probability for s in learned.suggestions(live=v, **query)} for v in (False, True)
    )
    assert stored.keys() <= live.keys() and sum(live.values()) < sum(stored.values()) - 0.5
    learned.history.undo()
    assert list(learned.suggestions(live=True, **query)) == list(listed)


def test_an_empty_name_is_refused(learned):
    with pytest.raises(tagfix.TagfixError, match="empty"):
        learned.vocabulary.add(" ")


def test_relearning_one_name_of_an_untagged_folder_keeps_the_others(sample, monkeypatch):
    understand_names(sample, monkeypatch)
    hide(sample, *TAGS)
    with sample.open() as project:
        project.vocabulary.add(["cat", "dog"])
        assert len(project.run(views={"image": sample.features})) == 2
        dogs = list(project.suggestions(tag="dog"))
        project.review([project.suggestions(tag="cat")[0].accepted()])
        project.run(1, tags=["cat"])
        assert list(project.suggestions(tag="dog")) == dogs != []
