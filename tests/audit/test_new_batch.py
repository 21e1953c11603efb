import json

import numpy as np
import pytest

import tagfix
from tagfix_app.cli.app import run_command

OLD, NEW, TAGS = 300, 150, 8


class Living:
    """A data set with ordinary noise, to which a batch is added."""

    def __init__(self, folder):
        random = np.random.default_rng(0)
        self.folder, self.truth = folder, random.random((OLD + NEW, TAGS)) < 0.3
        self.given = self.truth ^ (random.random(self.truth.shape) < np.where(self.truth, 0.1, 0.01))
        features = self.truth @ random.normal(size=(TAGS, 24)) + 0.5 * random.normal(size=(OLD + NEW, 24))
        np.savez(folder / "features.npz", ids=[f"{row}.jpg" for row in range(OLD + NEW)], features=features)
        self.add(self.given[:OLD], 0)
        self.learn()

    def add(self, given, start=OLD):
        with (self.folder / "metadata.jsonl").open("a") as file:
            for row, own in enumerate(given, start):
                tags = [f"t{tag}" for tag in np.flatnonzero(own)]
                print(json.dumps({"file_name": f"{row}.jpg", "tags": tags}), file=file)

    def learn(self):
        with tagfix.open(self.folder, jobs=1) as project:
            project.run(1, views={"image": self.folder / "features.npz"})

    def new_images(self):
        with tagfix.open(self.folder, read_only=True) as project:
            return len(project.images(where="is:new"))

    def run(self, command, *arguments):
        return run_command([command, str(self.folder), *map(str, arguments)])


@pytest.fixture
def living(tmp_path):
    (tmp_path / "photos").mkdir()
    return Living(tmp_path / "photos")


def test_new_images_are_those_since_the_last_export_of_any_kind(living, tmp_path, capsys):
    assert living.new_images() == OLD
    living.run("export", "--out", tmp_path / "first.jsonl")
    living.add(living.given[OLD:])
    assert living.new_images() == NEW
    capsys.readouterr()
    living.run("export", "--in-place", "--accept-above", 0.9, "--where=-is:new")
    assert "not learned" not in capsys.readouterr().err
    living.run("export", "--in-place", "--accept-above", 0.5, "--dry-run")
    assert f"{NEW} images that the model has not learned" in capsys.readouterr().err
    assert living.new_images() == NEW
    living.learn()
    living.run("export", "--in-place", "--accept-above", 0.5)
    assert living.new_images() == 0
    living.run("restore")
    assert living.new_images() == NEW


@pytest.mark.parametrize(("batch", "fails"), [("random", 1), ("like the rest", 0), ("clean", 0)])
def test_check_fails_only_a_much_noisier_batch(living, capsys, batch, fails):
    living.run("export", "--in-place", "--accept-above", 0.5)
    tags = {"random": living.truth[:NEW], "like the rest": living.given[OLD:], "clean": living.truth[OLD:]}
    living.add(tags[batch])
    assert living.run("check") == 0
    assert "Not compared" in capsys.readouterr().err
    living.learn()
    assert living.run("check") == living.run("check", "--where", "is:new") == fails
    assert ("noisy batch" in capsys.readouterr().out) == fails
    assert living.run("check", "--where=-is:new") == 0


def test_an_audit_of_the_new_images_vouches_for_those_alone(living):
    living.run("export", "--in-place")
    living.add(living.truth[OLD:-10])
    with tagfix.open(living.folder) as project:
        questions = project.start_audit(100, where="is:new", seed=0).questions
        places = [(int(each.image[:-4]), int(each.tag[1:])) for each in questions]
        assert min(places)[0] >= OLD
        answers = ["yes" if living.truth[place] else "no" for place in places]
        project.review(map(lambda each, answer: each.verdict(answer), questions, answers))
        assert project.status().errors_left is None
    required = "--require-precision", 0.8
    assert (living.run("audit", "--where", "is:new", *required), living.run("audit", *required)) == (0, 1)
    living.add(living.truth[-10:], OLD + NEW - 10)
    assert living.run("audit", "--where", "is:new", *required) == 1
