"""One data set with all its splits: its project, protected splits, and the splits' own verdicts."""

import json
import shutil
from itertools import product

import numpy as np
import pytest
from PIL import Image

import tagfix
from formats.files import contents, lay_out
from formats.hub import loaded
from tagfix import Verdict
from tagfix_app.cli.app import run_command

SPLITS = ("train", "val", "test")


@pytest.fixture
def folder(tmp_path):
    lines = "".join(json.dumps({"file_name": f"{n}.jpg", "tags": ["dog"]}) + "\n" for n in "ab")
    files = {f"{split}/metadata.jsonl": lines for split in SPLITS}
    files |= {f"{split}/{n}.jpg": f"{split} {n}" for split in SPLITS for n in "ab"}
    return lay_out(tmp_path / "pets", files)


def own_files(folder):
    return {name: data for name, data in contents(folder).items() if ".tagfix" not in name}


def verdicts_of(project):
    return {(each.image, each.tag, each.present) for each in project.history.verdicts()}


def test_one_export_changes_each_splits_file_and_one_restore_undoes_it(folder):
    before = own_files(folder)
    with tagfix.open(folder) as project:
        assert project.splits == dict.fromkeys(SPLITS, 2)
        assert list(project.images(where="split:val").paths()) == ["val/a.jpg", "val/b.jpg"]
        project.review([Verdict("train/a.jpg", "cat", "yes"), Verdict("test/b.jpg", "dog", "no")])
        assert [path.parent.name for path in project.export(in_place=True).files] == ["train", "test"]
        assert [item.tags for item in tagfix.inspect(folder / "train").items] == [("dog", "cat"), ("dog",)]
        assert [item.tags for item in tagfix.inspect(folder / "test").items] == [("dog",), ()]
        project.restore()
    assert own_files(folder) == before


def test_a_protected_split_takes_only_what_a_person_saw(folder, tmp_path, capsys):
    table = tmp_path / "v.csv"
    table.write_text("image,tag,present,source\n" + "".join(f"{s}/a.jpg,cat,yes,bulk\n" for s in SPLITS))
    assert run_command(["review", str(folder), str(table)]) == 0
    out, err = capsys.readouterr()
    assert "1 verdict" in out and "1 in val and 1 in test" in err and "--unprotect val" in err
    assert run_command(["review", str(folder), str(table), "--unprotect", "val"]) == 0
    assert run_command(["review", str(folder), str(table), "--unprotect", "dev"]) == 1
    assert "train, val, test" in capsys.readouterr().err
    with tagfix.open(folder) as project:
        assert project.protected_splits == ["val", "test"]
        assert {image for image, _, _ in verdicts_of(project)} == {"train/a.jpg", "val/a.jpg"}
        unseen = [Verdict("test/a.jpg", "cat", "yes", origin=origin) for origin in ("bulk", "rule", "twin")]
        assert project.review(unseen).left_out == {"test": 3}
        assert project.review([Verdict("test/a.jpg", "cat", "yes")]).recorded == 1


def test_the_whole_offers_the_verdicts_of_splits_that_were_opened_alone(folder):
    with tagfix.open(folder / "train") as train, tagfix.open(folder / "test") as test:
        test.unprotect("test")
        train.review([Verdict("a.jpg", "cat", "yes", reviewer="ann"), Verdict("b.jpg", "dog", "no")])
        test.review([Verdict("a.jpg", "dog", "no"), Verdict("b.jpg", "cat", "yes", "bulk")])
    a, b = folder / "test/a.jpg", folder / "test/b.jpg"
    for old, new in ((a, folder / "x"), (b, a), (folder / "x", b)):
        old.rename(new)
    notes = []
    with tagfix.open(folder, progress=tagfix.Progress(on_note=notes.append)) as project:
        assert "train and test" in notes[0] and project.splits_reviewed_alone() == ["train", "test"]
        project.review([Verdict("train/b.jpg", "dog", "yes")])
        review = project.bring_in_verdicts()
        assert (review.recorded, review.left_out) == (2, {"test": 1})
        later = ("train/b.jpg", "dog", "yes")
        assert verdicts_of(project) == {("train/a.jpg", "cat", "yes"), ("test/b.jpg", "dog", "no"), later}
        assert "ann" in {verdict.reviewer for verdict in project.history.verdicts()}
        assert project.splits_reviewed_alone() == [] and project.bring_in_verdicts().recorded == 0
        project.history.undo()
        assert verdicts_of(project) == {later}


def test_the_command_lists_the_splits_and_brings_in_a_folders_verdicts(tmp_path, capsys):
    images = [f"{split}/a.jpg" for split in SPLITS]
    lay_out(tmp_path, {image[:-3] + "txt": "dog, sea" for image in images}, images)
    with tagfix.open(tmp_path / "val") as val:
        val.review([Verdict("a.jpg", "sea", "no")])
        val.vocabulary.rename("dog", "hound")
    assert run_command(["splits", str(tmp_path)]) == 0
    assert capsys.readouterr().out.splitlines()[1:] == ["train,1,no,no", "val,1,yes,yes", "test,1,yes,no"]
    assert run_command(["splits", str(tmp_path), "--bring-in"]) == 0
    err = capsys.readouterr().err
    assert "Brought in 1 verdict" in err and "such as renames" in err


def test_three_splits_cleaned_in_place_and_exported_without_leaks_load_with_the_decided_tags(tmp_path):
    folder, tags = tmp_path / "pets", {"a.jpg": ["dog"], "b.jpg": ["cat", "sea"], "c.jpg": ["owl"]}
    lines = "".join(json.dumps({"file_name": name, "tags": own}) + "\n" for name, own in tags.items())
    lay_out(folder, {f"{split}/metadata.jsonl": lines for split in SPLITS})
    for seed, (split, name) in enumerate(product(SPLITS, tags)):
        blotches = np.random.default_rng(seed).integers(0, 256, (12, 16, 3), np.uint8)
        Image.fromarray(blotches).resize((320, 240), Image.BICUBIC).save(folder / split / name)
    shutil.copy(folder / "test/a.jpg", folder / "train/a.jpg")
    Image.open(folder / "val/c.jpg").resize((200, 150)).save(folder / "train/c.jpg", quality=60)
    (tmp_path / "v.csv").write_text("image,tag,present\ntrain/b.jpg,sea,no\ntest/a.jpg,sea,yes\n")
    for arguments in (
        ["review", tmp_path / "v.csv"],
        ["export", "--in-place"],
        ["export", "--out", tmp_path / "clean", "--with-images", "--without-leaks"],
    ):
        assert run_command([arguments[0], str(folder), *map(str, arguments[1:])]) == 0
    decided = {
        "train": tags | {"b.jpg": ["cat"]},
        "validation": tags,
        "test": tags | {"a.jpg": ["dog", "sea"]},
    }
    assert loaded(folder) == decided
    assert loaded(tmp_path / "clean") == decided | {"train": {"b.jpg": ["cat"]}}
