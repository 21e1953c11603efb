import json


def test_inspect_lists_a_broken_image_and_writes_nothing(sample, tagfix_says):
    (sample.folder / "a/000.png").write_bytes(b"not an image")
    read = json.loads(tagfix_says("inspect", sample.folder, "--json"))
    assert {image["path"]: image["tags"] for image in read["images"]} == sample.given
    assert "a/000.png" in [problem["path"] for problem in read["problems"]]
    assert not (sample.folder / ".tagfix").exists()
