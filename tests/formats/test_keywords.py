import json
from xml.sax.saxutils import escape

import pytest

from formats.exiftool import exiftool, needs_exiftool
from formats.files import export_copy, export_in_place, lay_out, messages, read, tag_sets, tags_of
from formats.samples import jpeg, xmp
from tagfix.errors import ChoiceNeeded, TagfixError
from tagfix.formats.common.edits import Edit


def photos(folder, **packets):
    return lay_out(
        folder, {f"{name}.xmp": packet for name, packet in packets.items()}, [f"{n}.jpg" for n in packets]
    )


def test_flat_keywords_and_the_hierarchy_are_both_read(tmp_path):
    text = '<dc:title><rdf:Alt><rdf:li xml:lang="x-default">Rex</rdf:li></rdf:Alt></dc:title>'
    packet = xmp(
        text, ' dc:description="At sea"', dc_subject=["sea"], lr_hierarchicalSubject=["Animals|Pets|Dog"]
    )
    collection = read(photos(tmp_path, p=packet))
    assert collection.items[0][1:3] == (("sea", "Dog"), "Rex\nAt sea")
    assert collection.parents == {"Dog": ("Animals", "Pets"), "Pets": ("Animals",)}


def test_parts_repeated_flat_count_once_and_internal_tags_are_kept(tmp_path):
    packet = xmp(
        dc_subject=["Animals", "Dog", "darktable", "format", "orf"],
        lr_hierarchicalSubject=["Animals|Dog", "darktable|format|orf"],
    )
    collection = read(photos(tmp_path, p=packet))
    assert tags_of(collection) == {"p.jpg": ["Dog", "darktable|format|orf"]}
    assert (collection.internal_tags, collection.parents) == ({"darktable|format|orf"}, {"Dog": ("Animals",)})
    export_in_place(tmp_path, {"p.jpg": Edit(remove=("Dog",))})
    rest = xmp(dc_subject=["darktable", "format", "orf"], lr_hierarchicalSubject=["darktable|format|orf"])
    assert (tmp_path / "p.xmp").read_text() == rest


def test_leaves_that_clash_are_named_by_their_paths(tmp_path):
    photos(
        tmp_path, p=xmp(digiKam_TagsList=["Cats/Jaguar"]), q=xmp(lr_hierarchicalSubject=["Cars|Jaguar|XJ"])
    )
    assert read(tmp_path).parents["XJ"] == ("Cars", "Cars|Jaguar")
    export_in_place(tmp_path, {"q.jpg": Edit(add=("Cats|Jaguar",))})
    assert tag_sets(read(tmp_path)) == {"p.jpg": {"Cats|Jaguar"}, "q.jpg": {"XJ", "Cats|Jaguar"}}


def test_a_slash_within_a_keyword_is_no_level(tmp_path):
    photos(tmp_path, p=xmp(dc_subject=["AC/DC"], digiKam_TagsList=["Music/AC/DC"]))
    assert read(tmp_path).parents == {"AC/DC": ("Music",)}


def test_an_added_tag_keeps_its_path_and_hides_no_flat_keyword(tmp_path):
    photos(tmp_path, p=xmp(lr_hierarchicalSubject=["Animals|Dog"]), q=xmp(dc_subject=["sea", "Animals"]))
    export_in_place(tmp_path, {"q.jpg": Edit(add=("Dog",)), "p.jpg": Edit(rename={"Dog": "Hound"})})
    expected = xmp(
        dc_subject=["sea", "Animals", "Dog"], lr_hierarchicalSubject=["sea", "Animals", "Animals|Dog"]
    )
    assert (tmp_path / "q.xmp").read_text().split() == expected.split()
    assert "Animals|Hound" in (tmp_path / "p.xmp").read_text()


def test_a_removal_reaches_every_field(tmp_path):
    categories = "&lt;Categories>&lt;Category Assigned='1'>Dog&lt;/Category>&lt;/Categories>"
    fields = {"digiKam_TagsList": ["Pets/Dog"], "MicrosoftPhoto_LastKeywordXMP": ["Pets/Dog"]}
    packet = xmp(
        "",
        f' acdsee:categories="{categories}"',
        dc_subject=["Dog"],
        lr_hierarchicalSubject=["Pets|Dog"],
        **fields,
    )
    export_in_place(photos(tmp_path, p=packet), {"p.jpg": Edit(remove=("Dog",))})
    assert "Dog" not in (tmp_path / "p.xmp").read_text()


