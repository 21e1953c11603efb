from sample_collection import make_sample
from tagfix_app.gui.shell import session

TYPED = [
    *[["dog", "color", "canon eos"], ["cat", "colour", "nikon d40"], ["dog", "color", "glass"]] * 3,
    ["glasses", "me2008"],
    ["glasses", "cat"],
    *[["hot dog"], ["hot_dog"]] * 2,
]


def find(user, text):
    user.press("/")
    user.type(text)
    user.press("Return", "Ctrl+A")


def test_typed_tags_become_a_keyword_list(start, tmp_path, file_dialogs):
    sample = make_sample(tmp_path / "typed", count=len(TYPED))
    sample.save(dict(zip(sample.given, TYPED, strict=True)))
    user = start().open(sample.folder)
    user.menu("spelling")
    user.until(lambda: user.page.pairs)
    assert [pair.tag for pair in user.page.pairs] == ["hot dog", "colour"]
    user.press("R", "S", "A", "Ctrl+8")
    find(user, "canon, nikon")
    user.press("Del", "Return")
    find(user, "cat, dog")
    user.press("Home", "Shift+Down", "Ctrl+Shift+M")
    user.type("animals")
    user.press("Return")
    user.menu("drop_rare")
    user.type("2")
    user.press("Return")
    file_dialogs(tmp_path / "keywords.txt")
    user.menu("export_keywords")
    user.press("Return")
    user.until(lambda: not user.dialog)
    assert (
        tmp_path / "keywords.txt"
    ).read_text() == "animals\n\tcat\n\tdog\ncolour\nglass\nglasses\nhot dog\nhot_dog\n"
    (tmp_path / "keywords.txt").write_text("cat\ndog\ncolour\nhot dog\n")
    user.menu("import_keywords")
    user.page.search.clear()
    user.tab_to(user.page.mark)
    user.press("Down", "Down")
    assert [name for name, _ in user.page.names] == ["glass", "glasses", "hot_dog"]


def test_a_large_vocabulary_is_edited_in_the_background(user, monkeypatch):
    monkeypatch.setattr(session, "MANY_TAGS", 1)
    before = user.counts()
    user.press("Ctrl+8")
    find(user, "cat, dog")
    user.press("Ctrl+G")
    user.type("pets")
    user.press("Return")
    user.until(lambda: "pets" in user.session.tags and not user.dialog)
    user.press("Ctrl+Z")
    user.until(lambda: "pets" not in user.session.tags)
    assert user.counts() == before
