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


def test_each_column_that_could_hold_the_tags_shows_samples_and_several_can_be_chosen(start, tmp_path):
    folder = make_sidecars(tmp_path / "in", {"a": "", "b": ""})
    (table := folder / "traps.csv").write_text(
        "File,Tier,Wetter,Nacht\na.png,Reh,Regen,1\nb.png,Fuchs,Schnee,0\n"
    )
    user = start().open(table)
    user.until(lambda: user.dialog)
    assert [user.dialog.list.item(row).text().split() for row in (0, 2)] == [
        ["Tier", "gives", "'Reh';", "'Fuchs'"],
        ["All", "the", "columns", "of", "yes", "and", "no", "gives", "'Nacht'"],
    ]
    user.press("Shift+Down", "Return")
    user.until(lambda: user.workspace)
    assert user.counts() == {"Reh": 1, "Regen": 1, "Fuchs": 1, "Schnee": 1}
