"""A checkout without the project knows which tags were a model's guesses."""

import shutil

import tagfix
from sample_collection import pairs
from tagfix.keys import images_of, tags_of


def evidence(project):
    state = project._store.state
    keys = state.given.keys
    names = zip(images_of(keys), tags_of(keys), strict=True)
    return {(state.catalog.images.paths[image], state.tags.names[tag]) for image, tag in names}


def test_a_fresh_checkout_does_not_take_guesses_for_evidence(sample, learned, tmp_path, monkeypatch):
    learned.edit.tags(add=["mine"])
    plan = learned.export(in_place=True, accept_above=0.5)
    assert {change.action for change in plan.changes if change.tag != "mine"} == {"add", "remove"}
    text = (sample.folder / ".tagfix-id").read_text()
    assert not any(word in text for word in (" dog", ".png", "metadata"))
    monkeypatch.setenv("TAGFIX_PROJECTS", str(tmp_path / "another machine"))
    with tagfix.open(shutil.copytree(sample.folder, tmp_path / "checkout")) as fresh:
        assert evidence(fresh) == pairs(sample.given) | {(name, "mine") for name in sample.given}
        assert {image.path: list(image.tags) for image in fresh.images()} == sample.on_disk()
        fresh.edit.tags(["a/000.png"], add=["theirs"])
        assert [change.tag for change in fresh.export(in_place=True).changes] == ["theirs"]
    assert (tmp_path / "checkout/.tagfix-id").read_text() == text


def test_guesses_leave_the_file_with_their_tag_and_with_a_restore(sample, learned):
    def lines():
        return (sample.folder / ".tagfix-id").read_text().splitlines()

    tags = {change.tag for change in learned.export(in_place=True, accept_above=0.5).changes}
    assert len({line.split()[2] for line in lines()[1:]}) == len(tags)
    learned.vocabulary.delete(tags.pop())
    learned.export(in_place=True)
    assert len({line.split()[2] for line in lines()[1:]}) == len(tags)
    learned.restore()
    learned.restore()
    assert len(lines()) == 1
