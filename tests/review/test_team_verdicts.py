"""Which answer stands when several people, or one person several times, have answered."""

from itertools import permutations

import numpy as np
import pytest

import tagfix
from tagfix import Verdict
from tagfix.store.log import Answer, Authority, Origin, new_verdicts
from tagfix.store.tag_edits import TagEdit
from tagfix.store.voting import Votes

HEADER = "image,tag,present,reviewer,source,time,look"


class Desk:
    """A collection in which `b.jpg` lacks `dog`, and the tables of answers on that pair."""

    def __init__(self, folder):
        folder.mkdir()
        self.folder, self.tags = folder, folder / "tags.csv"
        self.tags.write_text("image,tags\na.jpg,dog\nb.jpg,cat\n")
        self.project = tagfix.open(self.tags)

    def read(self, name, *rows, settle=False):
        rows = [f"b.jpg,dog,{row}" + "," * (4 - row.count(",")) for row in rows]
        (self.folder / name).write_text("\n".join([HEADER, *rows]))
        return self.project.review_files(self.folder / name, settle=settle)

    @property
    def has_dog(self):
        return "dog" in self.project.image("b.jpg").tags

    @property
    def disputed(self):
        return bool(self.project._store.state.standing["disputed"].any())


@pytest.fixture
def desk(tmp_path):
    desk = Desk(tmp_path / "photos")
    with desk.project:
        yield desk


@pytest.mark.parametrize(
    ("rows", "has_dog", "disputed"),
    [
        (["yes,ann,,2024-01-01", "yes,bob,,2024-01-02", "no,cal,,2024-01-03"], True, True),
        (["yes,ann", "no,bob"], False, True),
        (["yes,ann", "no,bob,bulk", "no,cal,bulk"], True, False),
        (["yes,ann", "unsure,bob", "retract,cal"], True, False),
        (["yes,ann,bulk", "yes,bob,bulk", "no,cal,bulk"], True, True),
        (["no,ann,,,1", "yes,ann,,,2", "unsure,ann,,,3"], True, False),
        (["yes,ann,,,1", "yes,ann,,,2", "no,bob"], False, True),
        (["no,ann,,2024-01-01", "yes,ann,,2024-01-02"], True, False),
        (["yes,ann,,2024-01-01", "retract,ann,,2024-01-02"], False, False),
        (["no,ann,,2099-01-01", "yes,ann,,2099-01-02"], True, False),
    ],
)
def test_pooling_gives_one_result_in_any_order(desk, rows, has_dog, disputed):
    for order in permutations(rows):
        for row in order:
            desk.read(f"{rows.index(row)}.csv", row)
        assert (desk.has_dog, desk.disputed) == (has_dog, disputed), order
        while desk.project.history.undo():
            pass


def test_every_answer_is_kept_for_the_learner_and_for_colleagues(desk, tmp_path):
    desk.read("v.csv", "yes,ann,,,1", "no,ann,,,2", "no,bob", "yes,cal,bulk", "unsure,dan")
    desk.read("lead.csv", "yes,lead", settle=True)
    answers = desk.project._store.state.seen_answers[["reviewer", "look", "present", "final"]].tolist()
    assert answers == [("ann", 1, 1, 0), ("ann", 2, 0, 0), ("bob", 1, 0, 0), ("lead", 1, 1, 1)]
    (tmp_path / "all.csv").write_text(text := desk.project.history.verdicts_csv())
    other = Desk(tmp_path / "copy")
    with other.project:
        assert other.project.review_files(tmp_path / "all.csv").recorded == 6
        assert other.has_dog
        assert other.project.history.verdicts_csv() == text


def test_a_tie_leaves_the_file_as_it_is_also_after_an_export(desk):
    desk.read("ann.csv", "yes,ann")
    desk.project.export(in_place=True)
    ((standing, overruled),) = desk.read("bob.csv", "no,bob").conflicts
    assert (standing.reviewer, overruled.reviewer) == ("ann", "bob")
    assert desk.has_dog
    assert not desk.project.export(in_place=True).changes


def test_a_settled_verdict_is_final_until_it_is_settled_again(desk):
    desk.read("lead.csv", "yes,lead", settle=True)
    review = desk.read("late.csv", "no,ann", "no,bob", "no,lead")
    assert (desk.has_dog, desk.disputed) == (True, False)
    assert "do not decide" in review.notes[0]
    desk.read("again.csv", "no,boss", settle=True)
    desk.read("lead.csv", "yes,lead", settle=True)
    assert not desk.has_dog


