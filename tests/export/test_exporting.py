import csv
import io

import pytest

import tagfix
from sample_collection import make_sample, pairs
from tagfix import Verdict


def test_an_export_without_decisions_keeps_every_byte(sample, learned, tmp_path):
    learned.export(tmp_path / "out.jsonl")
    assert (tmp_path / "out.jsonl").read_bytes() == sample.metadata.read_bytes()


def test_a_copy_records_nothing_and_overwrites_nothing(sample, learned, tmp_path):
    sure = {(s.image, s.tag) for s in learned.suggestions(min_probability=0.7)}
    learned.export(tmp_path / "out.jsonl", accept_above=0.7)
    assert pairs(sample.on_disk(tmp_path / "out.jsonl")) == pairs(sample.given) ^ sure
    assert sure and not learned.history.verdicts()
    with pytest.raises(tagfix.TagfixError, match="exists"):
        learned.export(sample.metadata)


def test_restore_brings_back_the_bytes_and_takes_back_only_the_bulk_verdicts(sample, learned):
    original = sample.metadata.read_bytes()
    learned.review([learned.suggestions()[0].accepted()])
    plan = learned.export(in_place=True, accept_above=0.6)
    assert [v.source for v in learned.history.verdicts()] == ["seen"] + ["bulk"] * (len(plan.changes) - 1)
    learned.restore()
    assert sample.metadata.read_bytes() == original
    assert [v.source for v in learned.history.verdicts()] == ["seen"]
    assert not learned.suggestions(state="flagged")
    assert len(learned.export(in_place=True, dry_run=True).changes) == 1
    with pytest.raises(tagfix.TagfixError, match="no in-place export"):
        learned.restore()


def test_exports_are_restored_one_after_another(sample, project):
    contents = []
    for answer in ("yes", "no"):
        contents.append(sample.metadata.read_bytes())
        project.review([Verdict(sample.lacking("dog"), "dog", answer)])
        project.export(in_place=True)
    for content in reversed(contents):
        project.restore()
        assert sample.metadata.read_bytes() == content
    assert [v.present for v in project.history.verdicts()] == ["no"]


def test_an_own_export_is_no_new_evidence(tmp_path):
    results = []
    for exported in (False, True):
        sample = make_sample(tmp_path / str(exported))
        with sample.open() as project:
            sample.learn(project)
            project.review([s.accepted() for s in project.suggestions(limit=15)])
            project.export(in_place=True, dry_run=not exported)
        with sample.open() as project:
            project.run(1)
            results.append(list(project.suggestions(min_probability=0.01)))
    assert results[0] == results[1]


def test_undoing_an_exported_verdict_reaches_the_next_export(sample, project):
    project.review([Verdict(sample.holding("dog"), "dog", "no")])
    project.export(in_place=True)
    project.history.undo()
    project.export(in_place=True)
    assert pairs(sample.on_disk()) == pairs(sample.given)


def test_a_file_changed_after_the_plan_is_not_overwritten(sample, learned):
    plan = learned.export(in_place=True, accept_above=0.5, dry_run=True)
    sample.save(theirs := sample.given | {"a/000.png": ["theirs"]})
    with pytest.raises(tagfix.TagfixError, match="changed"):
        plan.write()
    assert sample.on_disk() == theirs
    assert not learned.history.verdicts()


def test_restore_leaves_a_file_that_another_program_changed(sample, project):
    project.review([Verdict("a/000.png", "new", "yes")])
    project.export(in_place=True)
    sample.save(theirs := sample.on_disk() | {"a/002.png": ["theirs"]})
    assert project.restore().changed_since == [sample.metadata]
    assert sample.on_disk() == theirs


def test_the_change_list_says_who_decided_and_holds_no_formula(sample, learned):
    suggestion = next(s for s in learned.suggestions() if s.tag != "tree")
    learned.review([Verdict(suggestion.image, suggestion.tag, suggestion.accepted().present, reviewer="r1")])
    learned.vocabulary.rename("tree", "=tree")
    plan = learned.export(in_place=True, accept_above=0.6, dry_run=True)
    rows = list(csv.DictReader(io.StringIO(plan.changes_csv())))
    (seen,) = [row for row in rows if row["decided_by"] == "verdict by r1"]
    assert float(seen["probability"]) == pytest.approx(suggestion.probability, abs=1e-4)
    assert {row["new_tag"] for row in rows if row["action"] == "rename"} == {"'=tree"}
    assert {row["decided_by"].split()[0] for row in rows} == {"verdict", "bulk", "vocabulary"}
    assert sample.on_disk() == sample.given
