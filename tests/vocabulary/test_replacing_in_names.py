import pytest

import tagfix
from sidecar_collection import make_sidecars, texts
from tagfix_app.cli.app import run_command


def test_underscores_become_spaces_in_the_files_and_come_back(tmp_path, capsys):
    lines = {"a": "long_hair, ^_^, o_o, 猫_耳", "b": "smile, long hair, long_hair, _x_ray"}
    folder = make_sidecars(tmp_path / "set", lines)
    assert run_command(["replace-in-tags", str(folder), "_", " "]) == 0
    assert capsys.readouterr().out == "tag,new_name\n_x_ray,x ray\nlong_hair,long hair\n猫_耳,猫 耳\n"
    with tagfix.open(folder, jobs=1) as project:
        project.export(in_place=True)
        assert texts(folder) == {"a": "long hair, ^_^, o_o, 猫 耳", "b": "smile, long hair, x ray"}
        project.history.undo()
        project.export(in_place=True)
    assert texts(folder) == lines


def test_a_tag_that_takes_anothers_old_name_stays_apart_from_it(opened):
    project = opened({"a.png": ["a"], "b.png": ["aa"], "c.png": ["aaaa"]})
    project.vocabulary.replace_in_names("a", "aa", ["a.png", "b.png"])
    assert [image.tags for image in project.images()] == [("aa",), ("aaaa",), ("aaaa",)]


def test_no_name_is_emptied_and_a_preview_or_a_refusal_changes_nothing(opened):
    project = opened({"a.png": ["Old", "old car"]})
    replace = project.vocabulary.replace_in_names
    assert replace("old", "", match_case=False, dry_run=True) == {"old car": "car"}
    with pytest.raises(tagfix.TagfixError, match="cannot be a tag"):
        replace(" ", "\a")
    assert not project.history.steps()
