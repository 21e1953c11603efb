import shutil
import sqlite3
from contextlib import closing

import pytest

import tagfix
from sample_collection import make_sample, pairs
from tagfix import Verdict


def test_a_second_writer_is_told_and_a_reader_is_not_hindered(sample, learned):
    with pytest.raises(tagfix.TagfixError, match="another tagfix is using"):
        sample.open()
    with sample.open(read_only=True) as reader:
        assert len(reader.suggestions()) == len(learned.suggestions())
        with pytest.raises(tagfix.TagfixError, match="read-only"):
            reader.review([Verdict("a/000.png", "dog", "yes")])


def test_a_folder_and_its_tag_file_share_a_project(sample, project):
    with tagfix.open(sample.metadata, read_only=True) as other:
        assert other.folder == project.folder


def test_an_export_beside_the_tags_does_not_change_what_the_folder_means(sample, project):
    project.export(sample.folder / "clean.csv")
    with sample.open(read_only=True) as again:
        assert again.source == sample.metadata


def test_a_verdict_follows_an_image_that_moves(sample, project):
    project.review([Verdict("a/000.png", "new", "yes")])
    (sample.folder / "a/000.png").rename(sample.folder / "b/moved.png")
    sample.save({name.replace("a/000", "b/moved"): own for name, own in sample.given.items()})
    project.refresh()
    assert "new" in project.image("b/moved.png").tags


def test_a_move_to_two_equal_files_is_not_guessed(sample, project):
    project.review([Verdict("a/000.png", "new", "yes")])
    for name in ("x.png", "y.png"):
        shutil.copy(sample.folder / "a/000.png", sample.folder / name)
    (sample.folder / "a/000.png").unlink()
    sample.save(
        {name: own for name, own in sample.given.items() if name != "a/000.png"} | {"x.png": [], "y.png": []}
    )
    project.refresh()
    assert project.image("x.png").tags == project.image("y.png").tags == ()


def test_verdicts_wait_for_images_that_are_away(sample, learned):
    learned.review([Verdict("a/000.png", "new", "yes")])
    sample.save({name: own for name, own in sample.given.items() if name.startswith("b/")})
    learned.refresh()
    learned.run(1)
    assert not learned.export(in_place=True).changes
    assert all(s.image.startswith("b/") for s in learned.suggestions(min_probability=0))
    sample.save(sample.given)
    learned.refresh()
    assert "new" in learned.image("a/000.png").tags
    assert learned.run(1)[0].verdicts == 1


def test_a_whole_collection_can_move_with_its_project(sample, learned, tmp_path):
    learned.close()
    moved = sample.folder.rename(tmp_path / "elsewhere")
    with tagfix.open(moved, refresh=False) as project:
        assert project.root == moved
        assert project.run(1)[0].step == 2


def test_another_programs_change_stands_and_flags_the_verdict(sample, project):
    image = sample.holding("dog")
    project.review([Verdict(image, "dog", "yes")])
    sample.save(sample.given | {image: ["theirs"]})
    project.refresh()
    assert project.image(image).tags == ("theirs",)
    assert [(s.image, s.tag) for s in project.suggestions(state="flagged")] == [(image, "dog")]
    assert not project.export(in_place=True).changes


def test_a_deleted_tag_can_be_used_again_later(sample, project):
    project.vocabulary.delete("dog")
    project.export(in_place=True)
    sample.save(sample.on_disk() | {sample.holding("dog"): ["dog"]})
    project.refresh()
    assert [image.path for image in project.images(tag="dog")] == [sample.holding("dog")]


def test_swapped_names_survive_an_export_and_a_later_change(sample, project):
    for old, new in [("cat", "spare"), ("dog", "cat"), ("spare", "dog")]:
        project.vocabulary.rename(old, new)
    project.export(in_place=True)
    swap = {"cat": "dog", "dog": "cat"}
    assert pairs(sample.on_disk()) == {(name, swap.get(tag, tag)) for name, tag in pairs(sample.given)}
    sample.save(sample.on_disk() | {sample.holding("dog", other="cat"): []})
    assert not project.export(in_place=True).changes


def test_a_project_can_live_elsewhere_and_the_collection_stays_untouched(sample, tmp_path):
    before = sorted(sample.folder.rglob("*"))
    with sample.open(project=tmp_path / "project") as project:
        sample.learn(project)
    assert sorted(sample.folder.rglob("*")) == before


def test_a_project_is_not_lent_to_another_tag_file(sample, tmp_path):
    sample.open(project=tmp_path / "project").close()
    (tmp_path / "other.csv").write_text("image,tags\nx.png,cat\n")
    with pytest.raises(tagfix.TagfixError, match="this is the project of"):
        tagfix.open(tmp_path / "other.csv", project=tmp_path / "project")


def test_read_options_are_remembered(tmp_path):
    (tmp_path / "tags.csv").write_bytes("image,tags\nx.png,café\n".encode("cp1252"))
    tagfix.open(tmp_path / "tags.csv", options=tagfix.ReadOptions(encoding="cp1252")).close()
    assert tagfix.inspect(tmp_path / "tags.csv").items[0].tags == ("café",)
    with pytest.raises(tagfix.TagfixError, match="--encoding"):
        tagfix.inspect(tmp_path / "tags.csv", options=tagfix.ReadOptions(encoding=""))


@pytest.mark.parametrize("read_only", [False, True])
@pytest.mark.parametrize("damage", [lambda d: b"", lambda d: d[: len(d) // 2], lambda d: b"x" * 99 + d[99:]])
def test_a_damaged_project_is_refused_and_left_alone(sample, project, damage, read_only):
    project.close()
    file = project.folder / "project.sqlite"
    file.write_bytes(damaged := damage(file.read_bytes()))
    with pytest.raises(tagfix.TagfixError, match="damaged"):
        sample.open(read_only=read_only)
    assert file.read_bytes() == damaged


def test_a_newer_project_is_refused(sample, project):
    project.close()
    with closing(sqlite3.connect(project.folder / "project.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(tagfix.TagfixError, match="newer tagfix"):
        sample.open()


def test_a_damaged_iteration_is_named_and_reset_mends_it(sample, learned):
    learned.review([Verdict("a/000.png", "dog", "yes")])
    learned.close()
    (learned.folder / "iterations" / "1.npz").write_bytes(b"broken")
    with sample.open() as project:
        with pytest.raises(tagfix.TagfixError, match="--reset"):
            project.suggestions()
        project.review([Verdict("a/002.png", "dog", "yes")])
        assert project.run(1, reset=True)[0].verdicts == 2


def test_bad_input_leaves_no_project_behind(tmp_path):
    sample = make_sample(tmp_path, count=4)
    sample.metadata.write_text('{"file_name": "a/000.png", "tags": [}\n')
    with pytest.raises(tagfix.TagfixError, match="line 1"):
        sample.open()
    assert not (tmp_path / ".tagfix").exists()
