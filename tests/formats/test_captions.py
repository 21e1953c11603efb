"""Tags and captions in one sidecar, told apart by the layout of the whole collection."""

# ruff: noqa: RUF001

import random

import pytest

from formats.files import contents, export_in_place, lay_out, messages, read, tags_of
from tagfix.errors import ChoiceNeeded, TagfixError
from tagfix.formats.common.edits import Edit

TAGS = [
    *("1girl", "solo", "red scarf", "snow", "looking at viewer", "hand on own hip", "outdoors", "smile"),
    *("k-on!", "?", "...", ":d", "depth of field", "from behind", "st. louis", "photo (medium)", "hat"),
]
CAPTIONS = {
    "english": [
        "A woman stands in the snow. She wears a long, red scarf, gloves, and boots.",
        "The picture shows boats at rest in a port. Overall, the scene feels quiet, old, and warm.",
        "Outside, a dog runs across the wet sand.",
        "Two children build a tower of blocks, laughing.",
    ],
    "no full stop": [
        "a woman sitting at a desk",
        "a girl playing a guitar on a stage",
        "a man leaning on a wall",
        "there is a cat on the sofa",
    ],
    "german": [
        "Eine Frau steht im Schnee, trägt einen Schal und lächelt. Hinten sind Tannen, Berge und Wolken.",
        "Ein Hund läuft über den nassen Sand.",
        "Zwei Kinder bauen einen Turm aus Klötzen, lachend.",
        "Das Bild zeigt Boote in einem kleinen Hafen.",
    ],
    "finnish": [
        "Nainen seisoo lumessa, hymyilee ja katsoo kameraan.",
        "Koira juoksee märällä hiekalla kohti merta.",
        "Kaksi lasta rakentaa tornia palikoista, nauraen.",
        "Veneet lepäävät pienessä satamassa aamulla.",
    ],
    "chinese": [
        "一个女孩站在雪地里，戴着红色的围巾。",
        "一只狗在海滩上奔跑。",
        "两个孩子正在搭积木，很开心。",
        "图中是一个安静的小港口。",
    ],
}
LAYOUTS = {
    "tags": "{0}, {1}",
    "text": "{text}",
    "tags-text": "{0}, {1}, {text}",
    "tags, full stop, text": "{0}, {1}. {text}",
    "text-tags": "{text}, {0}, {1}",
    "amid": "{0}, {text}, {1}",
    "lines": "{0}, {1}\n{text}\n",
    "lines, text first": "{text}\r\n{0}, {1}\r\n",
}


def folder_of(tmp_path, texts, suffix=".txt"):
    names = [f"{number:02}" for number in range(len(texts))]
    files = {name + suffix: text for name, text in zip(names, texts, strict=True)}
    return lay_out(tmp_path, files, [f"{name}.jpg" for name in names])


def readings(folder, **options):
    return [(list(item.tags), item.text) for item in read(folder, **options).items]


def made(layout, language, count, chance):
    """Files in a layout, each with its right reading. One in a larger collection lacks its caption."""
    for number in range(count):
        tags = ["sks", *chance.sample(TAGS, 4), chance.choice(TAGS[:8])]
        tags, text = list(dict.fromkeys(tags)), CAPTIONS[language][number % 4]
        form = LAYOUTS["tags" if number == 5 and layout != "text" else layout]
        content = form.format(", ".join(tags[:2]), ", ".join(tags[2:]), text=text)
        yield content, (tags if "{0}" in form else [], text if "{text}" in form else "")


