import csv
import shutil

import numpy as np
import pytest

import tagfix
from sample_collection import TAGS, pairs
from tagfix.formats import read_scores
from tagfix.model.contract import UserScores
from tagfix_app.cli.app import run_command


def matrix(tags):
    return np.array([[tag in own for tag in TAGS] for own in tags.values()])


def honest_scores(sample):
    noise = np.random.default_rng(0).normal(size=(len(sample.truth), len(TAGS)))
    return (1 / (1 + np.exp(0.85 - 3 * (1.5 * (2 * matrix(sample.truth) - 1) + noise)))).round(4)


def write(path, rows, **style):
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, **style).writerows(rows)
    return path


def wide(sample, path, scores):
    return write(
        path, [["image", *TAGS], *([image, *row] for image, row in zip(sample.truth, scores, strict=True))]
    )


def errors_left(project, sample):
    cleaned = pairs(sample.given) ^ {(each.image, each.tag) for each in project.suggestions()}
    return len(cleaned ^ pairs(sample.truth)) / len(pairs(sample.given) ^ pairs(sample.truth))


def test_scores_suffice_without_features_or_pictures(sample, tmp_path, capsys):
    file = wide(sample, tmp_path / "mine.csv", honest_scores(sample))
    for folder in "ab":
        shutil.rmtree(sample.folder / folder)
    assert run_command(["run", str(sample.folder), "--scores", f"mine={file}"]) == 0
    with sample.open() as project:
        assert errors_left(project, sample) < 0.6
        first = project.suggestions()[0]
        assert (
            first.views.keys() == {"mine"}
            and "mine" in project.inspector.explain(first.image, first.tag).terms
        )


def test_every_way_to_save_them_gives_the_same_suggestions(sample, project, tmp_path):
    scores, images = honest_scores(sample), list(sample.truth)
    long = [
        [image, tag, score]
        for image, row in zip(images, scores, strict=True)
        for tag, score in zip(TAGS, row, strict=True)
    ]
    german = [[image.replace("/", "\\"), tag, str(score).replace(".", ",")] for image, tag, score in long]
    np.savez(tmp_path / "own.npz", ids=images[::-1], tags=TAGS, scores=scores[::-1])
    files = [
        wide(sample, tmp_path / "wide.csv", scores),
        write(tmp_path / "long.csv", [["image", "tag", "score"], *long]),
        write(tmp_path / "excel.csv", [["File name", "Label", "Probability"], *german], delimiter=";"),
        tmp_path / "own.npz",
    ]
    found = []
    for file in files:
        project.run(1, reset=True, image_views=(), scores={"mine": file})
        found.append([(each.image, each.tag, round(each.probability, 3)) for each in project.suggestions()])
    assert found[0] and all(each == found[0] for each in found)


def test_they_may_cover_some_images_and_tags_and_follow_a_rename(sample, project, tmp_path):
    rows = [[image, row[1], 0.5] for image, row in zip(sample.truth, honest_scores(sample), strict=True)][:80]
    project.vocabulary.rename("cat", "feline")
    sample.learn(project, scores={"mine": write(tmp_path / "some.csv", [["image", "cat", "unicorn"], *rows])})
    scored = {
        (each.image, each.tag) for each in project.suggestions(min_probability=0) if "mine" in each.views
    }
    assert scored and scored <= {(row[0], "feline") for row in rows}
    assert errors_left(project, sample) < 2 and {"feline", "dog"} <= project.suggestions().tag_counts().keys()


@pytest.mark.parametrize("kind", ["noise", "echo"])
def test_useless_scores_do_no_harm(sample, learned, tmp_path, kind):
    before, given = errors_left(learned, sample), matrix(sample.given)
    scores = np.random.default_rng(0).random(given.shape) if kind == "noise" else 0.02 + 0.96 * given
    learned.run(1, scores={"mine": wide(sample, tmp_path / "useless.csv", scores)})
    assert errors_left(learned, sample) < before + 0.06


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["image", "cat"], ["a/000.png", "high"]], "line 2: 'high' is no score"),
        ([["image", "cat"], ["other.png", "0.5"]], "names no image"),
        ([["image", "unicorn"], ["a/000.png", "0.5"]], "scores no tag"),
        ([["image", "cat"], ["a/000.png", "0.5"], ["a/000.png", "0.6"]], "twice"),
        (
            [["image", "tag", "score"], ["a/000.png", "cat", "0.5"], ["a/000.png", "cat", "0.6"]],
            "another score",
        ),
    ],
)
def test_a_bad_file_names_its_cause_and_is_not_remembered(sample, project, tmp_path, rows, message):
    with pytest.raises(tagfix.TagfixError, match=message):
        sample.learn(project, scores={"mine": write(tmp_path / "bad.csv", rows)})
    assert not project.settings.scores


def test_find_errors_needs_only_the_scores(sample):
    given, truth = matrix(sample.given), matrix(sample.truth)
    found = tagfix.find_errors(given=given, scores=honest_scores(sample))
    assert (found.cleaned.toarray() != truth).sum() < 0.6 * (given != truth).sum()
    with pytest.raises(tagfix.TagfixError, match="160 images × 5 tags"):
        tagfix.find_errors({}, given, scores={"mine": np.zeros((3, 5))})


def test_an_infinite_or_overshooting_score_does_not_change_what_the_others_mean():
    chances = UserScores.of(np.arange(4), np.array([[0.1, 1.000001, np.inf, np.nan]])).logits[0]
    assert chances[0] == pytest.approx(np.log(1 / 9), abs=0.01) and np.isfinite(chances[:3]).all()
    log_odds = UserScores.of(np.arange(4), np.array([[-3, 2, -np.inf, np.nan]])).logits[0]
    np.testing.assert_array_equal(log_odds, [-3, 2, -3, np.nan])


def test_composed_and_decomposed_accents_score_one_tag(tmp_path):
    rows = [["image", "tag", "score"], ["a.jpg", "caf\u00e9", 0.25], ["b.jpg", "cafe\u0301", 0.75]]
    table = read_scores(write(tmp_path / "own.csv", rows))
    assert (table.tags, table.values.tolist()) == (["caf\u00e9"], [[0.25], [0.75]])
