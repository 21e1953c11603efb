from sidecar_collection import make_sidecars, texts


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


def test_the_export_proposes_sidecars_and_shows_order_and_captions(start, tmp_path):
    lines = {"a": "dog, sks, A dog runs on the sand.", "b": "sks, cat, A cat sleeps on a sofa."}
    user = start().open(make_sidecars(tmp_path / "set.v2", lines))
    user.project.edit.pin(["sks"])
    user.project.edit.replace_text("sofa", "bed")
    user.menu("export")
    user.until(lambda: user.dialog.plan)
    assert [row[:3] for row in cells(user.dialog.table)] == [
        ["a.png", "order", "sks, dog"],
        ["b.png", "caption", "A cat sleeps on a bed."],
    ]
    user.dialog.with_images.click()
    user.until(lambda: user.dialog.plan)
    user.press("Return")
    user.until(lambda: not user.dialog)
    out = tmp_path / "set-v2-fixed"
    assert texts(out) == {"a": "sks, dog, A dog runs on the sand.", "b": "sks, cat, A cat sleeps on a bed."}
    assert (out / "a.png").read_bytes() == (tmp_path / "set.v2/a.png").read_bytes()


def test_the_models_of_earlier_iterations_are_freed_from_the_menu(user):
    user.project.run(1)
    user.menu("disk_space")
    assert [part for part, box in user.dialog.boxes.items() if box.isChecked()] == ["models"]
    user.dialog.confirm_button.click()
    user.until(lambda: not user.dialog)
    assert {each.part: each.bytes for each in user.project.space()}["models"] == 0
