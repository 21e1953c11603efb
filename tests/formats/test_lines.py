"""In a sidecar with several lines of tags, each line stays a list of its own."""

import pytest

from formats.files import contents, export_in_place, lay_out, read
from tagfix.formats.common.edits import Edit

TWO = "sks, dog, grass\ndog, sks, outdoors\n"


@pytest.mark.parametrize(
    ("before", "edit", "after"),
    [
        (TWO, Edit(rename={"sks": "ohwx"}), "ohwx, dog, grass\ndog, ohwx, outdoors\n"),
        (TWO, Edit(rename={"grass": "outdoors"}), "sks, dog, outdoors\ndog, sks, outdoors\n"),
        (TWO, Edit(rename={"sks": "dog"}), "dog, grass\ndog, outdoors\n"),
        (TWO, Edit(rename={"sks": "dog", "dog": "sks"}), "dog, sks, grass\nsks, dog, outdoors\n"),
        (TWO, Edit(remove=("dog",), add=("sun",)), "sks, grass, sun\nsks, outdoors\n"),
        (TWO, Edit(pinned=("sks",)), "sks, dog, grass\nsks, dog, outdoors\n"),
        (TWO, Edit(order=("outdoors",)), "sks, dog, grass\noutdoors, dog, sks\n"),
        (
            "ant, bee\r\ncow\r\ndoe, (eel:1.2)",
            Edit(remove=("cow",), rename={"eel": "fox"}),
            "ant, bee\r\ndoe, (fox:1.2)",
        ),
        ("ant, bee\ncow, doe", Edit(remove=("cow", "doe")), "ant, bee"),
        ("ant, bee\ncow, doe\n", Edit(remove=("ant", "bee", "cow", "doe")), "\n"),
        ("ant, bee.\nant, cow.\n", Edit(rename={"bee": "yak"}), "ant, yak.\nant, cow.\n"),
        (
            "ant, bee\nA dog runs on the sand.\nbee, cow\n",
            Edit(remove=("bee",)),
            "ant\nA dog runs on the sand.\ncow\n",
        ),
        (
            "(cow:1.1), doe\n",
            Edit(add=("ant", "bee"), lines=(("ant", "bee"), ("cow", "doe"))),
            "ant, bee\n(cow:1.1), doe\n",
        ),
        ("ant, bee", Edit(add=("cow",), lines=(("ant", "bee"), ("bee", "cow"))), "ant, bee\nbee, cow"),
        ("\n", Edit(add=("ant", "bee"), lines=(("ant", "bee"), ("bee", "ant"))), "ant, bee\nbee, ant\n"),
    ],
)
def test_an_edit_reaches_every_line_and_moves_no_tag_to_another(tmp_path, before, edit, after):
    lay_out(
        tmp_path,
        {"a.txt": before, "b.txt": "x, y.\n" if "." in before[-2:] else "x, y\n"},
        ["a.jpg", "b.jpg"],
    )
    assert not export_in_place(tmp_path, {"a.jpg": edit}).skipped
    assert contents(tmp_path)["a.txt"].decode() == after


def test_a_tag_a_line_is_one_list(tmp_path):
    lay_out(
        tmp_path, {"a.txt": TWO, "b.txt": "cat\nsofa\n", "c.txt": "cat, sofa\n"}, ["a.jpg", "b.jpg", "c.jpg"]
    )
    assert read(tmp_path).lines == {"a.jpg": (("sks", "dog", "grass"), ("dog", "sks", "outdoors"))}
