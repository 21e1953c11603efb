"""An edit of a parent keyword reaches the paths of its descendants, and a person's name their face."""

import json

import pytest

import tagfix
from formats.exiftool import exiftool, needs_exiftool
from formats.samples import xmp
from formats.test_keyword_paths import FACES
from sidecar_collection import draw

LIBRARY = {"a": ["Places|Italy|Rome", "sea"], "b": ["Places|Italy"], "c": ["Places|France|Paris"]}


def packet(paths, extra=""):
    flat = dict.fromkeys(part for path in paths for part in path.split("|"))
    return xmp(extra, dc_subject=list(flat), lr_hierarchicalSubject=paths)


def library(folder, keywords, extra=""):
    for seed, (name, paths) in enumerate(keywords.items()):
        draw(folder / f"{name}.png", seed)
        (folder / f"{name}.png.xmp").write_text(packet(paths, extra))
    return tagfix.open(folder, jobs=1)


def entries(folder):
    """By image: the paths, having checked that the flat field holds their parts and no other."""
    found = {}
    for file in sorted(folder.glob("*.xmp")):
        flat, _, tree = file.read_text().partition("<lr:hierarchicalSubject")
        flat, tree = (
            [item.partition("<")[0] for item in text.split("<rdf:li>")[1:]] for text in (flat, tree)
        )
        assert set(flat) <= {part for path in tree or flat for part in path.split("|")}
        found[file.name[0]] = tree or flat
    return found


def exported(project, **how):
    shown = {image.path: image.tags for image in project.images()}
    assert not project.export(in_place=True, **how).skipped
    assert {image.path: image.tags for image in project.images()} == shown
    if not how:
        assert {item.path: item.tags for item in tagfix.inspect(project.root).items} == shown
        assert not project.export(in_place=True, dry_run=True).changes
    return entries(project.root)


@pytest.mark.parametrize(
    ("decide", "changed"),
    [
        (lambda v: v.rename("Italy", "Italia"), {"a": ["Places|Italia|Rome", "sea"], "b": ["Places|Italia"]}),
        (
            lambda v: v.merge(["Italy"], "France"),
            {"a": ["Places|France|Rome", "sea"], "b": ["Places|France"]},
        ),
        (lambda v: v.merge(["Italy"], "Places"), {"a": ["Places|Rome", "sea"], "b": ["Places"]}),
        (lambda v: v.merge(["Italy"], "Rome"), {"a": ["Places|Rome", "sea"], "b": ["Places|Rome"]}),
        (lambda v: v.merge(["Paris"], "sea"), {"c": ["sea"]}),
        (lambda v: v.delete("Italy"), {"a": ["Places|Rome", "sea"], "b": []}),
        (lambda v: v.delete("Places"), {"a": ["Italy|Rome", "sea"], "b": ["Italy"], "c": ["France|Paris"]}),
        (lambda v: v.move(["Italy"], "EU"), {"a": ["EU|Italy|Rome", "sea"], "b": ["EU|Italy"]}),
        (lambda v: v.move(["Rome"], None), {"a": ["Rome", "sea"]}),
        (lambda v: v.move(["sea"], "France"), {"a": ["Places|Italy|Rome", "Places|France|sea"]}),
        (lambda v: v.rename("Rome", "Roma", ["a.png"]), {"a": ["Places|Italy|Roma", "sea"]}),
    ],
)
def test_an_edit_reaches_every_path_and_so_does_its_undo(tmp_path, decide, changed):
    with library(tmp_path, LIBRARY) as project:
        decide(project.vocabulary)
        assert {change.image[0] for change in project.export(in_place=True, dry_run=True).changes} == {
            *changed
        }
        assert exported(project) == LIBRARY | changed
        assert not project.rules.broken()
        project.history.undo()
        assert exported(project) == LIBRARY