@pytest.mark.parametrize("time", ["", "2099-01-01"])
def test_a_file_that_is_read_again_does_not_undo_a_correction(desk, time):
    desk.read("answers.csv", f"no,ann,,{time}")
    desk.project.review([Verdict("b.jpg", "dog", "yes", reviewer="ann")])
    assert desk.read("answers.csv", f"no,ann,,{time}").recorded == 0
    assert desk.read("answers (1).csv", f"no,ann,,{time}").recorded == 0
    assert desk.read("answers.csv", f"no,ann,,{time}", "unsure,bob").recorded == 1
    assert desk.has_dog


def test_a_file_that_is_rewritten_or_was_undone_is_read_anew(desk):
    for answer in ("yes", "no", "yes"):
        desk.read("v.csv", f"{answer},ann")
        assert desk.has_dog == (answer == "yes")
    desk.project.history.undo()
    assert desk.read("v.csv", "yes,ann").recorded == 1


def test_a_correction_replaces_the_last_look(desk):
    desk.read("v.csv", "yes,ann,,,1", "yes,ann,,,2.0")
    desk.project.review([Verdict("b.jpg", "dog", "no", reviewer="ann")])
    assert [(v.look, v.present) for v in desk.project.history.verdicts()] == [(1, "yes"), (2, "no")]
    with pytest.raises(tagfix.TagfixError, match="line 2: 'second' is no look"):
        desk.read("v.csv", "yes,ann,,,second")


def test_an_edit_replaces_unseen_verdicts_and_says_where_a_seen_one_stands(desk):
    desk.read("bulk.csv", "yes,ann,bulk", "yes,bob,bulk")
    assert not desk.project.edit.tags(["b.jpg"], remove=["dog"]).notes
    assert not desk.has_dog
    desk.read("seen.csv", "yes,cal")
    assert desk.project.edit.tags(["b.jpg"], remove=["dog"]).notes
    assert desk.has_dog


def test_a_verdict_that_loses_the_vote_carries_nothing_through_the_rules(desk):
    desk.project.vocabulary.add("animal")
    desk.project.rules.add([tagfix.Rule("dog", "implies", "animal")])
    desk.read("ann.csv", "yes,ann")
    assert "animal" in desk.project.image("b.jpg").tags
    desk.read("others.csv", "no,bob", "no,cal", "no,dan", "yes,eve")
    assert desk.project.image("b.jpg").tags == ("cat",)


def test_one_persons_verdicts_can_be_set_aside_and_that_can_be_undone(desk):
    desk.read("v.csv", "yes,ann", "no,cal")
    desk.project.history.set_aside("cal")
    desk.read("more.csv", "no,cal,,,2")
    assert (desk.has_dog, desk.disputed) == (True, False)
    desk.project.history.undo()
    desk.project.history.undo()
    assert (desk.has_dog, desk.disputed) == (False, True)


def test_an_answer_in_a_table_follows_a_rename(desk):
    desk.project.vocabulary.rename("dog", "hound")
    desk.read("v.csv", "yes,ann")
    assert desk.project.image("b.jpg").tags == ("cat", "hound")


@pytest.mark.parametrize("seed", range(3))
def test_votes_taken_one_by_one_equal_those_replayed_at_once(seed):
    random, count = np.random.default_rng(seed), 700
    answers = random.choice(5, count, p=[0.4, 0.4, 0.1, 0.05, 0.05])
    rows = new_verdicts(random.integers(0, [6, 600, 600][seed], count), answers, "", random.choice(2, count))
    rows["reviewer"], rows["look"] = random.choice(["ann", "bob", "cal"], count), random.integers(1, 3, count)
    rows["authority"] = random.choice(list(Authority), count, p=[0.8, 0.1, 0.05, 0.05])
    rows["position"] = np.arange(count)
    votes = Votes.replayed(rows[:0], ())
    for place in range(count):
        votes = votes.after(rows[place : place + 1])
    replayed, fields = Votes.replayed(rows, ()), ["key", "position", "answer", "disputed"]
    assert votes.standing.rows[fields].tolist() == replayed.standing.rows[fields].tolist()
    assert votes.latest.rows[fields].tolist() == replayed.latest.rows[fields].tolist()


def test_a_no_on_one_of_two_merged_tags_does_not_dispute_a_yes_on_the_other():
    rows = new_verdicts(np.array([0, 1 << 32]), np.array([Answer.YES, Answer.NO]), "", Origin.SEEN)
    rows["reviewer"], rows["position"] = ["ann", "bob"], [1, 2]
    standing = Votes.replayed(rows, [TagEdit("rename", 0, 1, position=3)]).standing.rows
    assert standing[["answer", "disputed"]].tolist() == [(Answer.YES, False)]
