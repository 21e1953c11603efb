import json

import tagfix
from formats.files import lay_out
from formats.samples import choices
from tagfix.keys import images_of, tags_of


def answers(project):
    state = project._store.state
    paths, found = state.catalog.images.paths, {}
    for name, own in state.catalog.annotations.items():
        pairs = own.today(state.given.edits)
        found[name] = {
            paths[image]: [state.tags.names[tag] for tag in tags_of(pairs[images_of(pairs) == image])]
            for image in own.images
        }
    return found


def test_each_annotators_answers_are_stored_and_follow_a_rename_that_is_exported(tmp_path):
    rows = "image,annotator,tags\na.jpg,ann,dog\nb.jpg,ann,\na.jpg,bob,cat\na.jpg,eve,dog\n"
    folder = lay_out(tmp_path / "photos", {"answers.csv": rows}, ["a.jpg", "b.jpg"])
    with tagfix.open(folder) as project:
        project.vocabulary.rename("dog", "hound")
        project.export(in_place=True)
    with tagfix.open(folder) as project:
        assert {image.path: image.tags for image in project.images()} == {"a.jpg": ("hound",), "b.jpg": ()}
        assert answers(project) == {
            "ann": {"a.jpg": ["hound"], "b.jpg": []},
            "bob": {"a.jpg": ["cat"]},
            "eve": {"a.jpg": ["hound"]},
        }
        assert not project.export(in_place=True, dry_run=True).changes


def label_studio(folder, truth):
    own = [{"completed_by": 1, "result": [choices("cat")]}, {"completed_by": 2, "result": [choices("owl")]}]
    own += [{"completed_by": 3, "ground_truth": True, "result": [choices(tag)]} for tag in truth]
    tasks = [
        {"data": {"image": "a.jpg"}, "annotations": own},
        {"data": {"image": "b.jpg"}, "annotations": own[:1]},
    ]
    return lay_out(folder, {"export.json": json.dumps(tasks)}, ["a.jpg", "b.jpg"])


def verdicts(project):
    return {
        (each.image, each.tag, each.present, each.source, each.reviewer)
        for each in project.history.verdicts()
    }


def test_ground_truth_is_a_seen_verdict_on_every_choice_and_follows_the_file(tmp_path):
    def expected(**present):
        return {("a.jpg", tag, answer, "seen", "ground truth") for tag, answer in present.items()}

    with tagfix.open(label_studio(tmp_path, ["dog"])) as project:
        assert verdicts(project) == expected(dog="yes", cat="no", owl="no")
        assert len(project._store.state.seen_answers) == 3
        project.vocabulary.rename("dog", "hound")
        position = project._store.state.log.position
    with tagfix.open(tmp_path) as project:
        assert verdicts(project) == expected(hound="yes", cat="no", owl="no")
        assert project._store.state.log.position == position
    with tagfix.open(label_studio(tmp_path, ["owl"])) as project:
        assert verdicts(project) == expected(owl="yes", cat="no")
    with tagfix.open(label_studio(tmp_path, [])) as project:
        assert not verdicts(project)
