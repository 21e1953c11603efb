import json


def test_inspect_lists_a_broken_image_and_writes_nothing(sample, tagfix_says):
    (sample.folder / "a/000.png").write_bytes(b"not an image")
    read = json.loads(tagfix_says("inspect", sample.folder, "--json"))
    assert {image["path"]: image["tags"] for image in read["images"]} == sample.given
    assert "a/000.png" in [problem["path"] for problem in read["problems"]]
    assert not (sample.folder / ".tagfix").exists()


def test_ignore_may_be_repeated_and_is_remembered(sample, tagfix_says):
    tagfix_says("tag", sample.folder, "--add", "new", "--all", "--ignore", "a/000.png", "--ignore", "001.*")
    read = json.loads(tagfix_says("inspect", sample.folder, "--json"))
    left_out = sample.given.keys() - {image["path"] for image in read["images"]}
    assert {path.rpartition("/")[2] for path in left_out} == {"000.png", "001.png"}
