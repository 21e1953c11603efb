"""Sidecars whose tags look like captions, or whose captions look like tags, and what they hide."""

import pytest

import tagfix
from formats.files import export_in_place, lay_out, messages, read, tags_of
from formats.samples import jpeg, xmp
from tagfix.formats import Edit


def sidecars(folder, *contents, suffix=".txt"):
    files = {f"{number}{suffix}": content for number, content in enumerate(contents)}
    return lay_out(folder, files, [f"{number}.jpg" for number in range(len(contents))])


TITLES = [
    ["1girl", "kimi wa doko e iku no desu ka?", "smile"],
    ["1boy", "a distant harbour town uniform", "black hair", "solo", "!?", "outdoors"],
    ["the tale of seven lanterns iv", "2girls", "smile"],
    ["1girl", "boku no tonari no neko wa mada nemuranai.", "outdoors"],
    ["smile", "that day i woke up as a heron", "outdoors"],
    ["no humans", "sky", "sora no mukou ni aru machi de kimi to deatta hi no koto"],
]


def test_long_booru_tags_are_tags_and_can_be_added(tmp_path):
    sidecars(tmp_path, *map(", ".join, TITLES))
    assert list(tags_of(read(tmp_path)).values()) == TITLES
    assert not export_in_place(tmp_path, {"2.jpg": Edit(add=(TITLES[0][1],))}).skipped
    assert tags_of(read(tmp_path))["2.jpg"] == [*TITLES[2], TITLES[0][1]]


def test_a_caption_among_booru_tags_stays_a_caption(tmp_path):
    captions = ["a woman waving at the camera", "two girls sitting on a bench", "girl standing in the rain"]
    sidecars(tmp_path, *(f"1girl, smile, outdoors, {caption}" for caption in captions))
    assert [item.text for item in read(tmp_path).items] == captions


def test_lines_of_tags_between_spaces_are_read_and_written_as_such(tmp_path):
    first = "series:moon_tale character:ann character:bo\nrating:safe\n1girl long_hair smile\n"
    sidecars(
        tmp_path, first, "series:moon_tale character:ann\nrating:safe\nblue_sky solo\n", suffix=".jpg.txt"
    )
    assert tags_of(read(tmp_path))["0.jpg"] == first.split()
    export_in_place(tmp_path, {"0.jpg": Edit(remove=("long_hair", "character:bo"))})
    assert (
        tmp_path / "0.jpg.txt"
    ).read_text() == "series:moon_tale character:ann\nrating:safe\n1girl smile\n"


def test_lines_that_could_be_one_tag_or_several_are_asked_about(tmp_path):
    lines = ["dog sky smile", "sky dog tree", "smile tree dog", "tree sky smile"]
    sidecars(tmp_path, *(f"safe\nphoto\n{line}\n" for line in lines), suffix=".jpg.txt")
    with pytest.raises(tagfix.ChoiceNeeded, match=r"--separator: 'space' \(gives 'dog, sky, smile'\)"):
        read(tmp_path)
    assert tags_of(read(tmp_path, separator="space"))["0.jpg"] == ["safe", "photo", "dog", "sky", "smile"]


def test_hydrus_tags_of_several_words_stay_whole(tmp_path):
    tags = [["very long hair", "smile", "creator:ann_lee (artist)"], ["very long hair", "blue sky", "solo"]]
    sidecars(tmp_path, *map("\n".join, tags), suffix=".jpg.txt")
    assert list(tags_of(read(tmp_path)).values()) == tags


@pytest.mark.parametrize("count", [2, 5])
def test_captions_without_full_stops_are_text_with_all_their_clauses(tmp_path, count):
    captions = [
        "a horse stands in a field\na grey horse, seen from behind, in fog",
        "a tram crosses a bridge\na yellow tram over a river, at dusk",
        "a cook slices an onion\nhands on a board, close up",
        "a child builds a tower\nwooden blocks, soft light",
        "a fox sleeps under a tree\nred fox against the snow",
    ][:count]
    collection = read(sidecars(tmp_path, *captions))
    assert [(item.tags, item.text) for item in collection.items] == [((), text) for text in captions]


@pytest.mark.parametrize(
    ("before", "edit", "after"),
    [
        ("sks ||| dog, park ||| best", Edit(add=("sea",)), "sks ||| dog, park, sea ||| best"),
        ("sks ||| dog ||| best", Edit(remove=("dog",)), "sks |||  ||| best"),
        ("sks ||| dog ||| best", Edit(remove=("sks",)), " ||| dog ||| best"),
        ("sks ||| ||| best", Edit(add=("sea", "sky")), "sks ||| sea, sky ||| best"),
        ("sks ||| dog |||", Edit(add=("sea",), rename={"dog": "pup"}), "sks ||| pup, sea |||"),
        ("sks ||| dog ||| best", Edit(add=("sea",), pinned=("sks",)), "sks ||| dog, sea ||| best"),
    ],
)
def test_kohyas_fixed_start_and_ending_stay_what_they_are(tmp_path, before, edit, after):
    export_in_place(sidecars(tmp_path, before, "sks ||| cat, park ||| best"), {"0.jpg": edit})
    assert (tmp_path / "0.txt").read_text() == after


@pytest.mark.parametrize("more", ["", "\nsks ||| pup, lawn ||| best"])
def test_a_verdict_goes_before_the_fixed_ending_and_a_second_export_changes_nothing(tmp_path, more):
    sidecars(tmp_path, "sks ||| dog, park ||| best" + more, "sks ||| cat, sea ||| best")
    with tagfix.open(tmp_path) as project:
        project.review([tagfix.Verdict("0.jpg", "sea", "yes")])
        project.export(in_place=True)
        assert (tmp_path / "0.txt").read_text() == "sks ||| dog, park, sea ||| best" + more
        assert not project.export(in_place=True, dry_run=True).changes


@pytest.mark.parametrize(
    ("edit", "tags"),
    [
        (Edit(add=("sea",)), ["dog", "beach", "sea"]),
        (Edit(remove=("dog", "beach")), []),
        (Edit(text="A walk"), ["dog", "beach"]),
    ],
)
def test_a_sidecar_without_a_keyword_field_does_not_hide_the_images_keywords(tmp_path, edit, tags):
    photo = jpeg(xmp(dc_subject=["dog", "beach"]))
    files = {"a.jpg.xmp": xmp(), "b.jpg.xmp": xmp(dc_subject=["city"]), "c.jpg.xmp": xmp(dc_subject=[])}
    lay_out(tmp_path, files | dict.fromkeys(["a.jpg", "b.jpg", "c.jpg"], photo))
    collection = read(tmp_path)
    assert tags_of(collection) == {"a.jpg": ["dog", "beach"], "b.jpg": ["city"], "c.jpg": []}
    assert not messages(collection)
    export_in_place(tmp_path, {"a.jpg": edit})
    assert tags_of(read(tmp_path))["a.jpg"] == tags
    assert (tmp_path / "a.jpg").read_bytes() == photo


def test_a_new_sidecar_without_tags_hides_the_images_keywords(tmp_path):
    lay_out(tmp_path, {"a.jpg": jpeg(xmp(dc_subject=["dog"]))})
    export_in_place(tmp_path, {"a.jpg": Edit(remove=("dog",), text="A lawn")}, input_format="xmp")
    assert tags_of(read(tmp_path, input_format="xmp")) == {"a.jpg": []}
