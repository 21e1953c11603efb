"""Dividing a review, answering a share elsewhere, and settling what is disputed."""

import csv
import shutil
from collections import Counter
from itertools import combinations

import pytest

import tagfix
from tagfix import Verdict
from tagfix.team.assigning import divide
from tagfix_app.cli.app import run_command


def rows_of(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.reader(file))


def fill_in(share, answer, to):
    header, *rows = rows_of(share)
    with to.open("w", newline="") as file:
        csv.writer(file).writerows([[*header, "present"], *([*row, answer] for row in rows)])
    return to


@pytest.mark.parametrize(("reviewers", "answers"), [(1, 50), (2, 101), (3, 600), (4, 90), (7, 1400)])
def test_shares_are_equal_and_every_two_reviewers_have_questions_in_common(reviewers, answers):
    shares = divide(reviewers, answers, answers)
    sizes = [len(set(share)) for share in shares]
    assert sum(sizes) == answers
    assert max(sizes) - min(sizes) <= 1
    asked = Counter(place for share in shares for place in share)
    assert sorted(asked) == list(range(len(asked)))
    for share in shares * (reviewers > 1):
        assert sum(asked[place] > 1 for place in share) == pytest.approx(min(60, len(share) / 2), abs=3)
    for one, other in combinations(shares, 2):
        assert set(one[: len(one) // 2]) & set(other[: len(other) // 2])


def test_a_share_from_a_spreadsheet_counts_as_its_reviewers_whatever_it_is_called(learned_harbour, tmp_path):
    project, out = learned_harbour, tmp_path / "shares"
    given = project.team.assign(["ann", "bob", "cal"], 60, out)
    assert [(each.questions, each.common, each.answered) for each in given] == [(20, 10, 0)] * 3
    assert rows_of(out / "ann.csv")[0] == ["image", "tag", "look"]
    project.review_files(
        fill_in(out / "ann.csv", "yes", tmp_path / "Copy of Ann (1).csv"),
        fill_in(out / "bob.csv", "no", tmp_path / "done.csv"),
        fill_in(out / "cal.csv", "", tmp_path / "cal.csv"),
    )
    assert [each.answered for each in project.team.assignments()] == [20, 20, 0]
    assert {str(each) for each in project.team.disputes()} == {"yes: ann; no: bob"}
    assert len(project.team.disputes()) == len(project.suggestions(state="disputed")) == 10
    project.team.assign(["dan"], 20, out)
    assert project.team.assignments()[-1].common == 0


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["ann", "Ann"], "named twice"),
        (["../ann"], "name a file"),
        ([" "], "name 1 to"),
        (["a", "old"], "exists"),
    ],
)
def test_nothing_is_written_for_unfit_names(project, tmp_path, names, cause):
    (tmp_path / "shares").mkdir()
    (tmp_path / "shares/old.csv").write_text("answers")
    with pytest.raises(tagfix.TagfixError, match=cause):
        project.team.assign(names, 10, tmp_path / "shares")
    assert [path.read_text() for path in (tmp_path / "shares").iterdir()] == ["answers"]


def test_a_share_is_answered_on_a_copy_that_lacks_an_image_and_a_tag(opened, tmp_path):
    lead = opened({"a.png": ["dog"], "b.png": ["cat"], "c.png": ["cat"]})
    shutil.copytree(lead.root, tmp_path / "copy", ignore=shutil.ignore_patterns(".*", "c.png", "*.jsonl"))
    (tmp_path / "copy/tags.csv").write_text("image,tags\na.png,cat\nb.png,cat\n")
    (tmp_path / "ann.csv").write_text("image,tag,look\na.png,dog,1\nc.png,dog,1\nb.png,cat,2\n")
    with tagfix.open(tmp_path / "copy") as copy:
        share = copy.team.open_share(tmp_path / "ann.csv")
        assert (share.reviewer, share.missing) == ("ann", ["c.png"])
        copy.review([share.questions()[0].verdict("no"), Verdict("b.png", "cat", "yes", reviewer="eve")])
    with tagfix.open(tmp_path / "copy") as copy:
        share = copy.team.open_share(tmp_path / "ann.csv")
        assert [each.answer for each in share.questions()] == ["no", None]
        (tmp_path / "back.csv").write_text(share.answers_csv())
    lead.review_files(tmp_path / "back.csv")
    assert [(v.image, v.present, v.reviewer) for v in lead.history.verdicts()] == [("a.png", "no", "ann")]


def say(project, image, tag, **answers):
    project.review(Verdict(image, tag, answer, reviewer=name) for name, answer in answers.items())


def test_disputes_are_listed_counted_and_settled(collection, capsys):
    folder = collection({"a.png": ["dog"], "b.png": ["cat"]})
    with tagfix.open(folder) as project:
        say(project, "a.png", "dog", ann="no", bob="no", cal="yes")
        say(project, "b.png", "fox", ann="yes", bob="no", cal="unsure")
        tie, majority = project.team.disputes()
        assert (tie.is_tied, tie.present, str(majority)) == (True, False, "yes: cal; no: ann, bob")
        assert len(project.suggestions(state="disputed")) == 2
        assert project.status().disputed == 2
        assert "2 disputed pairs to settle, of which 1 tied" in project.inspector.report_html()
        project.review([majority.settled("yes")])
        assert (list(project.team.disputes()), project.image("a.png").tags) == ([tie], ("dog",))
    assert run_command(["suggestions", str(folder), "--state", "disputed"]) == 0
    assert capsys.readouterr().out.splitlines()[1:] == ["b.png,fox,add,"]
    assert run_command(["check", str(folder)]) == 1
    assert capsys.readouterr().out.splitlines()[1:] == ["dispute,b.png,fox,yes: ann; no: bob"]


def test_the_rules_follow_when_somebody_is_set_aside_and_counted_again(opened):
    project = opened({"a.png": ["dog", "animal"], "b.png": ["cat"], "c.png": ["cat"], "d.png": ["cat"]})
    project.rules.add([tagfix.Rule("dog", "implies", "animal")])
    say(project, "b.png", "dog", ann="yes", cal="no")
    say(project, "c.png", "dog", ann="yes", cal="yes")
    say(project, "d.png", "dog", cal="yes")
    say(project, "d.png", "dog", ann="unsure")

    def having(tag):
        return [path[0] for path in project.images(tag=tag).paths()]

    project.history.set_aside("cal")
    assert having("dog") == having("animal") == ["a", "b", "c"]
    project.history.set_aside("cal", False)
    assert having("dog") == having("animal") == ["a", "c", "d"]
    project.history.undo()
    assert having("dog") == having("animal") == ["a", "b", "c"]
