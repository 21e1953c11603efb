import tagfix
from sidecar_collection import make_sidecars, texts
from tagfix_app.cli.app import run_command

LINES = {"a": "zebra, Owl, ohwx, cat", "b": "zebra, Owl", "c": "zebra"}


def test_sorting_reaches_the_files_keeps_pins_first_and_is_undone(tmp_path):
    folder = make_sidecars(tmp_path / "set", LINES)
    with tagfix.open(folder, jobs=1) as project:
        project.edit.pin(["ohwx"])
        assert (project.edit.sort_tags(), project.edit.sort_tags()) == (2, 0)
        project.export(in_place=True)
        assert texts(folder) == {"a": "ohwx, cat, Owl, zebra", "b": "Owl, zebra", "c": "zebra"}
        project.history.undo()
        project.history.undo()
        project.export(in_place=True)
    assert texts(folder) == LINES


def test_the_command_sorts_a_querys_images_by_frequency(tmp_path):
    folder = make_sidecars(tmp_path / "set", {"a": "cat, owl, dog", "b": "owl, dog", "c": "dog"})
    assert run_command(["sort-tags", str(folder), "--by", "frequency", "--where", "cat"]) == 0
    assert run_command(["export", str(folder), "--in-place"]) == 0
    assert texts(folder) == {"a": "dog, owl, cat", "b": "owl, dog", "c": "dog"}
