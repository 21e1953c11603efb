import os

import pytest

import tagfix
from tagfix_app.cli.app import run_command

TAGS = {
    "train/a.png": ["dog", "animals", "red scarf"],
    "train/b.png": ["dog", "hair_bow", "rating:safe"],
    "training/c.png": ["cat", "hairy", "or", 'say "hi"'],
    "my photos/d.png": [],
    "e.png": ["-_-", "Café", "a*b", "is:untagged", "[x]"],
}
TEXTS = {"train/b.png": "A dog on the Beach", "e.png": "red scarf"}
QUERIES = {
    "": "abcde",
    "dog -animals": "b",
    "dog and animals": "a",
    '"red scarf"': "a",
    "“red scarf”": "a",
    '  -"red scarf"   dog ': "b",
    "cat or dog": "abc",
    "cat OR dog hair*": "bc",
    "hair* cat or animals": "c",
    "-dog or animals": "acde",
    "*air*w": "b",
    "[x*": "e",
    "unicorn*": "",
    "folder:train": "ab",
    "folder:train/": "ab",
    'folder:"my photos"': "d",
    "text:beach": "b",
    'text:"on the beach"': "b",
    "text:train": "",
    "file:c.png": "c",
    "is:untagged": "d",
    '"is:untagged"': "e",
    "-is:captioned": "acd",
    "tags:<3": "d",
    "tags:3": "ab",
    "tags:>=4": "ce",
    "rating:safe": "b",
    '"or"': "c",
    '"say ""hi"""': "c",
    '"-_-"': "e",
    '"a*b"': "e",
    "cafe\u0301": "e",
}


def found(project, query, **more):
    return "".join(image.path[-5] for image in project.images(where=query, **more))


def test_each_query_finds_its_images(opened):
    project = opened(TAGS, TEXTS)
    assert {query: "".join(sorted(found(project, query))) for query in QUERIES} == QUERIES
    for tag in project.tags():
        assert len(project.images(where=project.query_for(tag.name))) == tag.count


def test_a_query_that_cannot_be_read_names_its_cause(opened):
    project = opened(TAGS)
    causes = {
        "dog -animal": "did you mean 'animals'",
        '"red scarf': "quote",
        "dog or": "term on each side",
        "or dog": "term on each side",
        "is:big": "untagged",
        "tags:few": "count",
        "text: dog": "nothing in it",
        "split:test": "no split",
        "dog " * 3000: "too long",
    }
    for query, cause in causes.items():
        with pytest.raises(tagfix.TagfixError, match=cause):
            project.images(where=query)


def test_a_query_sees_verdicts_and_edits(opened):
    project = opened(TAGS, TEXTS)
    project.edit.tags(where="dog", add=["animals"], remove=["dog"])
    project.edit.caption("train/b.png", "indoors")
    assert [found(project, q) for q in ("animals", "dog", "tags:2", "text:beach", "text:indoors")] == [
        *("ab", "", "a", "", "b")
    ]


def test_images_are_sorted(collection):
    folder = collection(TAGS)
    for age, name in enumerate(reversed(TAGS), 1):
        os.utime(folder / name, (10**9 - age, 10**9 - age))
    with tagfix.open(folder) as project:
        orders = [found(project, "", order=order) for order in ("folder", "name", "date", "tags")]
    assert orders == ["edabc", "abcde", "edcba", "dabce"]


def test_the_commands_take_a_query(collection, capsys):
    folder = str(collection(TAGS))
    assert run_command(["tag", folder, "--add", "animals"]) == 2
    assert run_command(["tag", folder, "--add", "animals", "--where", "cat or dog"]) == 0
    assert run_command(["rename", folder, "dog", "puppy", "--where", "-hair*"]) == 0
    assert run_command(["pin", folder, "animals"]) == 0
    assert run_command(["delete", folder, "dog", "--where", "cat"]) == 0
    capsys.readouterr()
    assert run_command(["images", folder, "--where", "folder:train"]) == 0
    assert capsys.readouterr().out.splitlines() == [
        "image,tags",
        'train/a.png,"animals, puppy, red scarf"',
        'train/b.png,"animals, dog, hair_bow, rating:safe"',
    ]
