import pytest

from tagfix import Rule
from tagfix.formats import KeywordList, indented_text, plain_text, read_keyword_list

AWKWARD = ["[cat]", "{solo}", "x|y", '"quoted"', "\\m/", "a\tb", "two\u2028lines", "[é\x1b]"]
LISTS = {
    "flat": dict.fromkeys(AWKWARD),
    "beside a hierarchy": dict.fromkeys(AWKWARD) | {"animal": None, "dog": "animal"},
    "children": dict.fromkeys(AWKWARD, "animal") | {"animal": None},
    "parents": dict.fromkeys(AWKWARD) | {f"child {n}": name for n, name in enumerate(AWKWARD)},
    "a path that is needed no more": {"a": None, "a|y": "a", "z": "a|y"},
    "a path beside a plain name": {"a": None, "b": None, "y": "a", "b|y": "b"},
    "paths": {"a": None, "b": None, "a|y": "a", "b|y": "b"},
}


def read(folder, text):
    (folder / "list.txt").write_text(text, "utf-8")
    return read_keyword_list(folder / "list.txt", None)


@pytest.mark.parametrize("parents", LISTS.values(), ids=LISTS)
def test_a_list_reads_its_own_export(tmp_path, parents):
    first, *_, last = parents
    for keywords in (KeywordList(parents, {}, set()), KeywordList(parents, {last: ["{b}"]}, {first})):
        assert read(tmp_path, indented_text(keywords)) == keywords
        assert set(read(tmp_path, plain_text(keywords)).parents) == set(parents) - keywords.categories


def test_ordinary_names_are_written_as_lightroom_does():
    assert indented_text(KeywordList(LISTS["paths"], {}, set())) == "a\n\ty\nb\n\ty\n"


def test_a_category_without_keywords_does_not_become_a_tag(tmp_path):
    keywords = KeywordList({"dog": None, "places": None}, {}, {"places"})
    assert list(read(tmp_path, indented_text(keywords)).parents) == ["dog"]


def test_importing_its_own_list_changes_no_rule(opened, tmp_path):
    project = opened({"a.png": ["[dog]", "animal", "pet"]})
    project.rules.add([Rule("[dog]", "implies", parent) for parent in ("animal", "pet")])
    (tmp_path / "list.txt").write_text(project.vocabulary.export_list(), "utf-8")
    project.vocabulary.import_list(tmp_path / "list.txt")
    assert {rule.other for rule in project.rules.all()} == {"animal", "pet"}
    assert project.vocabulary.unlisted() == []