def test_a_keyword_with_a_comma_is_one_tag_and_is_quoted_or_refused(tmp_path):
    folder = photos(tmp_path / "in", p=xmp(dc_subject=["Paris, France", "sea"]))
    with pytest.raises(TagfixError, match="cannot hold 'Paris, France'"):
        export_copy(folder, tmp_path / "out", "sidecar")
    export_copy(folder, tmp_path / "out.csv")
    assert tags_of(read(tmp_path / "out.csv")) == {"p.jpg": ["Paris, France", "sea"]}


def test_both_kinds_of_sidecar_are_read_and_written(tmp_path):
    lay_out(
        tmp_path, {"p.xmp": xmp(dc_subject=["dog", "sea"]), "p.jpg.xmp": xmp(dc_subject=["dog"])}, ["p.jpg"]
    )
    assert "p.xmp and p.jpg.xmp disagree on sea" in messages(read(tmp_path))
    assert [file.path.name for file in export_in_place(tmp_path, {"p.jpg": Edit(remove=("sea",))}).files] == [
        "p.xmp"
    ]
    export_in_place(tmp_path, {"p.jpg": Edit(rename={"dog": "cat"})})
    assert (tmp_path / "p.xmp").read_text() == (tmp_path / "p.jpg.xmp").read_text() == xmp(dc_subject=["cat"])


def test_a_raw_file_and_its_jpeg_are_one_image(tmp_path):
    lay_out(tmp_path, {"p.ORF": "raw", "p.ORF.xmp": xmp(dc_subject=["dog"]), "q.nef": "raw"}, ["p.JPG"])
    export_in_place(tmp_path, {"q.nef": Edit(add=("cat",))})
    assert tags_of(read(tmp_path)) == {"p.JPG": ["dog"], "q.nef": ["cat"]}
    assert (tmp_path / "q.nef.xmp").exists()


def test_sidecars_and_embedded_keywords_side_by_side(tmp_path):
    lay_out(
        tmp_path, {"p.nef": "raw", "p.xmp": xmp(dc_subject=["dog"]), "q.jpg": jpeg(xmp(dc_subject=["cat"]))}
    )
    with pytest.raises(ChoiceNeeded, match="'xmp', 'embedded'"):
        read(tmp_path)
    for format, written in (("xmp", "q.xmp"), ("embedded", "q.jpg")):
        edits = {"p.nef": Edit(add=(format,)), "q.jpg": Edit(add=("owl",))}
        plan = export_in_place(tmp_path, edits, input_format=format)
        assert {file.path.name for file in plan.files} == {"p.xmp", written}
        assert tags_of(read(tmp_path, input_format=format))["q.jpg"] == ["cat", "owl"]


def test_iptc_is_utf8_when_it_says_so_and_else_as_the_user_says(tmp_path):
    lay_out(
        tmp_path, {"p.jpg": jpeg(None, ["café".encode()], utf8=True), "q.jpg": jpeg(None, [b"th\xe9", b"x"])}
    )
    assert "q.jpg" in messages(read(tmp_path)) and "--encoding" in messages(read(tmp_path))
    export_in_place(tmp_path, {"q.jpg": Edit(add=("né",), remove=("x",))}, encoding="cp1252")
    assert tags_of(read(tmp_path, encoding="cp1252")) == {"p.jpg": ["café"], "q.jpg": ["thé", "né"]}
    assert b"\x02\x19\x00\x02n\xe9" in (tmp_path / "q.jpg").read_bytes()


def test_a_keyword_that_iptc_cut_short_counts_once(tmp_path):
    long = "é" * 31 + "xé" * 9
    lay_out(tmp_path, {"p.jpg": jpeg(xmp(dc_subject=[long]), [long.encode()[:64]], utf8=True)})
    assert tags_of(read(tmp_path)) == {"p.jpg": [long]}


def test_a_truncated_image_keeps_its_tags(tmp_path):
    lay_out(tmp_path, {"p.jpg": jpeg(xmp(dc_subject=["dog"]))[:-20], "q.jpg": b"\xff\xd8"})
    collection = read(tmp_path)
    assert (tags_of(collection)["p.jpg"], collection.unread) == (["dog"], {"q.jpg"})


