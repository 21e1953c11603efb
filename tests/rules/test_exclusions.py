"""An exclusion is proposed only after a look for images with both tags."""

import pytest

from tagfix import Verdict
from tagfix.rules.counter_examples import SUSPECTS

GIVEN = {f"{number}.png": [("soil", "road")[number % 2]] for number in range(160)}


def answer_all(project, is_there):
    asked = []
    while questions := project.rules.questions():
        project.review(Verdict(q.image, q.tag, is_there(q.image, q.tag)) for q in questions)
        asked += questions
    return asked


@pytest.fixture
def tiles(opened):
    project = opened(GIVEN)
    assert project.rules.propose() == []
    assert [{rule.tag, rule.other} for rule in project.rules.unchecked()] == [{"soil", "road"}]
    return project


def test_tags_that_were_never_written_together_but_are_seen_together_are_not_proposed(tiles):
    answer_all(tiles, lambda image, tag: "yes" if tag in GIVEN[image] or int(image[:-4]) % 3 == 0 else "no")
    assert tiles.rules.propose() == tiles.rules.unchecked() == []


def test_a_true_exclusion_is_proposed_although_a_suspect_had_the_wrong_tag(tiles):
    first = tiles.rules.questions()[0]
    truth = GIVEN | {first.image: [first.tag]}
    asked = answer_all(tiles, lambda image, tag: "yes" if tag in truth[image] else "no")
    assert len(asked) == SUSPECTS + 1
    assert [{rule.tag, rule.other} for rule in tiles.rules.propose()] == [{"soil", "road"}]


def test_unsure_and_unseen_answers_clear_no_suspect(tiles):
    tiles.review(Verdict(q.image, q.tag, "no", "bulk") for q in tiles.rules.questions())
    assert len(answer_all(tiles, lambda image, tag: "unsure")) == len(GIVEN)
    assert tiles.rules.propose() == []
