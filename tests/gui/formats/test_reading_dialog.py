from sidecar_collection import make_sidecars


def cells(table):
    model = table.model()
    return [[model.index(r, c).data() for c in range(model.columnCount())] for r in range(model.rowCount())]


def test_an_unclear_layout_is_asked_for_and_shown_on_sample_files(start, tmp_path):
    lines = {"a": "koira juoksee märällä hiekalla", "b": "veneet lepäävät satamassa"}
    user = start().open(make_sidecars(tmp_path / "in", lines))
    user.until(lambda: user.dialog)
    user.press("Down")
    user.until(lambda: "only a caption" in user.dialog.preview.reading.text())
    assert cells(user.dialog.preview.table)[0] == ["a.png", "", lines["a"]]
    user.press("Return")
    user.until(lambda: user.workspace)
    assert user.project.options.layout == "text"