def test_the_list_of_changes_has_the_old_and_the_new_path(tmp_path):
    with library(tmp_path, LIBRARY) as project:
        project.vocabulary.rename("Italy", "Italia")
        first, second = project.export(in_place=True, dry_run=True).changes
    assert (first.action, str(first)) == ("move", "Places|Italy|Rome -> Places|Italia|Rome")
    assert (str(second), second.decided_by) == ("Italy -> Italia", first.decided_by)


def test_an_export_of_a_part_leaves_one_tag(tmp_path):
    with library(tmp_path, {"a": ["Italy|Rome", "sea"], "b": ["Italy|Rome"]}) as project:
        project.vocabulary.rename("Italy", "Italia")
        assert exported(project, where="sea") == {"a": ["Italia|Rome", "sea"], "b": ["Italy|Rome"]}
    with tagfix.open(tmp_path) as project:
        assert exported(project) == {"a": ["Italia|Rome", "sea"], "b": ["Italia|Rome"]}


def test_two_branches_become_one(tmp_path):
    with library(tmp_path, before := {"a": ["Italy|Rome"], "b": ["Italia|Rome"]}) as project:
        project.vocabulary.merge(["Italy"], "Italia")
        assert [tag.name for tag in project.tags()] == ["Italia", "Rome"]
        assert exported(project) == {"a": ["Italia|Rome"], "b": ["Italia|Rome"]}
        project.history.undo()
        assert exported(project) == before


def test_a_keyword_that_is_named_by_its_path_follows_its_parent(tmp_path):
    with library(tmp_path, {"a": ["Cats|Jaguar"], "b": ["Cars|Jaguar"]}) as project:
        project.vocabulary.rename("Cats", "Felines")
        project.vocabulary.move(["Cars|Jaguar"], "Brands")
        assert exported(project) == {"a": ["Felines|Jaguar"], "b": ["Brands|Jaguar"]}
        with pytest.raises(tagfix.TagfixError, match=r"would be read as 'Felines\|Jaguar'"):
            project.vocabulary.delete("Brands")


def test_a_keyword_without_its_path_stays_so_and_another_programs_move_stands(tmp_path):
    with library(tmp_path, {"a": ["Italy|Rome"], "b": ["Rome"]}) as project:
        project.vocabulary.rename("Italy", "Italia")
        assert exported(project) == {"a": ["Italia|Rome"], "b": ["Rome"]}
        (tmp_path / "a.png.xmp").write_text(packet(["Lazio|Rome"]))
        project.refresh()
        assert exported(project) == {"a": ["Lazio|Rome"], "b": ["Rome"]}


def test_a_parent_cannot_change_on_only_some_of_its_childs_images(tmp_path):
    with library(tmp_path, LIBRARY) as project, pytest.raises(tagfix.TagfixError, match="path of 'Rome'"):
        project.vocabulary.rename("Italy", "Italia", ["a.png"])


def test_a_copy_has_the_new_paths_also_from_a_flat_format(tmp_path):
    (table := tmp_path / "tags.csv").write_text("image,tags\na.jpg,dog;sea\n")
    with tagfix.open(table) as project:
        project.vocabulary.move(["dog"], "pet")
        assert not any("parent" in loss for loss in project.export(tmp_path / "out", format="xmp").losses)
    assert entries(tmp_path / "out") == {"a": ["pet|dog", "sea"]}


@needs_exiftool
def test_a_face_follows_its_keyword_also_where_the_photo_lacks_that(tmp_path):
    def faces():
        project.export(in_place=True)
        return [file["RegionName"] for file in json.loads(exiftool("-json", *sorted(tmp_path.glob("*.xmp"))))]

    with library(tmp_path, {"a": ["People|Ann", "People|Bo"], "b": ["sea"]}, FACES) as project:
        project.vocabulary.rename("Ann", "Anna")
        assert "face Ann -> Anna" in map(str, project.export(in_place=True, dry_run=True).changes)
        assert faces() == [["Anna", "Bo"]] * 2
        project.history.undo()
        assert faces() == [["Ann", "Bo"]] * 2
        project.review([tagfix.Verdict("a.png", "Bo", "no")])
        assert faces() == [["Ann", ""], ["Ann", "Bo"]]
