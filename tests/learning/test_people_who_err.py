import csv
import io

import numpy as np

import tagfix
from sample_collection import TAGS, pairs


def test_the_careful_annotator_outweighs_two_careless_ones(sample):
    random, rows = np.random.default_rng(0), [["image", "annotator", "tags"]]
    for image, own in sample.truth.items():
        for name, slips in (("careful", 0.02), ("hasty", 0.3), ("tired", 0.3)):
            rows.append([image, name, ", ".join(t for t in TAGS if (t in own) != (random.random() < slips))])
    sample.metadata.unlink()
    with (sample.folder / "answers.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    with sample.open() as project:
        sample.learn(project, None)
        voted = {(image.path, tag) for image in project.images() for tag in image.tags}
        cleaned = voted ^ {(each.image, each.tag) for each in project.suggestions()}
        assert len(cleaned ^ pairs(sample.truth)) < 0.2 * len(voted ^ pairs(sample.truth))


def second_looks(project):
    file = io.StringIO()
    project.suggestions(order="informative", limit=30).write_csv(file)
    return [
        (row["image"], row["tag"])
        for row in csv.DictReader(io.StringIO(file.getvalue()))
        if row["look"] == "2"
    ]


def test_a_verdict_that_all_else_contradicts_stands_but_is_asked_once_more(learned, sample):
    doubted = {each.image for each in learned.suggestions(tag="cat", min_probability=0)}
    image = next(name for name in sample.truth if "cat" not in sample.given[name] and name not in doubted)
    right = learned.suggestions(min_probability=0.9, limit=8)
    learned.review([tagfix.Verdict(image, "cat", "yes"), *(each.accepted() for each in right)])
    learned.run(1)
    assert image in learned.images(tag="cat").paths()
    assert second_looks(learned) == [(image, "cat")]
    (again,) = (each for each in learned.suggestions(order="informative", limit=30) if each.look == 2)
    assert again.state == "open"
    learned.review([again.accepted()])
    assert not second_looks(learned)


def test_a_reviewer_who_often_slips_teaches_less(learned, sample):
    for name, tag, slips in (("careful", "dog", 0), ("careless", "fish", 4)):
        said = {
            image: (tag in own) != (n % 10 < slips) for n, (image, own) in enumerate(sample.truth.items())
        }
        learned.review(tagfix.Verdict(i, tag, "yes" if said[i] else "no", reviewer=name) for i in said)
    learned.run(2)
    query = {"tag": "cat", "action": "add", "live": True}
    asked = learned.suggestions(limit=6, **query)
    before = {each.image: each.probability for each in learned.suggestions(**query).without(asked)}

    def lowered_by(name):
        learned.review(tagfix.Verdict(each.image, "cat", "no", reviewer=name) for each in asked)
        after = {each.image: each.probability for each in learned.suggestions(min_probability=0, **query)}
        learned.history.undo()
        return sum(before[image] - after[image] for image in before)

    assert lowered_by("careless") < 0.75 * lowered_by("careful")
