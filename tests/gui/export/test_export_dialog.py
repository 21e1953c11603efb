from PIL import Image

from sample_collection import pairs
from sidecar_collection import make_sidecars, texts


def planned(user):
    user.until(lambda: user.dialog.plan)
    return user.dialog.plan


def write(user):
    user.press("Return")
    user.until(lambda: not user.dialog)


def test_an_export_in_place_is_shown_first_and_can_be_restored(user, sample):
    original = sample.metadata.read_bytes()
    user.press("A", "R", "2", "A", "Ctrl+E", "Alt+I")
    user.until(user.dialog.in_place.isChecked)
    added, _, removed = (verdict[:2] for verdict in user.verdicts())
    assert {(change.image, change.tag) for change in planned(user).changes} == {added, removed}
    assert user.dialog.summary.text() == "Tags: 1 added, 1 removed · 1 file to write"
    assert sample.metadata.read_bytes() == original
    write(user)
    assert pairs(sample.on_disk()) ^ pairs(sample.given) == {added, removed}
    user.menu("restore")
    write(user)
    assert sample.metadata.read_bytes() == original


def test_another_format_with_suggestions_and_a_change_list(user, tmp_path, file_dialogs):
    suggested = user.project.suggestions(min_probability=0.9)
    user.press("Ctrl+E", "Tab", "Ctrl+A")
    user.type(str(tmp_path / "out.csv"))
    user.press("Alt+A")
    user.until(user.dialog.also_accept.isChecked)
    assert len(planned(user).changes) == len(suggested) > 0
    export = user.dialog
    file_dialogs(tmp_path / "changes.csv")
    user.tab_to(export.save_list)
    user.press("Space")
    user.until(lambda: user.dialog is export)
    assert len((tmp_path / "changes.csv").read_text("utf-8").splitlines()) == 1 + len(suggested)
    user.tab_to(export.confirm_button)
    write(user)
    assert len((tmp_path / "out.csv").read_text("utf-8").splitlines()) == 241
    assert not user.verdicts()


def test_copied_images_keep_their_position_only_on_request(user, sample, tmp_path):
    exif = Image.Exif()
    exif[0x8825] = {2: (48.0, 6.0, 0.0)}
    Image.new("RGB", (8, 8)).save(sample.folder / "a/000.png", exif=exif)
    for name, keys in (("cleaned", ["Alt+C"]), ("as-is", ["Alt+C", "Alt+K"])):
        user.press("Ctrl+E", "Tab", "Ctrl+A")
        user.type(str(tmp_path / name))
        for key, box in zip(keys, (user.dialog.with_images, user.dialog.keep_metadata), strict=False):
            user.press(key)
            user.until(box.isChecked)
        planned(user)
        write(user)
        with Image.open(tmp_path / name / "a/000.png") as copy:
            assert (0x8825 in copy.getexif()) == (name == "as-is")


def test_what_a_format_cannot_hold_is_named_before_writing(user, tmp_path):
    user.press("F2")
    user.type('"salt, pepper"')
    user.press("Return", "Ctrl+E", "Tab", "Ctrl+A")
    user.type(str(tmp_path / "captions"))
    user.tab_to(user.dialog.format)
    user.type("sidecar")
    user.until(lambda: user.dialog.losses.isVisible() or user.dialog.problem.isVisible())
    assert "salt, pepper" in user.dialog.losses.text() + user.dialog.problem.text()
    assert not (tmp_path / "captions").exists()


def test_a_file_changed_after_the_preview_is_not_overwritten(user, sample):
    user.press("A", "Ctrl+E", "Alt+I")
    user.until(user.dialog.in_place.isChecked)
    planned(user)
    sample.save(sample.given | {"a/000.png": ["comet"]})
    theirs = sample.metadata.read_bytes()
    user.press("Return")
    user.until(lambda: user.dialog.problem.isVisible())
    assert "metadata.jsonl" in user.dialog.problem.text()
    assert sample.metadata.read_bytes() == theirs
    user.press("Esc")
    planned(user)
    write(user)
    assert "comet" in sample.on_disk()["a/000.png"]


def test_verdicts_go_out_and_come_in_with_their_conflicts(user, tmp_path, file_dialogs):
    user.press("A")
    [(image, tag, _)] = user.verdicts()
    file_dialogs(table := tmp_path / "verdicts.csv")
    user.menu("save_verdicts")
    user.until(lambda: not user.dialog)
    assert f"{image},{tag},yes,seen" in table.read_text("utf-8")
    assert table.read_text("utf-8").startswith("\ufeffimage,")
    table.write_text(f"image,tag,present,reviewer\n{image},{tag},no,second\n", "utf-8")
    user.menu("import_verdicts")
    user.until(lambda: user.dialog and user.dialog.windowTitle() == "Imported 1 verdict")
    assert "Reviewers differ on 1 pair" in user.dialog.text.text()
    assert user.verdicts() == [(image, tag, "yes"), (image, tag, "no")]


def test_the_report_is_saved_but_never_over_the_tags(user, sample, tmp_path, file_dialogs):
    file_dialogs(sample.metadata)
    user.menu("report")
    assert sample.on_disk() == sample.given
    assert user.workspace.notice.isVisible()
    file_dialogs(tmp_path / "report.html")
    user.menu("report")
    user.until(lambda: not user.dialog)
    assert "<svg" in (tmp_path / "report.html").read_text("utf-8")


def cells(table):
    model = table.model()
    return [[model.index(r, c).data() for c in range(model.columnCount())] for r in range(model.rowCount())]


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
