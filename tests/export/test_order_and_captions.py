import json

import pytest

import tagfix
from formats.files import contents, lay_out
from sample_collection import make_sample

BEFORE = {
    "a.txt": "dog, beach, sks, A dog runs on the wet sand.\n",
    "b.txt": "cat, sofa, A cat sleeps on a red sofa.\n",
    "c.txt": "sks, dog, sofa\n",
}


def texts(folder):
    return {name: data.decode() for name, data in contents(folder).items() if name in BEFORE}


@pytest.fixture
def project(tmp_path):
    with tagfix.open(lay_out(tmp_path / "in", BEFORE, ["a.jpg", "b.jpg", "c.jpg"])) as opened:
        yield opened


def arrange(project):
    project.edit.pin(["sks"])
    project.edit.tags(["b.jpg"], add=["sks"])
    project.edit.reorder("c.jpg", ["sofa"])
    project.edit.replace_text("red", "green")


def test_order_pins_and_captions_are_shown_written_and_restored(project):
    arrange(project)
    plan = project.export(in_place=True)
    assert [(change.image, str(change)) for change in plan.changes] == [
        ("a.jpg", "order [sks, dog, beach]"),
        ("b.jpg", "+sks"),
        ("b.jpg", "order [sks, cat, sofa]"),
        ("b.jpg", "caption 'A cat sleeps on a green sofa.'"),
        ("c.jpg", "order [sks, sofa, dog]"),
    ]
    assert texts(project.root) == {
        "a.txt": "sks, dog, beach, A dog runs on the wet sand.\n",
        "b.txt": "sks, cat, sofa, A cat sleeps on a green sofa.\n",
        "c.txt": "sks, sofa, dog\n",
    }
    assert not plan.skipped and not project.export(in_place=True, dry_run=True).changes
    project.restore()
    assert texts(project.root) == BEFORE
    assert len(project.export(in_place=True, dry_run=True).changes) == 5


def test_an_undo_after_the_export_reaches_the_files(project):
    arrange(project)
    project.export(in_place=True)
    while project.history.undo():
        pass
    assert project.images()[0].tags == ("dog", "beach", "sks")
    project.export(in_place=True)
    assert texts(project.root) == BEFORE


@pytest.mark.parametrize("exported", [False, True])
def test_another_programs_caption_and_order_stand(project, exported):
    project.edit.reorder("c.jpg", ["sofa"])
    project.edit.replace_text("red", "green")
    if exported:
        project.export(in_place=True)
    theirs = {"b.txt": "cat, sofa, A cat yawns on a blue sofa.\n", "c.txt": "dog, sks, sofa\n"}
    lay_out(project.root, theirs)
    notes = []
    assert not project.export(in_place=True, progress=tagfix.Progress(on_note=notes.append)).changes
    assert texts(project.root) == BEFORE | theirs
    assert project.images()[2].tags == ("dog", "sks", "sofa")
    assert any(note.startswith("b.jpg, c.jpg: another program") for note in notes) != exported


def test_new_tags_are_written_in_the_order_in_which_they_were_added(project):
    project.edit.tags(["c.jpg"], add=["zebra", "beach"])
    assert project.images()[2].tags == ("sks", "dog", "sofa", "zebra", "beach")
    project.export(in_place=True)
    assert texts(project.root)["c.txt"] == "sks, dog, sofa, zebra, beach\n"


def test_a_format_without_order_says_so_and_lists_no_such_change(project, tmp_path):
    arrange(project)
    plan = project.export(tmp_path / "wide.csv", format="csv-wide", dry_run=True)
    assert "order" not in {change.action for change in plan.changes}
    assert any("order" in loss for loss in plan.losses)


def test_a_query_limits_an_export_in_place(project):
    project.edit.tags(add=["day"])
    assert [change.image for change in project.export(in_place=True, where="cat").changes] == ["b.jpg"]
    assert len(project.export(in_place=True, dry_run=True).changes) == 2


def test_a_part_goes_to_a_new_place_with_its_images_and_without_the_excluded(tmp_path):
    from tagfix.store.decisions import EXCLUSION, Decision

    sample = make_sample(tmp_path / "in", count=12)
    first, *others = sorted(name for name, tags in sample.given.items() if "cat" in tags)
    with sample.open() as project:
        image = project._store.state.catalog.images.ids[first]
        project._store.append("Exclude", decisions=[Decision(EXCLUSION, images=[image], value=True)])
        plan = project.export(tmp_path / "out", where="cat", with_images=True)
        with pytest.raises(tagfix.TagfixError, match="--out"):
            project.export(in_place=True, with_images=True)
    written = contents(tmp_path / "out")
    rows = map(json.loads, written.pop("metadata.jsonl").splitlines())
    assert sorted(row["file_name"] for row in rows) == sorted(written) == others != []
    assert plan.warnings == ["Left out 1 excluded image."]
