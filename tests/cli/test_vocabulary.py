from cli.printed import table


def test_vocabulary_commands_are_undoable(learned, tagfix_says):
    def names():
        return {row["tag"]: row["status"] for row in table(tagfix_says("tags", learned))}

    before = names()
    tagfix_says("rename", learned, "dog", "Cat", "--folder", "a")
    assert table(tagfix_says("variants", learned)) == [{"tag": "Cat", "merge_into": "cat"}]
    tagfix_says("merge", learned, "Cat", "dog", "--into", "cat")
    tagfix_says("delete", learned, "fish")
    tagfix_says("leave-out", learned, "tree")
    assert names() == {"bird": "learned", "cat": "learned", "tree": "left out"}
    for _ in range(4):
        tagfix_says("undo", learned)
    assert names() == before
    assert "Rename dog" in tagfix_says("redo", learned)
