import csv
import io
import json
from itertools import groupby

import numpy as np
import pytest

import tagfix
from harbour import TAGS
from tagfix.audit.draw import Design, Population
from tagfix.audit.estimate import Finding, Tally, figures
from tagfix.keys import pair_keys
from tagfix_app.cli.app import run_command


def true_figures(harbour, project, tags=TAGS):
    held = {(image.path, tag) for image in project.images() for tag in image.tags if tag in tags}
    true = {(image, tag) for image, own in harbour.truth.items() for tag in own if tag in tags}
    return len(held & true) / len(held), len(held & true) / len(true)


@pytest.mark.parametrize("tag", [None, "boat"])
def test_asking_about_every_pair_gives_the_truth_as_it_was_at_the_draw(harbour, project, tag):
    project.review(each.accepted("bulk") for each in project.suggestions(limit=15))
    precision, recall = true_figures(harbour, project, [tag] if tag else TAGS)
    project.start_audit(5000, tag=tag)
    audit = harbour.audit(project)
    assert audit.answered == len(harbour.truth) * (1 if tag else len(TAGS))
    assert (audit.precision.estimate, audit.recall.estimate) == pytest.approx((precision, recall))
    assert max(audit.precision.half_width, audit.recall.half_width) < 0.02
    assert (audit.outdated, project.errors_left()[tag].estimate) == (False, 0)


@pytest.mark.parametrize(
    ("model", "slips", "looks"),
    [("right", 0.05, 1), ("right", 0.05, 2), ("blind", 0.02, 2), ("misleading", 0, 2)],
)
def test_the_intervals_hold_whatever_the_model_believes_and_however_often_one_slips(model, slips, looks):
    random = np.random.default_rng(0)
    keys, tagged = pair_keys(np.arange(20_000), 0), random.random(20_000) < 0.2
    chances = random.beta(0.3, 3, len(keys))
    errors = random.random(len(keys)) < chances
    believed = {"right": chances, "blind": 0 * chances, "misleading": 0.3 * (chances < 0.01)}[model]
    design = Design(Population(keys, np.array([0]), keys, tagged, believed, np.zeros(1)), 300)
    right = (tagged & ~errors).sum()
    truth, held = (right / tagged.sum(), right / (tagged != errors).sum()), []
    for _ in range(60):
        draw = design.draw(300, random)
        first, second = errors[draw.keys] != (random.random((2, 300)) < slips)
        again = np.where(second, Finding.CONFIRMED, Finding.WITHDRAWN) if looks == 2 else Finding.WAITING
        found = figures(
            Tally.of(draw.sizes, draw.strata, np.where(first, again, Finding.AGREES)), draw.tagged
        )
        held.append([each.low <= true <= each.high for each, true in zip(found, truth, strict=False)])
    assert np.mean(held, axis=0).min() >= 0.9


def test_an_audit_is_paused_resumed_and_extended(harbour):
    with harbour.open() as project:
        questions = list(project.start_audit(100, seed=1).questions)
        harbour.answer(project, questions[:40])
    with harbour.open() as project:
        (paused,) = project.audits()
        assert (paused.answered, paused.remaining - paused.awaiting_second_look) == (40, 60)
        done = harbour.audit(project)
        project.extend_audit(done.answers_to_halve)
        longer = harbour.audit(project)
        assert longer.questions[:100] == done.questions[:]
        assert {verdict.origin for verdict in project.history.verdicts()} == {"audit"}
    widths = [max(each.precision.half_width, each.recall.half_width) for each in (done, longer)]
    assert 0.3 < widths[1] / widths[0] < 0.7


def test_questions_on_one_image_come_together(project):
    project.start_audit(200, seed=0)
    questions = project.extend_audit(200).questions
    for part in (questions[:200], questions[200:]):
        images = [image for image, _ in groupby(each.image for each in part)]
        assert len(images) == len(set(images)) < 200


def test_a_second_look_withdraws_a_slip_and_measures_the_rate(harbour, project):
    precision, recall = true_figures(harbour, project)
    questions = project.start_audit(400, seed=0).questions
    right = [
        each for each in questions if (each.tag in project.image(each.image).tags) == harbour.shows(each)
    ]
    harbour.answer(project, questions)
    project.review(each.verdict("no" if harbour.shows(each) else "yes") for each in right[::20])
    (waiting,) = project.audits()
    assert waiting.remaining == len(waiting.second_looks) == 400 - len(right) + len(right[::20])
    assert {(each.answer, each.look) for each in waiting.second_looks} == {(None, 2)}
    done = harbour.audit(project)
    assert 0.03 < done.slip_rate.estimate < 0.06 < done.slip_rate.high < waiting.slip_rate.high
    for name, truth in (("precision", precision), ("recall", recall)):
        before, after = getattr(waiting, name), getattr(done, name)
        assert before.low <= truth <= before.high and after.low <= truth <= after.high
        assert after.half_width < before.half_width
    assert all((each.tag in project.image(each.image).tags) == harbour.shows(each) for each in questions)


