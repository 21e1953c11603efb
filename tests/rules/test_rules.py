import numpy as np
import pytest

import tagfix
from tagfix_app.cli.app import run_command

TAGS = {
    "a.png": ["puppy"],
    "b.png": ["dog", "animals", "day"],
    "c.png": ["cat", "night"],
    "d.png": ["day", "night"],
}


def rules(*sentences):
    return [tagfix.Rule(*sentence.split()) for sentence in sentences]


def tags_of(project, path):
    return set(project.image(path).tags)


@pytest.fixture
def project(opened):
    project = opened(TAGS)
    project.rules.add(rules("puppy implies dog", "dog implies animals", "day excludes night"))
    return project


def test_a_verdict_carries_through_the_rules_and_leaves_with_its_cause(project):
    assert project.review([tagfix.Verdict("c.png", "puppy", "yes")]).carried == 2
    assert tags_of(project, "c.png") == {"cat", "night", "puppy", "dog", "animals"}
    assert [v.origin for v in project.history.verdicts()] == ["seen", "rule", "rule"]
    project.review([tagfix.Verdict("c.png", "puppy", "retract")])
    assert not project.history.verdicts()
    project.review([tagfix.Verdict("b.png", "animals", "no"), tagfix.Verdict("b.png", "night", "yes")])
    assert tags_of(project, "b.png") == {"night"}


def test_no_bulk_verdict_breaks_a_rule(project):
    result = project.edit.tags(["b.png"], add=["night"], remove=["animals"])
    assert (result.recorded, tags_of(project, "b.png")) == (0, set(TAGS["b.png"]))
    assert "would break a rule" in result.notes[0]


def test_broken_rules_are_listed_and_implied_tags_added(project):
    assert [(image, str(rule)) for image, rule in project.rules.broken()] == [
        ("d.png", "day excludes night"),
        ("a.png", "puppy implies dog"),
    ]
    assert project.rules.mend(where="cat") == 0
    assert project.rules.mend() == 2
    assert [image for image, _ in project.rules.broken()] == ["d.png"]


def test_a_cycle_or_a_contradiction_is_refused_with_its_cause(project):
    for change, cause in [
        (lambda: project.rules.add(rules("animals implies puppy")), "cycle: animals implies puppy, which"),
        (lambda: project.rules.add(rules("animals excludes puppy")), "no image could have puppy"),
        (lambda: project.vocabulary.move(["animals"], "dog"), "cycle"),
        (lambda: project.vocabulary.merge(["puppy"], "animals"), "cycle"),
    ]:
        with pytest.raises(tagfix.TagfixError, match=cause):
            change()
    assert len(project.history.steps()) == 1


def test_rules_follow_renames_and_outlast_a_deleted_parent(project):
    project.vocabulary.rename("animals", "creatures")
    project.vocabulary.rename("puppy", "pup")
    project.vocabulary.delete("dog")
    assert project.rules.all() == rules("day excludes night", "pup implies creatures")


def test_a_rule_is_proposed_in_its_direction_until_it_is_dismissed(opened):
    random, tags = np.random.default_rng(0), {}
    for number in range(300):
        kind = ("dog", "bird", "car", "house")[number % 4]
        true = [kind, *["animals"] * (number % 4 < 2)]
        tags[f"{number}.png"] = [tag for tag in true if random.random() > 0.2]
    project = opened(tags)
    implied = [rule for rule in project.rules.propose() if rule.relation == "implies"]
    assert set(implied) == set(rules("dog implies animals", "bird implies animals"))
    assert implied[0].counter_examples == len(project.images(where=f"{implied[0].tag} -animals"))
    project.rules.dismiss(implied)
    assert not set(implied) & set(project.rules.propose())


def test_the_commands_set_and_check_rules(collection, capsys):
    folder = str(collection(TAGS))
    assert run_command(["check", folder]) == 0
    assert run_command(["rule", folder, "day", "--excludes", "night"]) == 0
    capsys.readouterr()
    assert (run_command(["rules", folder]), run_command(["check", folder])) == (0, 1)
    assert capsys.readouterr().out.splitlines()[1::2] == [
        "day,excludes,night,1,1,user",
        "broken rule,d.png,day,day excludes night",
    ]
    assert run_command(["rule", folder, "night", "--excludes", "day", "--remove"]) == 0
    assert run_command(["check", folder]) == 0
