import pytest

import tagfix
from painted_things import paint, see_colours
from tagfix.vocabulary import proposals
from tagfix_app.cli.app import run_command


@pytest.fixture
def truth(tmp_path, monkeypatch):
    see_colours(tmp_path, monkeypatch)
    return paint(tmp_path / "photos", 30)


def test_an_untagged_folder_gets_the_names_that_it_shows(tmp_path, truth, monkeypatch):
    (tmp_path / "photos" / "broken.png").write_text("no picture")
    with tagfix.open(tmp_path / "photos", jobs=1) as project:
        found = project.propose_tags()
        assert [(each.tag, each.images) for each in found] == [
            ("dog", 10),
            ("cat", 8),
            ("boat", 6),
            ("night", 5),
        ]
        assert all(len(each.samples) == 5 for each in found)
        assert all(each.tag in truth[image] for each in found for image in each.samples)
        project.vocabulary.add(["puppy", "Boat"])
        assert [each.tag for each in project.propose_tags(1)] == ["cat"]
        assert [each.tag for each in project.propose_tags()] == ["cat", "night"]


def test_a_large_collection_is_judged_by_a_sample(tmp_path, truth, monkeypatch):
    monkeypatch.setattr(proposals, "MOST_ENCODED", 15)
    with tagfix.open(tmp_path / "photos", jobs=1) as project:
        counts = [each.images for each in project.propose_tags()]
        assert len(project.search("dog")) == 15
    assert counts and all(count % 2 == 0 for count in counts)


def test_the_command_prints_them_and_can_add_them(tmp_path, truth, capsys):
    folder = str(tmp_path / "photos")
    assert run_command(["propose-tags", folder, "--limit", "2", "--add", "--jobs", "1"]) == 0
    assert capsys.readouterr().out == "tag,images\ndog,10\ncat,8\n"
    with tagfix.open(folder) as project:
        assert [tag.name for tag in project.tags()] == ["cat", "dog"]
