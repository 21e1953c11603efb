import pytest

from harbour import TAGS
from tagfix import Verdict


def true_errors(harbour, project, tags=TAGS):
    return sum(len((set(image.tags) ^ harbour.truth[image.path]) & set(tags)) for image in project.images())


def test_without_random_answers_there_is_no_count(harbour):
    with harbour.open() as project:
        assert (project.status().next_step, project.status().errors_left) == ("learn", None)
        harbour.learn(project)
        harbour.answer(project, project.suggestions(limit=30))
        status = project.status()
        assert (status.errors_left, status.errors_low, status.errors_high) == (None, None, None)
        assert f"{len(project.suggestions(action='add'))} additions" in status.found
        assert "audit of 100 questions" in str(status)
        assert project.errors_left() == {}


def test_unseen_acceptances_are_counted_apart(project):
    project.review([project.suggestions(action="add")[0].accepted()])
    batch = project.suggestions()
    project.review(each.accepted("bulk") for each in batch)
    after = project.status()
    assert (after.seen, sum(after.unseen)) == ((1, 0, 0), len(batch))
    assert (after.check, after.next_step) == ("unchecked", "finish")


def test_the_count_follows_fixes_by_eye_and_ends_with_unseen_changes(harbour, project):
    project.start_audit(150, seed=0)
    assert "Finish the audit" in project.status().reason
    harbour.audit(project)
    before, errors = project.status(), true_errors(harbour, project)
    assert before.errors_low <= errors <= before.errors_high
    assert (before.check, before.errors) == ("backed", project.errors_left()[None])
    harbour.answer(project, project.suggestions(limit=10))
    fixed = errors - true_errors(harbour, project)
    assert project.status().errors_left == pytest.approx(before.errors_left - fixed)
    project.review(each.accepted("bulk") for each in project.suggestions())
    assert project.status().errors_left is None
    project.history.undo()
    project.review([Verdict("000.png", "a tag that nobody was asked about", "yes")])
    assert project.status().errors_left is None


def test_an_audit_of_a_tag_counts_that_tag_alone(harbour, project):
    project.start_audit(100, tag="boat", seed=0)
    harbour.audit(project)
    ((tag, count),) = project.errors_left().items()
    assert tag == "boat"
    assert count.low <= true_errors(harbour, project, ["boat"]) <= count.high


@pytest.mark.parametrize("at_once", [1, 50])
def test_the_informative_order_alone_leads_to_a_count(harbour, project, at_once):
    for _ in range(100 // at_once):
        harbour.answer(project, project.suggestions(order="informative", limit=at_once))
    harbour.learn(project)
    status = project.status()
    assert status.errors_low <= true_errors(harbour, project) <= status.errors_high
    assert 30 <= status.errors.answers < 50
    assert not project.audits()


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
