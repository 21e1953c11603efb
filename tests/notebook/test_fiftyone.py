"""Against the real FiftyOne. Set FIFTYONE_DATABASE_URI to a MongoDB that may be written to."""

import os

import numpy as np
import pytest

import tagfix

if not os.environ.get("FIFTYONE_DATABASE_URI"):
    pytest.skip("needs FiftyOne and a MongoDB of its own", allow_module_level=True)
os.environ["FIFTYONE_DO_NOT_TRACK"] = "true"
fo = pytest.importorskip("fiftyone")
fo.list_datasets()  # The connection starts threads, which no test is to be blamed for.


@pytest.fixture
def dataset():
    made = fo.Dataset()
    yield made
    made.delete()


def labels(*tags):
    return fo.Classifications(classifications=[fo.Classification(label=tag, by="someone") for tag in tags])


def test_cleaned_tags_and_chances_become_fields(dataset, tmp_path):
    is_dog = np.arange(200) % 2 == 0
    features = np.c_[is_dog, ~is_dog] * 5 + np.random.default_rng(0).normal(size=(200, 2))
    given = [labels("pet"), None, *(labels("dog" if own else "cat", "pet") for own in is_dog[2:])]
    dataset.add_samples([fo.Sample(tmp_path / f"{row}.png", truth=own) for row, own in enumerate(given)])
    before = dataset.values("truth.classifications.label")
    with tagfix.open(dataset) as project:
        project.run(1, views={"image": features})
        assert project.cleaned(accept_above=0.5) is dataset
    assert dataset.values("truth.classifications.label") == before
    assert dataset.values("truth_cleaned.classifications.label") == [["pet", "dog"], *before[1:]]
    worst = dataset.sort_by("truth_error", reverse=True).first()
    assert worst.id == dataset.first().id and worst.truth_cleaned.classifications[0].by == "someone"
    (chance,) = (
        each for each in worst.truth_chances.classifications if each.confidence > 0.5 and each.action == "add"
    )
    assert (chance.label, chance.confidence) == ("dog", pytest.approx(worst.truth_error))
    with tagfix.open(dataset) as again:
        assert len(again.iterations) == 1
        again.cleaned()
    assert dataset.values("truth_cleaned.classifications.label") == before


def test_a_view_of_single_classes_changes_only_its_samples(dataset, tmp_path):
    dataset.add_samples(
        [
            fo.Sample(
                tmp_path / f"{row}.png", [split], kind=fo.Classification(label="hot dog"), guess=labels("x")
            )
            for row, split in enumerate(["train", "test", "other"])
        ]
    )
    view = dataset.match_tags(["train", "test"])
    with pytest.raises(tagfix.ChoiceNeeded, match="'kind', 'guess'"):
        tagfix.open(view)
    with tagfix.open(view, options=tagfix.ReadOptions(tags_column="kind")) as project:
        assert project.protected_splits == ["test"]
        image = project.images_of_rows()[1]
        project.review([tagfix.Verdict(image, "owl", "yes")])
        with pytest.raises(tagfix.TagfixError, match="one class for each sample"):
            project.cleaned()
        project.review([tagfix.Verdict(image, "hot dog", "no")])
        project.cleaned()
        assert dataset.values("kind_cleaned.label") == ["hot dog", "owl", None]
        dataset.delete_sample_field("kind_error")
        dataset.set_values("kind_error", [1, 2, 3])
        with pytest.raises(tagfix.TagfixError, match="a field kind_error of its own"):
            project.cleaned()
