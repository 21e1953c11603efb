def test_changes_wait_until_an_export_has_written_them(opened, tmp_path):
    project = opened({"a.png": ["dog", "cat"], "b.png": ["dog"], "c.png": ["owl"]})
    copy = tmp_path / "copy.csv"
    for step, waiting in [
        (lambda: None, 0),
        (lambda: project.vocabulary.rename("dog", "hound"), 2),
        (lambda: project.export(tmp_path / "part.csv", where="cat"), 2),
        (lambda: project.edit.caption("c.png", "An owl"), 3),
        (lambda: project.export(copy), 0),
        (lambda: project.edit.tags(["b.png"], add=["cat"]), 1),
        (project.history.undo, 0),
        (project.edit.sort_tags, 1),
        (lambda: project.export(in_place=True), 0),
        (project.restore, 1),
    ]:
        step()
        assert project.history.unexported_images() == waiting
