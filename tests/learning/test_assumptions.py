import pytest

import tagfix
from tagfix_app.cli.app import run_command


def assumed(project):
    return {each.name: (each.holds, each.source) for each in project.assumptions()}


@pytest.fixture
def classes(sample):
    """Each image has one class, and three are misfiled."""
    true = {image: min(own) for image, own in sample.truth.items() if len(own) == 1}
    misfiled = [image for image, tag in true.items() if tag == "cat"][:3]
    sample.save({image: ["dog" if image in misfiled else tag] for image, tag in true.items()})
    with sample.open() as project:
        sample.learn(project)
        yield project, misfiled


def test_a_misfiled_image_gets_one_row_to_add_and_one_to_remove(classes):
    project, misfiled = classes
    assert assumed(project)["classes"] == (True, "collection")
    for image in misfiled:
        changes = {(s.action, s.tag, s.partner) for s in project.suggestions(image=image)}
        assert changes == {("add", "cat", "dog"), ("remove", "dog", "cat")}


def test_verdicts_overturn_an_assumption(classes):
    project, _ = classes
    images = project.images(tag="bird")[:4]
    project.review(tagfix.Verdict(image.path, tag, "yes") for image in images for tag in ("bird", "tree"))
    project.run(1)
    assert assumed(project)["classes"] == (False, "verdicts")
    assert not any(each.partner for each in project.suggestions(min_probability=0))


def test_a_run_says_what_it_assumed_and_the_user_can_overrule_it(sample, capsys):
    command = ["run", str(sample.folder), "--view", f"image={sample.features}", "--iterations", "1"]
    for flag, expected in [("unlooked=yes", (True, "user")), ("unlooked=auto", (False, "collection"))]:
        assert run_command([*command, "--assume", flag]) == 0
        assert "Assumed: an image can have several tags" in "".join(capsys.readouterr())
        with sample.open() as project:
            assert assumed(project)["unlooked"] == expected


def test_an_unknown_assumption_is_refused(sample, project):
    with pytest.raises(tagfix.TagfixError, match="twins"):
        sample.learn(project, assume={"bursts": True})


def test_unseen_acceptances_are_no_evidence(learned):
    learned.run(reset=True, iterations=1)
    before = {(s.image, s.tag): s.probability for s in learned.suggestions(min_probability=0.05)}
    learned.review([each.accepted("bulk") for each in learned.suggestions()])
    learned.run(reset=True, iterations=1)
    after = {(s.image, s.tag): s.probability for s in learned.suggestions(min_probability=0.05)}
    assert after == pytest.approx({pair: chance for pair, chance in before.items() if chance < 0.5})
