import math

import pytest

from tagfix import Verdict


def test_before_learning_there_is_no_estimate(harbour):
    with harbour.open() as project:
        status = project.status()
    assert math.isnan(status.errors_left)
    assert (status.next_step, status.headline) == ("learn", "No estimate of the errors left")


def test_unseen_acceptances_are_counted_apart_and_keep_their_mistakes(harbour, project):
    first = project.suggestions(action="add")[0]
    project.review([first.accepted()])
    batch, before = project.suggestions(), project.status()
    project.review(each.accepted("bulk") for each in batch)
    after = project.status()
    assert (after.seen, sum(after.unseen)) == ((1, 0, 0), len(batch))
    assert after.expected_mistakes == pytest.approx(batch.expected_mistakes, rel=1e-4)
    fixed = sum(2 * each.probability - 1 for each in batch)
    assert after.errors_left == pytest.approx(before.errors_left - fixed, rel=1e-4)
    assert (after.check, after.next_step) == ("unchecked", "audit")
    assert "unchecked" in after.headline


def test_an_audit_backs_or_contradicts_the_model(harbour, project):
    project.review(each.accepted("bulk") for each in project.suggestions())
    questions = project.start_audit(150, seed=0).questions
    assert "Finish the audit" in project.status().reason
    harbour.answer(project, questions)
    assert project.status().check == "backed"
    project.review(Verdict(each.image, each.tag, "yes") for each in questions)
    status = project.status()
    assert status.check == "contradicted"
    assert status.headline.endswith("by the audit")


def test_a_spot_check_measures_the_share_of_mistakes(project):
    batch = project.suggestions()
    check = project.spot_check(batch, seed=0)
    assert len({(card.image, card.tag) for card in check.cards}) == 20
    assert "Nobody has checked" in check.describe([])
    verdicts = [card.rejected() if place % 5 else card.accepted() for place, card in enumerate(check.cards)]
    share = check.measure(verdicts)
    assert check.expected < share.low < share.estimate == pytest.approx(0.8)
    assert "too sure" in check.describe(verdicts)


def test_a_spot_check_warns_of_rare_tags_and_of_rejections(project, monkeypatch):
    assert not project.spot_check(project.suggestions()).warnings
    project.review(each.rejected() for each in project.suggestions(tag="boat", limit=6))
    (warning,) = project.spot_check(project.suggestions()).warnings
    assert "accepted 0 of 6" in warning
    monkeypatch.setattr("tagfix.audit.spot_check.FEW_EXAMPLES", 1000)
    assert "“water”" in project.spot_check(project.suggestions(tag="water")).warnings[0]