def test_a_later_audit_asks_a_pair_again_as_a_look_of_its_own(harbour, project):
    project.start_audit(5000, tag="boat")
    harbour.audit(project)
    again = project.start_audit(5000, tag="boat")
    assert (again.answered, {each.look for each in again.questions}) == (0, {2, 3})
    assert harbour.audit(project).precision.estimate == 1


def test_unsure_answers_widen_the_intervals(harbour, project):
    questions = project.start_audit(200, seed=0).questions
    harbour.answer(project, questions)
    (sure,) = project.audits()
    project.review(each.verdict("unsure") for each in questions[::8])
    (unsure,) = project.audits()
    assert unsure.unsure == 25
    assert unsure.recall.half_width > sure.recall.half_width
    assert unsure.precision.half_width > sure.precision.half_width


def test_only_other_changes_outdate_an_audit(harbour, project):
    harbour.answer(project, project.start_audit(100, seed=0).questions)
    figures = project.audits()[0].recall
    harbour.learn(project)
    project.vocabulary.rename("boat", "ship")
    assert not project.audits()[0].outdated
    project.review(each.accepted("bulk") for each in project.suggestions(limit=7))
    assert (project.audits()[0].later_changes, project.audits()[0].recall) == (7, figures)
    project.history.undo()
    assert not project.audits()[0].outdated


def test_a_pipeline_audits_and_requires_lower_bounds(harbour, project, capsys):
    folder, answers = str(harbour.folder), harbour.folder.parent / f"{harbour.folder.name}.csv"
    precision, _ = true_figures(harbour, project)
    project.close()

    def run(*arguments):
        return run_command([arguments[0], folder, *arguments[1:]]), capsys.readouterr().out

    assert run("audit", "--json")[0] == 1

    def answer(questions):
        header, *rows = csv.reader(io.StringIO(questions))
        assert header == ["image", "tag", "look"]
        lines = [f"{','.join(row)},{'yes' if row[1] in harbour.truth[row[0]] else 'no'}\n" for row in rows]
        answers.write_text("".join(["image,tag,look,present\n", *lines]), "utf-8")
        run("review", str(answers))
        return [look for *_, look in rows]

    questions = run("audit", "--questions", "150", "--seed", "3")[1]
    assert json.loads(run("audit", "--json")[1])["recall"] == {"estimate": None, "low": 0, "high": 1}
    assert json.loads(run("status", "--json")[1])["errors_high"] is None
    assert answer(questions) == ["1"] * 150
    assert set(answer(run("audit", "--remaining")[1])) == {"2"}
    assert run("audit", "--remaining")[1].split() == ["image,tag,look"]
    result = json.loads(run("audit", "--json")[1])
    assert result["answered"] == 150
    assert result["precision"]["low"] <= precision <= result["precision"]["high"]
    assert run("audit", "--require-precision", "0.7", "--require-recall", "0.5")[0] == 0
    assert run("audit", "--require-recall", str(result["recall"]["estimate"]))[0] == 1
    assert json.loads(run("status", "--json")[1])["audit"] == result
    run("export", "--in-place", "--accept-above", "0.9")
    assert run("audit", "--require-precision", "0.7")[0] == 1


def test_a_new_commands_name_alone_opens_the_folder(tmp_path, monkeypatch):
    opened = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("typer.core.TyperGroup.__call__", lambda _, arguments, **__: opened.append(arguments))
    (tmp_path / "audit").mkdir()
    for arguments in (["audit"], ["audit", "--project", "p"], ["audit", "photos"], ["status"]):
        run_command(arguments)
    assert [each[0] for each in opened] == ["open", "open", "audit", "status"]


@pytest.mark.parametrize("how", [{"questions": 0}, {"tag": "ferry"}, {"seed": -1}])
def test_bad_arguments_start_no_audit(harbour, how):
    with harbour.open() as project:
        with pytest.raises(tagfix.TagfixError):
            project.start_audit(**how)
        assert not project.audits()