@pytest.mark.parametrize("count", [2, 12])
@pytest.mark.parametrize("language", CAPTIONS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_is_found_and_no_verdict_changes_a_caption(tmp_path, layout, language, count):
    chance = random.Random(f"{layout}{language}{count}")
    texts, expected = zip(*made(layout, language, count, chance), strict=True)
    folder = folder_of(tmp_path, texts)
    assert readings(folder) == list(expected)
    items = read(folder).items
    edits = {
        item.path: Edit(
            add=("gloves", "blue sky"), remove=tuple(chance.sample(item.tags, len(item.tags) // 2))
        )
        for item in items[::2]
    }
    assert not export_in_place(folder, edits).skipped
    decided = [edits.get(item.path, Edit()).applied_to_item(item) for item in items]
    assert readings(folder) == [(list(item.tags), item.text) for item in decided]


@pytest.mark.parametrize(
    ("texts", "tags"),
    [
        (["zxq, 女孩，长发", "zxq, 男孩，短发、户外"], ["zxq", "女孩", "长发"]),
        (["1girl, (red scarf:1.2), ((smile)), [snow]", "snow"], ["1girl", "red scarf", "smile", "snow"]),
        (
            ["a1, b1 ||| sky;;;cloud, {red hat, small|cap}"],
            ["a1", "b1", "sky", "cloud", "{red hat, small|cap}"],
        ),
        ([" ".join(words := [f"tag_{n}" if n % 2 else f"w{n}" for n in range(14)]), "w0 w2 w4 tag_1"], words),
    ],
)
def test_separators_and_kohyas_syntax(tmp_path, texts, tags):
    assert readings(folder_of(tmp_path, texts))[0] == (tags, "")


def test_spaces_part_tags_under_whole_names_too(tmp_path):
    folder = folder_of(tmp_path, ["1girl long_hair smile", "1boy short_hair solo"], ".jpg.txt")
    assert readings(folder)[0] == (["1girl", "long_hair", "smile"], "")


@pytest.mark.parametrize(
    ("before", "edit", "after"),
    [
        ("x, (red scarf:1.2), y", Edit(remove=("red scarf",)), "x, y"),
        ("x, (red scarf:1.2), y", Edit(rename={"red scarf": "scarf"}), "x, (scarf:1.2), y"),
        ("x, (red scarf:1.2), y", Edit(pinned=("red scarf",)), "(red scarf:1.2), x, y"),
        ("x, (hat, cap:1.1)", Edit(remove=("hat",), add=("z",)), "x, (cap:1.1), z"),
        ("x ||| sky;;;cloud;;;day, y", Edit(remove=("cloud",)), "x ||| sky;;;day, y"),
        (
            "x, hat, A man wears a long, red coat, hat, and boots.",
            Edit(remove=("hat",)),
            "x, A man wears a long, red coat, hat, and boots.",
        ),
        ("A dog runs fast. dog, sks\n", Edit(pinned=("sks",)), "sks, A dog runs fast. dog\n"),
        ("A dog runs fast.\n", Edit(add=("sks",), pinned=("sks",)), "sks, A dog runs fast.\n"),
        ("dog, sks\n", Edit(text="A dog runs fast."), "dog, sks, A dog runs fast.\n"),
        ("dog, sks. A dog runs fast.\n", Edit(text=""), "dog, sks\n"),
    ],
)
def test_an_edit_keeps_weights_separators_and_words(tmp_path, before, edit, after):
    export_in_place(folder_of(tmp_path, [before]), {"00.jpg": edit})
    assert contents(tmp_path)["00.txt"].decode() == after


def test_a_caption_that_would_be_read_as_a_tag_holds_back_no_tag(tmp_path):
    folder = folder_of(tmp_path, ["dog, sks", "cat, sks"])
    plan = export_in_place(folder, {"00.jpg": Edit(text="smile", add=("sofa",))})
    assert (list(plan.skipped_captions), plan.skipped) == (["00.jpg"], {})
    assert readings(folder) == [(["dog", "sks", "sofa"], ""), (["cat", "sks"], "")]


@pytest.mark.parametrize("chosen", [False, True])
@pytest.mark.parametrize("caption", ["Golden hour", "Sunset", "dusk", "Paris, 2019", "夕焼け"])
@pytest.mark.parametrize("layout", ["lines", "lines, text first", "tags-text", "text-tags"])
def test_a_short_caption_is_written_and_read_back(tmp_path, layout, caption, chosen):
    texts, expected = zip(*made(layout, "english", 5, random.Random(layout)), strict=True)
    options = {"layout": layout.partition(",")[0]} if chosen else {}
    edits = dict.fromkeys(["00.jpg", "01.jpg"], Edit(text=caption, add=("gloves",)))
    plan = export_in_place(folder_of(tmp_path, texts), edits, **options)
    assert not plan.skipped and not plan.skipped_captions
    decided = [([*tags, "gloves"], caption) for tags, _ in expected[:2]]
    assert readings(tmp_path, **options) == [*decided, *expected[2:]]


@pytest.mark.parametrize(
    ("texts", "edit", "after"),
    [
        (["dog, sks\n", "cat, sks\n"], Edit(text="Golden hour"), "dog, sks\nGolden hour\n"),
        (["dog\nA dog runs.\n", "cat, sks\nA cat naps.\n"], Edit(text="Dusk"), "dog\nDusk\n"),
        (["dog\nA dog runs.\n", "cat, sks\nA cat naps.\n"], Edit(text="Dusk", remove=("dog",)), "\nDusk\n"),
    ],
)
def test_a_short_caption_shows_by_its_line(tmp_path, texts, edit, after):
    export_in_place(folder_of(tmp_path, texts), {"00.jpg": edit})
    assert (contents(tmp_path)["00.txt"].decode(), readings(tmp_path)[0][1]) == (after, edit.text)


def test_a_last_line_stays_a_tag_where_each_line_is_one(tmp_path):
    texts = ["dog\nsks\nA dog runs, and it is wet.\n", "cat\nsks\nA cat naps on a sofa.\n", "sks\nRome\n"]
    assert readings(folder_of(tmp_path, texts), layout="lines")[2] == (["sks", "Rome"], "")


def test_the_layout_is_shown_can_be_set_and_is_asked_for_where_unclear(tmp_path):
    folder = folder_of(tmp_path / "a", ["sks, a photo of a dog", "sks, a photo of a cat"])
    collection = read(folder)
    assert collection.reading.startswith("Read as tags, then a caption (layout tags-text), with commas")
    assert collection.samples == collection.items
    assert readings(folder, layout="tags")[0] == (["sks", "a photo of a dog"], "")
    assert "--layout tags" in messages(read(folder, layout="text"))
    with pytest.raises(TagfixError, match="there is no layout 'both'"):
        read(folder, layout="both")
    with pytest.raises(ChoiceNeeded) as raised:
        read(folder_of(tmp_path / "b", ["koira juoksee märällä hiekalla", "veneet lepäävät satamassa"]))
    assert (raised.value.option, raised.value.choices) == ("layout", ("tags", "text"))


@pytest.mark.parametrize(
    ("other", "written"), [("sks dog, sofa\n", "sks dog, beach\n"), ("sofa\n", "beach\n")]
)
def test_a_new_caption_keeps_the_trigger_of_a_kohya_folder(tmp_path, other, written):
    lay_out(tmp_path, {"10_sks dog/a.txt": other}, ["10_sks dog/a.jpg", "10_sks dog/b.jpg"])
    plan = export_in_place(tmp_path, {"10_sks dog/b.jpg": Edit(add=("beach",))})
    assert (tmp_path / "10_sks dog/b.txt").read_text() == written
    assert "'sks dog'" in plan.warnings[0]


def test_masks_and_thumbnails_are_no_images(tmp_path):
    derived = ["a-masklabel.png", "a_mask.png", "a_thumb.jpg", "masks/a.png"]
    own = ["a.jpg", "b.jpg", "b_mask.png", "gas_mask.png"]
    collection = read(lay_out(tmp_path, {"a.txt": "dog", "b_mask.txt": "mask"}, own + derived))
    assert list(tags_of(collection)) == own
    assert "skipped 4 files that look like masks or thumbnails" in messages(collection)


@pytest.mark.parametrize("between", ["\n", ", ", " "])
def test_a_sidecar_past_the_limit_is_named_and_not_parsed(tmp_path, between):
    collection = read(folder_of(tmp_path, [f"x{between}" * 200_000, "cat"]))
    assert collection.unread == {"00.jpg"} and "limit of 10,000 tags" in messages(collection)