def test_a_new_sidecar_is_utf8_whatever_the_others_are(tmp_path):
    lay_out(tmp_path, {"p.xmp": xmp(dc_subject=["thé"]).encode("cp1252")}, ["p.jpg", "q.jpg"])
    export_in_place(tmp_path, {"q.jpg": Edit(add=("thé",))}, encoding="cp1252")
    assert tags_of(read(tmp_path, encoding="cp1252")) == {"p.jpg": ["thé"], "q.jpg": ["thé"]}


@needs_exiftool
def test_exiftool_reads_new_and_emptied_sidecars(tmp_path):
    photos(tmp_path, p=xmp(dc_subject=["dog"]))
    export_in_place(
        lay_out(tmp_path, {}, ["q.jpg"]), {"p.jpg": Edit(remove=("dog",)), "q.jpg": Edit(add=("é", "b"))}
    )
    found = json.loads(exiftool("-json", tmp_path / "p.xmp", tmp_path / "q.xmp"))
    assert [file["Subject"] for file in found] == ["", ["é", "b"]]


@pytest.mark.parametrize(
    ("present", "expected"),
    [
        ([], {"a.jpg.xmp", "b.xmp"}),
        (["c.xmp"], {"a.xmp", "b.xmp"}),
        (["d.nef.xmp"], {"a.jpg.xmp", "b.nef.xmp"}),
        (["c.jpg.xmp", "d.xmp"], {"a.jpg.xmp", "b.xmp"}),
    ],
)
def test_a_new_sidecar_is_named_as_the_others_or_as_its_readers_expect(tmp_path, present, expected):
    files = {"b.nef": "raw", "d.nef": "raw"} | dict.fromkeys(present, xmp(dc_subject=["dog"]))
    edits = {"a.jpg": Edit(add=("sea",)), "b.nef": Edit(add=("sea",))}
    plan = export_in_place(lay_out(tmp_path, files, ["a.jpg", "c.jpg"]), edits, input_format="xmp")
    assert {file.path.name for file in plan.files} == expected


def test_sidecars_made_from_another_format_have_their_readers_names(tmp_path):
    folder = lay_out(
        tmp_path / "in", {"a.txt": "dog, sea", "b.nef": "raw", "c.nef": "raw"}, ["a.jpg", "c.png"]
    )
    names = {file.path.name for file in export_copy(folder, tmp_path / "out", "xmp").files}
    assert names == {"a.jpg.xmp", "b.xmp", "c.nef.xmp", "c.png.xmp"}


def test_a_change_reaches_darktables_other_versions(tmp_path):
    names = ["a.jpg.xmp", "a_01.jpg.xmp", "a_02.jpg.xmp"]
    lay_out(tmp_path, dict.fromkeys(names, xmp(dc_subject=["dog", "sea"])), ["a.jpg", "a_02.jpg"])
    assert not read(tmp_path).problems
    assert [
        file.path.name for file in export_in_place(tmp_path, {"a.jpg": Edit(remove=("dog",))}).files
    ] == names[:2]


def test_an_empty_sidecar_leaves_the_tags_unknown(tmp_path):
    collection = read(photos(tmp_path, p="", q=xmp(dc_subject=["dog"])))
    assert collection.unread == {"p.jpg"} and "p.xmp: is empty" in messages(collection)


def test_acdsee_categories_lose_only_a_removed_keyword(tmp_path):
    def packet(inner, *keywords):
        markup = escape(f"<Categories>{inner}</Categories>", {'"': "&quot;"})
        return xmp(f"<acdsee:categories>{markup}</acdsee:categories>", dc_subject=keywords)

    clients = '<Category Assigned="0">Clients<Category Assigned="1">Smith</Category></Category>'
    pets = '<Category Assigned="0">Pets<Category Assigned="1">dog</Category></Category>'
    photos(tmp_path, p=packet(clients, "dog"), q=packet(pets + clients, "dog", "sky"), r=packet(pets, "dog"))
    add = Edit(add=("sea",))
    export_in_place(tmp_path, {"p.jpg": add, "q.jpg": Edit(remove=("dog",)), "r.jpg": add})
    assert (tmp_path / "p.xmp").read_text() == packet(clients, "dog", "sea")
    assert (tmp_path / "q.xmp").read_text() == packet(clients, "sky")
    assert (tmp_path / "r.xmp").read_text() == packet(
        pets + '<Category Assigned="1">sea</Category>', "dog", "sea"
    )


