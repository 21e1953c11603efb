import pytest

import tagfix
from tagfix_app.gui.widgets.typed_tags import join_tags, split_tags

TAGS = {"a.png": ["dog", "park"], "b.png": ["dog", "animals"], "c.png": ["cat"]}
TEXTS = {"a.png": "A man and a woman", "b.png": "a MAN (old)"}


def standing(project):
    return {image.path: list(image.tags) for image in project.images()}


def test_many_images_change_in_one_step_and_only_the_seen_are_evidence(opened):
    project = opened(TAGS)
    result = project.edit.tags(project.images(), add=["animals", "new"], remove=["dog"], seen=["c.png"])
    assert standing(project) == {
        "a.png": ["park", "animals", "new"],
        "b.png": ["animals", "new"],
        "c.png": ["cat", "animals", "new"],
    }
    assert (result.recorded, result.new_tags) == (7, ["new"])
    assert {v.image for v in project.history.verdicts() if v.source == "seen"} == {"c.png"}
    assert project.images().tag_counts() == {"animals": 3, "new": 3, "cat": 1, "park": 1}
    project.history.undo()
    assert standing(project) == TAGS


def test_an_edit_that_changes_nothing_or_is_refused_leaves_no_step(opened):
    project = opened(TAGS, TEXTS)
    assert project.edit.tags(["a.png"], add="dog").recorded == 0
    assert not project.edit.caption("a.png", " A man and a woman\n")
    for refused in (
        lambda: project.edit.tags(add=["a\nb"]),
        lambda: project.edit.tags(add=["dog"], remove=["dog"]),
        lambda: project.edit.reorder("a.png", ["cat"]),
        lambda: project.edit.caption("a.png", "bell\a"),
        lambda: project.edit.replace_text("", "x"),
    ):
        with pytest.raises(tagfix.TagfixError):
            refused()
    assert not project.history.steps()


def test_pinned_tags_lead_an_images_own_order(opened):
    project = opened(TAGS)
    project.edit.tags(add=["trigger"])
    project.edit.reorder("a.png", ["park"])
    project.edit.pin(["trigger"])
    project.vocabulary.rename("trigger", "ohwx")
    assert (project.edit.pinned, standing(project)["a.png"]) == (["ohwx"], ["ohwx", "park", "dog"])


def test_text_is_replaced_as_plain_text(opened):
    edit = (project := opened(TAGS, TEXTS)).edit
    assert edit.replace_text("man", "boy", dry_run=True) == {"a.png": "A boy and a woboy"}
    assert edit.replace_text("(old)", r"\1", dry_run=True) == {"b.png": r"a MAN \1"}
    assert len(edit.replace_text("man", "boy", match_case=False, whole_words=True)) == 2
    assert [image.text for image in project.images()] == ["A boy and a woman", "a boy (old)", ""]
    project.history.undo()
    assert project.image("a.png").text == TEXTS["a.png"]


def test_the_history_is_filtered(opened):
    project = opened(TAGS)
    project.review([tagfix.Verdict("a.png", "dog", "no", reviewer="Second Desk")])
    project.edit.tags(add=["animals"])

    def images(**filters):
        return [verdict.image for verdict in project.history.verdicts(**filters)]

    assert images(words="no") == images(words="desk DOG") == ["a.png"]
    assert images(words="bulk anim", where="cat") == ["c.png"]
    assert len(project.history.steps(words="animals")) == 1


@pytest.mark.parametrize(
    ("typed", "tags"),
    [
        ("smile, brown hair", ["smile", "brown hair"]),
        (" smile,,smile ,\n hat\r\n", ["smile", "hat"]),
        ("cat; dog\uff0cfish", ["cat", "dog", "fish"]),
        (";), ;d, :|", [";)", ";d", ":|"]),
        ('"Paris, France", 12" vinyl', ["Paris, France", '12" vinyl']),
        ("Smith, John", ["Smith, John"]),
    ],
)
def test_typed_tags_are_parted(typed, tags):
    assert split_tags(typed, known={"Smith, John"}) == tags
    assert split_tags(join_tags(tags)) == tags
