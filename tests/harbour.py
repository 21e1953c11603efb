"""A collection in which it is known what should weigh: `boat` goes with `water`, and with the word `sail`."""

import json

import numpy as np
from PIL import Image

import tagfix

MARKUP, AMPERSAND = "<b>x</b>", "a&b"
OWN_VIEW = "<i>shape</i>"
TAGS = ("water", "boat", MARKUP, AMPERSAND)
WORDS = ("wave", "sail", "bold", "both")
FORGOTTEN, UNTAGGED, CLEAR = "000.png", "002.png", "001.png"
"""Two boats that lack the tag, one with other tags and one with none, and a rightly tagged a&b."""


class Harbour:
    def __init__(self, folder, count=240):
        random = np.random.default_rng(0)
        truth = random.random((count, len(TAGS))) < 0.35
        truth[:, 1] = truth[:, 0] & (random.random(count) < 0.8)
        given = truth ^ (random.random(truth.shape) < np.where(truth, 0.15, 0.02))
        said = truth & (random.random(truth.shape) < 0.8)
        truth[0], given[0], said[0] = (1, 1, 1, 0), (1, 0, 1, 0), (0, 1, 0, 0)
        truth[1] = given[1] = said[1] = 0, 0, 0, 1
        truth[2], given[2], said[2] = (1, 1, 0, 0), 0, (0, 1, 0, 0)
        names = [f"{number:03}.png" for number in range(count)]
        self.folder = folder
        self.truth = {name: set(np.compress(row, TAGS)) for name, row in zip(names, truth, strict=True)}
        self.features = truth @ random.normal(size=(len(TAGS), 16)) + 0.7 * random.normal(size=(count, 16))
        np.savez(folder / "features.npz", ids=names, features=self.features)
        with (folder / "metadata.jsonl").open("w", encoding="utf-8") as file:
            for number, name in enumerate(names):
                Image.new("RGB", (8, 8), (number % 256, number // 256, 0)).save(folder / name)
                words = [*np.compress(said[number], WORDS), f"camera{number % 5}", f"roll{number % 7}"]
                tags = np.compress(given[number], TAGS).tolist()
                print(json.dumps({"file_name": name, "tags": tags, "text": " ".join(words)}), file=file)

    def open(self, **how):
        return tagfix.open(self.folder, jobs=1, **how)

    def learn(self, project, iterations=1, views=("image",), **settings):
        return project.run(iterations, views=dict.fromkeys(views, self.folder / "features.npz"), **settings)

    def answer(self, project, suggestions):
        """A simulated reviewer."""
        project.review(
            tagfix.Verdict(each.image, each.tag, "yes" if each.tag in self.truth[each.image] else "no")
            for each in suggestions
        )

    def shows(self, pair):
        return pair.tag in self.truth[pair.image]

    def audit(self, project):
        """Answers the latest audit to its end, second looks included."""
        while questions := project.audits()[-1].open_questions:
            project.review(each.verdict("yes" if self.shows(each) else "no") for each in questions)
        return project.audits()[-1]
