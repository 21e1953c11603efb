"""How reliable each person is, and when that cannot be told."""

import math

import numpy as np
import pytest
from scipy import sparse
from scipy.stats import beta

import tagfix
from tagfix import Verdict
from tagfix.team.accuracy import Judged, annotator_accuracy, commonest_mistakes
from tagfix.team.slip_rates import estimate_slips
from tagfix_app.cli.app import run_command


def judged(*rows):
    """Each row is an image, a tag, what was said, and its chance of being wrong."""
    return Judged(*map(np.array, zip(*rows, strict=True)))


def test_answers_that_are_plainly_right_or_wrong_give_jeffreys_interval():
    answers = judged(*((image, 0, True, float(image < 10)) for image in range(50)))
    assert annotator_accuracy(answers) == pytest.approx((0.8, *beta.interval(0.95, 40.5, 10.5)), abs=0.005)


def test_answers_that_nothing_could_check_leave_the_interval_wide():
    _, low, high = annotator_accuracy(judged(*((image, 0, True, 0.03) for image in range(500))))
    assert high - low > 0.9


def test_one_tag_in_the_place_of_another_is_one_mistake():
    right = [(image, 1, True, 0.0) for image in range(5)]
    confused = [row for image in (5, 6, 7) for row in ((image, 1, True, 1.0), (image, 4, False, 1.0))]
    answers = judged(*right, *confused, (0, 7, False, 1.0), (1, 7, False, 1.0))
    assert annotator_accuracy(answers)[0] == pytest.approx(0.5)
    assert commonest_mistakes(answers) == [(1, 4, 3), (-1, 7, 2)]


def test_the_careless_reviewer_ranks_last_and_can_be_set_aside(collection, capsys):
    images = [f"{number}.png" for number in range(60)]
    folder = collection({image: ["dog"] for image in images})
    with tagfix.open(folder) as project:
        for name, asked, slips in (("ann", 60, 0), ("bob", 60, 0), ("cal", 60, 15), ("dan", 3, 0)):
            project.review(
                Verdict(image, "dog", "no" if 0 <= place - 20 < slips else "yes", reviewer=name)
                for place, image in enumerate(images[:asked])
            )
        ann, _, cal, dan = project.team.people()
    assert cal.low < 0.75 < cal.high < ann.low
    assert cal.habits == ("leaves out dog (about 15 times)",)
    assert math.isnan(dan.accuracy)
    assert run_command(["reviewers", str(folder), "--set-aside", "cal"]) == 0
    assert run_command(["check", str(folder)]) == 0
    capsys.readouterr()
    assert run_command(["reviewers", str(folder)]) == 0
    printed = capsys.readouterr()
    header, _, _, careless, unknown = printed.out.splitlines()
    assert (header, unknown) == ("name,kind,answers,accuracy,low,high", "dan,reviewer,3,,,")
    assert careless.startswith("cal,reviewer,60,0.7")
    assert "cal: set aside" in printed.err
    assert "Cannot tell for 1 of 4" in printed.err


def test_reviewers_who_see_what_the_model_is_blind_to_are_not_blamed():
    random, count = np.random.default_rng(0), 480
    truth = random.random(count) < 0.4
    asked = (np.arange(count)[:, None] % 3 == np.arange(3)) | (np.arange(count) < 60)[:, None]
    said = truth[:, None] != (random.random((count, 3)) < (0.03, 0.03, 0.25))
    yes, no = (sparse.csr_array(1.0 * (asked & each)) for each in (said, ~said))
    found = estimate_slips(yes, no, np.zeros(count, bool), np.full(count, 0.01), np.full(count, -1))
    assert found.accuracies[:, 0] == pytest.approx([0.97, 0.97, 0.75], abs=0.08)


def test_annotators_are_compared_once_the_pictures_were_learned_from(tmp_path):
    random, count = np.random.default_rng(0), 120
    images, classes = [f"{number}.png" for number in range(count)], np.arange(count) % 3
    np.savez(tmp_path / "f.npz", ids=images, features=4 * np.eye(3)[classes] + random.normal(size=(count, 3)))
    names = {"ann": ["coast", "forest", "street"], "cal": ["coast", "coast", "street"]}
    names["bob"] = names["ann"]
    rows = [
        f"{image},{who},{names[who][own]}"
        for image, own in zip(images, classes, strict=True)
        for who in names
    ]
    (tmp_path / "answers.csv").write_text("\n".join(["image,annotator,tags", *rows]))
    with tagfix.open(tmp_path / "answers.csv", jobs=1) as project:
        assert all(math.isnan(each.accuracy) for each in project.team.people())
        project.run(1, views={"image": tmp_path / "f.npz"})
        cal = project.team.people()[-1]
    assert (cal.name, cal.kind, cal.answers) == ("cal", "annotator", count)
    assert cal.low < 2 / 3 < cal.high
    assert cal.habits[0].startswith("says coast for forest")
