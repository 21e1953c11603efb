import pytest

from tagfix import TagfixError, Verdict
from tagfix.store.decisions import EXCLUSION, NEW_TAG, Decision, new_tags, reads


@reads("note")
def notes(decisions):
    return [(each.tags.tolist(), each.images.tolist(), each.value) for each in decisions]


def test_a_decision_follows_renames_is_undone_and_outlasts_a_restart(sample, project):
    store = project._store
    cat, dog = store.state.tags.register(["cat", "dog"]).tolist()
    store.append("Note", decisions=[Decision("note", [cat, dog], [3], {"text": "é"})])
    read = notes(store.state)
    project.review([Verdict("a/000.png", "dog", "yes")])
    assert notes(store.state) is read
    project.vocabulary.rename("cat", "chat")
    project.vocabulary.delete("dog")
    project.close()
    with sample.open() as again:
        assert notes(again._store.state) == [([store.state.tags.ids["chat"], -1], [3], {"text": "é"})]
        for expected in (1, 1, 1, 0):
            again.history.undo()
            assert len(notes(again._store.state)) == expected
        again.history.redo()
        assert notes(again._store.state) == read


def test_a_new_tag_is_in_the_vocabulary_and_an_exclusion_can_be_lifted(project):
    store = project._store
    snow = store.state.tags.register(["snow"])
    store.append("Add snow", decisions=[Decision(NEW_TAG, snow, value="white ground")])
    assert "snow" in [tag.name for tag in project.tags()]
    assert new_tags(store.state) == {snow[0]: "white ground"}
    store.append("Exclude", decisions=[Decision(EXCLUSION, images=[1, 2], value=True)])
    store.append("Include", decisions=[Decision(EXCLUSION, images=[1], value=False)])
    assert store.state.excluded.nonzero()[0].tolist() == [2]


def test_origins_survive_pooling_and_only_some_are_seen(project, tmp_path):
    origins = ["seen", "bulk", "rule", "twin", "audit"]
    project.review([Verdict("a/000.png", origin, "yes", origin=origin) for origin in origins])
    (tmp_path / "v.csv").write_text(project.history.verdicts_csv(), "utf-8")
    project.history.undo()
    project.review_files(tmp_path / "v.csv")
    assert [v.origin for v in project.history.verdicts()] == origins
    assert [v.source for v in project.history.verdicts()] == ["seen", "bulk", "bulk", "bulk", "seen"]
    with pytest.raises(TagfixError, match="no origin 'guess'"):
        project.review([Verdict("a/000.png", "dog", "yes", origin="guess")])