def test_the_slashes_that_windows_writes_are_levels(tmp_path):
    def windows(*entries):
        return xmp(dc_subject=entries, MicrosoftPhoto_LastKeywordXMP=entries)

    collection = read(photos(tmp_path, p=windows("Animals/Dog", "Places/Harbour"), q=windows("sea")))
    assert tags_of(collection) == {"p.jpg": ["Dog", "Harbour"], "q.jpg": ["sea"]}
    assert collection.parents["Dog"] == ("Animals",)
    export_in_place(tmp_path, {"p.jpg": Edit(remove=("Harbour",)), "q.jpg": Edit(add=("Dog",))})
    assert (tmp_path / "p.xmp").read_text() == windows("Animals/Dog")
    assert (tmp_path / "q.xmp").read_text() == windows("sea", "Animals/Dog")


@pytest.mark.parametrize(
    "last", ["fog", "a long keyword that IPTC cuts short, with the rest of the joined list"]
)
def test_an_iptc_entry_that_joins_the_xmp_keywords_is_none_of_its_own(tmp_path, last):
    keywords = ["harbour", "boat", last.replace(",", "")]
    lay_out(tmp_path, {"a.jpg": jpeg(xmp(dc_subject=keywords), [",".join(keywords).encode()[:64]])})
    assert tags_of(read(tmp_path)) == {"a.jpg": keywords}
    export_in_place(tmp_path, {"a.jpg": Edit(remove=("boat",))})
    assert b"boat" not in (tmp_path / "a.jpg").read_bytes()
    assert tags_of(read(tmp_path)) == {"a.jpg": keywords[::2]}


def test_paths_joined_in_one_entry_are_read_singly(tmp_path):
    entries = {"p": "Place|North,Place|North|Oldtown", "q": "Place|North", "r": "Place|Paris, France|Louvre"}
    photos(tmp_path, **{name: xmp(lr_hierarchicalSubject=[entry]) for name, entry in entries.items()})
    assert tags_of(read(tmp_path)) == {"p.jpg": ["North", "Oldtown"], "q.jpg": ["North"], "r.jpg": ["Louvre"]}
    export_in_place(tmp_path, {"p.jpg": Edit(remove=("Oldtown",))})
    assert "Oldtown" not in (tmp_path / "p.xmp").read_text()


@pytest.mark.parametrize(
    ("lists", "first", "asks"),
    [
        ([["dog, sea"], ["sea, boat"]], ["dog", "sea"], False),
        ([["dog; sea"], ["dog; boat"]], ["dog", "sea"], False),
        ([["dog, sea"], ["dog"], ["sea"]], ["dog", "sea"], False),
        ([["Paris, France"], ["Lyon, France"]], ["Paris, France"], True),
        ([["Paris, France", "Paris", "France"], ["sea"]], ["Paris, France", "Paris", "France"], False),
    ],
)
def test_the_whole_collection_tells_a_list_from_a_name_with_a_comma(tmp_path, lists, first, asks):
    photos(tmp_path, **{f"p{number}": xmp(dc_subject=entries) for number, entries in enumerate(lists)})
    assert (tags_of(read(tmp_path))["p0.jpg"], "--separator" in messages(read(tmp_path))) == (first, asks)
    assert tags_of(read(tmp_path, separator="none"))["p0.jpg"] == lists[0]
    export_in_place(tmp_path, {"p0.jpg": Edit(add=("new",))})
    assert tags_of(read(tmp_path))["p0.jpg"] == [*first, "new"]


@pytest.mark.parametrize("text", ["Rex\nOn land", "On land", "Max\nAt sea", "Rex", ""])
def test_a_new_text_and_order_read_back(tmp_path, text):
    title = '<dc:title><rdf:Alt><rdf:li xml:lang="x-default">Rex</rdf:li></rdf:Alt></dc:title>'
    fields = {"dc_subject": ["sea", "Pets", "Dog"], "lr_hierarchicalSubject": ["sea", "Pets|Dog"]}
    photos(tmp_path, p=xmp(title, ' dc:description="At sea"', **fields), q=xmp(dc_subject=["sea"]))
    edit = Edit(add=("Dog",), text=text, pinned=("Dog",))
    export_in_place(tmp_path, {"p.jpg": edit, "q.jpg": edit})
    assert [item[1:3] for item in read(tmp_path).items] == [(("Dog", "sea"), text)] * 2
    assert (">Rex<" in (tmp_path / "p.xmp").read_text()) == ("Rex" in text)
