import csv
import io

import numpy as np
import pytest

import tagfix
from sample_collection import TAGS
from tagfix import Verdict
from tagfix.checklist.order import instructive_order
from tagfix.checklist.rows import LEAST_CANDIDATES, MOST_CANDIDATES, candidates
from tagfix.likeness.space import Space
from tagfix_app.cli.app import run_command


def test_the_ticks_follow_the_model_and_unlikely_tags_have_rows_too(sample, learned):
    for action, ticked in (("add", True), ("remove", False)):
        suggestion = learned.suggestions(action=action)[0]
        checklist = learned.checklist(suggestion.image)
        row = next(row for row in checklist.rows if row.tag == suggestion.tag)
        assert (row.ticked, row.tagged) == (ticked, not ticked)
        assert abs(row.tagged - row.chance) == pytest.approx(suggestion.probability, abs=0.02)
        assert sorted(row.tag for row in checklist.rows) == list(TAGS)


def test_finishing_is_one_step_of_seen_verdicts_and_the_image_is_not_asked_again(sample, learned):
    first = learned.checklists(1)[0]
    learned.finish(first, ["cat", "zebra"], unsure=["fish"])
    answers = {each.tag: (each.present, each.source) for each in learned.history.verdicts()}
    expected = dict.fromkeys(TAGS, "no") | {"cat": "yes", "zebra": "yes", "fish": "unsure"}
    assert answers == {tag: (answer, "seen") for tag, answer in expected.items()}
    assert [step.label for step in learned.history.steps()] == [f"Finish {first.image}"]
    assert learned.checklist(first.image).ticked == set(learned.image(first.image).tags)
    others = [each.image for each in learned.checklists(1000)]
    assert sorted(others) == sorted(sample.given.keys() - {first.image})
    learned.history.undo()
    assert learned.checklists(1)[0] == first


def test_checklists_keep_to_the_query_and_leave_out_what_is_not_learned(sample, learned):
    learned.exclude([excluded := sample.holding("cat")])
    learned.vocabulary.leave_out(["tree"])
    found = learned.checklists(1000, where="cat")
    assert {each.image for each in found} == set(learned.images(tag="cat").paths()) - {excluded}
    assert "tree" not in {row.tag for each in found for row in each.rows}
    with pytest.raises(tagfix.TagfixError, match="no number of images"):
        learned.checklists(-1)


def test_the_csv_has_every_row_and_its_answers_finish_the_images(sample, learned):
    found, text = learned.checklists(3), io.StringIO()
    found.write_csv(text)
    lines = list(csv.DictReader(io.StringIO(text.getvalue())))
    assert [(line["image"], line["tag"], line["action"] == "remove") for line in lines] == [
        (each.image, row.tag, row.tagged) for each in found for row in each.rows
    ]
    learned.review(Verdict(line["image"], line["tag"], "no") for line in lines)
    assert not {each.image for each in found} & {each.image for each in learned.checklists(1000)}


def test_other_rows_follow_a_tick_by_the_rules(sample, learned):
    learned.rules.add([tagfix.Rule("bird", "implies", "tree"), tagfix.Rule("tree", "excludes", "fish")])
    checklist = learned.checklist(sample.holding("cat"))
    assert checklist.following("bird", True) == {"tree": True, "fish": False}
    assert checklist.following("fish", True) == {"tree": False, "bird": False}
    assert checklist.following("tree", False) == {"bird": False}
    assert checklist.following("zebra", True) == checklist.following("bird", False) == {}


def test_the_ancestors_in_a_keywords_path_are_never_denied(opened):
    project = opened({"a.png": ["dog"], "b.png": ["animal"], "c.png": ["boat"]})
    project.vocabulary.move("dog", "animal")
    checklist = project.checklist("a.png")
    assert "animal" not in {row.tag for row in checklist.rows} - checklist.ticked
    project.finish(checklist, checklist.ticked)
    assert {each.image for each in project.checklists(3)} == {"b.png", "c.png"}


@pytest.mark.parametrize(
    ("doubted", "shown"), [(0, LEAST_CANDIDATES), (12, 11), (40, MOST_CANDIDATES)], ids=str
)
def test_the_rows_cover_most_of_the_expected_missing_tags(doubted, shown):
    chances = np.where(np.arange(100) < doubted, 0.2, 0)
    assert sorted(candidates(chances, counts=-np.arange(100))) == list(range(shown))


def test_the_next_images_are_of_the_kinds_that_nobody_has_finished():
    kinds = np.repeat(np.arange(4), 50)
    space, doubt = Space(np.arange(200), np.eye(4, dtype=np.float32)[kinds]), np.array([3, 2, 1, 0.5])[kinds]
    finished = np.arange(200) == 60
    assert kinds[instructive_order(space, doubt, finished, ~finished, 3)].tolist() == [0, 2, 3]


def test_the_command_prints_the_same_and_refuses_filters_on_single_pairs(sample, learned, capsys):
    learned.checklists(3, where="cat").write_csv(text := io.StringIO())
    command = ["suggestions", str(sample.folder), "--whole-images", "3", "--where", "cat"]
    assert run_command([*command, "--order", "informative"]) == 0
    assert capsys.readouterr().out == text.getvalue()
    for others in ([], ["--order", "informative", "--tag", "cat"]):
        assert run_command([*command, *others]) == 2
        assert "--order informative" in capsys.readouterr().err
