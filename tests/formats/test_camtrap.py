import pytest

from formats.files import export_copy, lay_out, messages, read, tags_of
from tagfix import TagfixError

MEDIA = "mediaID,deploymentID,timestamp,filePath,filePublic,fileName,fileMediatype\n" + "".join(
    f"m{n},{camera},2024-05-01T{time},{camera}/{file},true,{file},{kind}\n"
    for n, (camera, time, file, kind) in enumerate(
        [
            ("north", "06:00:00Z", "1.JPG", "image/jpeg"),
            ("north", "08:00:01+02:00", "2.JPG", "image/jpeg"),
            ("north", "06:00:02Z", "3.JPG", "image/jpeg"),
            ("south", "06:00:01Z", "1.JPG", "image/jpeg"),
            ("south", "07:00:00Z", "2.JPG", "image/jpeg"),
            ("south", "07:00:01Z", "3.MP4", "video/mp4"),
        ]
    )
)
OBSERVATIONS = (
    "observationID,deploymentID,mediaID,eventStart,eventEnd,observationLevel,observationType,scientificName,sex\n"
    "o0,north,,2024-05-01T06:00:00Z,2024-05-01T06:00:02Z,event,animal,Vulpes vulpes,\n"
    "o1,north,m0,,,media,animal,Meles meles,female\n"
    "o2,north,m0,,,media,human,,\n"
    "o3,north,m2,,,media,blank,NA,\n"
    "o4,south,m4,,,media,animal,Sus scrofa,\n"
)
TAGS = {
    "north/1.JPG": ["Meles meles", "human"],
    "north/2.JPG": ["Vulpes vulpes"],
    "north/3.JPG": [],
    "south/1.JPG": [],
    "south/2.JPG": ["Sus scrofa"],
}


def package(folder, **other):
    files = {"media.csv": MEDIA, "observations.csv": OBSERVATIONS, "datapackage.json": '{"resources": []}'}
    return lay_out(folder, files | {f"{name}.csv": text for name, text in other.items()}, TAGS)


@pytest.mark.parametrize("opened", ["", "datapackage.json", "media.csv", "observations.csv"])
def test_an_image_has_its_own_observations_or_else_those_of_its_event(tmp_path, opened):
    collection = read(package(tmp_path) / opened)
    assert tags_of(collection) == TAGS
    assert [problem.message.rpartition(": ")[2] for problem in collection.problems] == [
        "north/2.JPG",
        "south/1.JPG",
    ]


def test_other_columns_can_be_the_tags_and_the_albums_and_the_result_goes_to_a_table(tmp_path):
    options = {"tags_column": "scientificName,sex", "album_column": "deploymentID"}
    export_copy(package(tmp_path / "in"), tmp_path / "tags.csv", **options)
    assert 'north/1.JPG,"Meles meles, female",north\n' in (tmp_path / "tags.csv").read_text()


def test_an_observation_of_an_unlisted_image_is_named(tmp_path):
    package(tmp_path, observations=OBSERVATIONS.replace("m4", "m9").replace("o0,north", "o0,North"))
    assert "media.csv lacks 1 observed deploymentID: North" in messages(read(tmp_path))
    assert "media.csv lacks 1 observed mediaID: m9" in messages(read(tmp_path))


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ({"media": "image,size\n"}, "has no media.csv"),
        (
            {"media": MEDIA.replace("2024-05-01T08:00:01+02:00", "01/05/2024 08:00")},
            "line 3.*is no time like",
        ),
        ({"observations": OBSERVATIONS + OBSERVATIONS.splitlines(True)[1] * 300}, "limit of 100 events"),
    ],
)
def test_a_package_that_cannot_be_joined_is_refused(tmp_path, other, cause):
    with pytest.raises(TagfixError, match=cause):
        read(package(tmp_path, **other) / "observations.csv")
