from cli.printed import table
from tagfix_app.cli.app import run_command


def test_one_bad_image_does_not_stop_a_run(sample, capsys):
    (sample.folder / "a/000.png").write_bytes(b"not an image")
    assert run_command(["run", str(sample.folder), "--image-view", "classic", "--iterations", "1"]) == 0
    assert "000.png" in capsys.readouterr().err


def test_predict_split_and_report_print_their_results(sample, learned, tagfix_says):
    predicted = table(tagfix_says("predict", learned, sample.folder, "--use", "image"))
    assert list(predicted[0])[:4] == ["image", "tag", "probability", "p_image"]
    groups = table(tagfix_says("split", learned, "--tag", "dog", "--names", "x", "y"))
    assert {row["group"] for row in groups} == {"x", "y"}
    assert "<svg" in tagfix_says("report", learned)


def test_album_tags_are_removed_from_the_images_that_do_not_show_them(sample, tagfix_says):
    dogs = [name for name, own in sample.truth.items() if "dog" in own]
    others = [name for name in sample.truth if name not in dogs]
    strays, rest = others[: len(dogs) // 2], others[len(dogs) // 2 :]
    rows = [f"{name},dog,trip {place % 6}" for part in (dogs, strays) for place, name in enumerate(part)]
    rows += [f"{name},,home {place % 6}" for place, name in enumerate(rest)]
    (albums := sample.folder / "albums.csv").write_text("\n".join(["image,tags,event", *rows]))
    tagfix_says(
        "run", albums, "--method", "co-labeling", "--bags", "event", "--view", f"image={sample.features}"
    )
    tagfix_says("run", albums)
    removed = {row["image"] for row in table(tagfix_says("suggestions", albums, "--action", "remove"))}
    assert len(removed ^ set(strays)) <= 0.2 * len(strays)
