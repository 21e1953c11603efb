"""What tagfix shows is what an export writes, order and lines included, and a second one writes nothing."""

import unicodedata

import pytest

import tagfix
from sidecar_collection import draw, make_sidecars, texts
from tagfix import Verdict
from tagfix_app.cli.app import run_command

LINES = "sks, dog, (grass:1.2)\ndog, sks, outdoors"


@pytest.fixture
def project(tmp_path):
    files = {"a": "sky, (dog:1.1), park, sks", "b": LINES, "c": "cat, park"}
    with tagfix.open(make_sidecars(tmp_path / "in", files), jobs=1) as opened:
        yield opened


def exported(project):
    shown = {image.path: image.tags for image in project.images()}
    assert not project.export(in_place=True).skipped
    assert {item.path: item.tags for item in tagfix.inspect(project.root).items} == shown
    assert {image.path: image.tags for image in project.images()} == shown
    again = project.export(in_place=True, dry_run=True)
    assert not again.changes and not again.files
    return texts(project.root)


def swap(vocabulary, first, second):
    for old, new in ((first, "aside"), (second, first), ("aside", second)):
        vocabulary.rename(old, new)


@pytest.mark.parametrize(
    ("decide", "a", "b"),
    [
        (
            lambda p: (p.vocabulary.rename("dog", "hound"), p.edit.pin(["sks"])),
            "sks, sky, (hound:1.1), park",
            "sks, hound, (grass:1.2)\nsks, hound, outdoors",
        ),
        (
            lambda p: swap(p.vocabulary, "dog", "sks"),
            "sky, (sks:1.1), park, dog",
            "dog, sks, (grass:1.2)\nsks, dog, outdoors",
        ),
        (
            lambda p: p.vocabulary.merge(["sky", "outdoors"], "sks"),
            "sks, (dog:1.1), park",
            "sks, dog, (grass:1.2)\ndog, sks",
        ),
        (
            lambda p: p.edit.tags(["a.png", "b.png"], add=["sun"], remove=["sks"]),
            "sky, (dog:1.1), park, sun",
            "dog, (grass:1.2), sun\ndog, outdoors",
        ),
        (
            lambda p: (
                p.edit.reorder("b.png", ["outdoors"]),
                p.vocabulary.rename("outdoors", "air", ["b.png"]),
            ),
            "sky, (dog:1.1), park, sks",
            "sks, dog, (grass:1.2)\nair, dog, sks",
        ),
    ],
)
def test_an_edit_keeps_places_lines_and_weights_and_so_does_its_undo(project, decide, a, b):
    before = texts(project.root)
    decide(project)
    assert exported(project) == before | {"a": a, "b": b}
    while project.history.undo():
        pass
    assert exported(project) == before


def test_a_line_that_was_emptied_comes_back(project):
    before = texts(project.root)
    project.edit.tags(["b.png"], remove=["dog", "sks", "outdoors"])
    assert exported(project)["b"] == "(grass:1.2)"
    project.history.undo()
    assert exported(project) == before


def test_a_swap_is_written_again_after_a_restore(project):
    swap(project.vocabulary, "dog", "sks")
    first = exported(project)
    project.restore()
    assert exported(project) == first


def test_a_confirmation_moves_no_tag_and_nor_does_another_programs_addition(project):
    project.edit.tags(["c.png"], add=["sun", "tree"])
    exported(project)
    project.review([Verdict("c.png", "sun", "yes")])
    (project.root / "c.txt").write_text("cat, park, sun, tree, bench\n")
    project.refresh()
    assert exported(project)["c"] == "cat, park, sun, tree, bench"


def test_a_table_with_a_column_for_each_tag_keeps_its_own_order(tmp_path):
    (table := tmp_path / "tags.csv").write_text("image,cat,dog\na.jpg,0,1\nb.jpg,1,0\n")
    with tagfix.open(table) as project:
        project.edit.tags(["a.jpg"], add=["cat"])
        for changes in (1, 0):
            plan = project.export(in_place=True)
            assert (len(plan.changes), plan.losses, plan.skipped) == (changes, [], [])
        assert project.image("a.jpg").tags == ("cat", "dog")


def test_an_edit_of_a_tag_outlasts_any_change_of_a_picture_until_it_is_written(project):
    project.vocabulary.rename("dog", "hound")
    project.vocabulary.delete("park")
    draw(project.root / "a.png", 77)
    (project.root / "c.png").unlink()
    (project.root / "c.txt").rename(project.root / "d.txt")
    draw(project.root / "d.png", 78)
    project.export(in_place=True)
    assert [texts(project.root)[name] for name in "ad"] == ["sky, (hound:1.1), sks", "cat"]
    make_sidecars(project.root, {"e": "dog, park"}, seed=9)
    project.refresh()
    assert exported(project)["e"] == "dog, park"


@pytest.mark.parametrize("typed", ["NFC", "NFD"])
@pytest.mark.parametrize("stored", ["NFC", "NFD"])
def test_composed_and_decomposed_accents_are_one_tag(tmp_path, stored, typed):
    stored, typed = (unicodedata.normalize(form, "cão") for form in (stored, typed))
    with tagfix.open(make_sidecars(tmp_path, {"a": f"praia, {stored}", "b": "praia, sol"})) as project:
        project.edit.tags(add=[typed])
        project.edit.pin([typed])
        assert exported(project) == {"a": f"{stored}, praia", "b": f"{stored}, praia, sol"}
        project.vocabulary.rename(typed, "dog")
        assert exported(project) == {"a": "dog, praia", "b": "dog, praia, sol"}


def test_the_list_of_changes_has_the_trigger_of_a_new_sidecar(tmp_path):
    draw(make_sidecars(tmp_path / "10_sks", {"a": "sks, sofa"}) / "b.png", 5)
    with tagfix.open(tmp_path) as project:
        project.edit.tags(["10_sks/b.png"], add=["beach"])
        assert list(map(str, project.export(in_place=True).changes)) == ["+sks", "+beach"]
        assert exported(project)["10_sks/b"] == "sks, beach"


@pytest.mark.parametrize(
    ("mishap", "status", "named"),
    [
        (lambda folder: (folder / "a.txt").write_bytes(b"caf\xe9"), 1, "a.png: the tag file cannot be read"),
        (lambda folder: run_command(["caption", str(folder), "a.png", "smile"]), 1, "a.png: its new caption"),
        (lambda folder: (folder / "a.png").unlink(), 0, "a.png: the collection no longer has the picture"),
        (
            lambda folder: run_command(["move", str(folder), "dog", "--under", "pet"]),
            0,
            "parent of 1 tag: dog",
        ),
    ],
)
def test_what_is_not_written_is_named_and_only_a_failure_exits_with_1(
    tmp_path, capsys, mishap, status, named
):
    folder = str(make_sidecars(tmp_path, {"a": "dog, park", "b": "cat, park"}))
    assert run_command(["tag", folder, "--add", "sun", "--all"]) == 0
    mishap(tmp_path)
    for flags, expected in ((["--dry-run"], 0), ([], status)):
        capsys.readouterr()
        assert run_command(["export", folder, "--in-place", *flags]) == expected
        assert named in capsys.readouterr().err
    assert (tmp_path / "b.txt").read_text() == "cat, park, sun\n"
