"""Pooling gives one result, in any order of the files and however they were saved."""

import csv
from datetime import datetime, timedelta

import numpy as np
import openpyxl
import pytest

import tagfix
from tagfix.review.times import as_iso

TAGS = {"a.png": ["dog", "animal"], "b.png": ["cat"]}
HEADER = ["image", "tag", "present", "source", "reviewer", "time", "look", "settles"]
SAVED_AS = (
    datetime.isoformat,
    lambda time: f"{time.month}/{time.day}/{time.year} {time.hour}:{time:%M}",
    lambda time: f"{time:%m/%d/%y %I:%M:%S} {'AM' if time.hour < 12 else 'PM'}",
    lambda time: f"{time:%d/%m/%Y %H:%M}",
    lambda time: f"{time:%d.%m.%Y %H:%M:%S}",
    lambda time: f"{time:%Y/%m/%d %H:%M}",
    lambda time: f"{(time - datetime(1899, 12, 30)) / timedelta(days=1):.6f}",
)


def random_tables(random):
    """Two from each of three people, with corrections, second looks, and clocks that are years off."""
    tables = []
    for name in ("ann", "bob", "cal"):
        clock = datetime(random.choice([2001, 2024, 2060]), 3, 20)
        for _ in range(2):
            tables.append([])
            for _ in range(6):
                clock += timedelta(minutes=int(random.integers(1, 300)))
                pair = random.choice(list(TAGS)), random.choice(["dog", "cat", "animal"])
                answer = random.choice(["yes", "no", "unsure", "retract"], p=[0.45, 0.35, 0.1, 0.1])
                source, look = random.choice(["seen", "bulk"], p=[0.85, 0.15]), random.choice([1, 1, 2])
                settles = "yes" * (name == "ann" and random.random() < 0.15)
                tables[-1].append([*map(str, (*pair, answer, source)), name, clock, int(look), settles])
    return tables


def save(path, rows, style):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([HEADER, *([*row[:5], style(row[5]), *row[6:]] for row in rows)])
    return path


def outcome(project):
    tags = {image.path: set(image.tags) for image in project.images()}
    disputes = [(each.image, each.tag, str(each)) for each in project.team.disputes()]
    answers = sorted(project._store.state.seen_answers.tolist())
    while project.history.undo():
        pass
    return tags, disputes, answers


@pytest.mark.parametrize("seed", [*range(6), 15, 19, 119, 123])
def test_any_order_any_repeats_any_clock_and_any_dates_give_one_result(opened, tmp_path, seed):
    random, project = np.random.default_rng(seed), opened(TAGS)
    tables = random_tables(random)
    project.review_files(*(save(tmp_path / f"{n}.csv", rows, SAVED_AS[0]) for n, rows in enumerate(tables)))
    expected = outcome(project)
    for _ in range(2):
        for number in random.permutation([*range(len(tables)), *random.choice(len(tables), 3)]):
            path = tmp_path / f"{number} ({random.integers(2)}).csv"
            project.review_files(save(path, tables[number], random.choice(SAVED_AS)))
        assert outcome(project) == expected


@pytest.mark.parametrize("files", [["dog", "animal"], ["animal", "dog"]])
def test_what_a_rule_added_under_a_name_does_not_outdate_that_persons_own_answer(opened, tmp_path, files):
    project = opened(TAGS)
    project.rules.add([tagfix.Rule("dog", "implies", "animal")])
    answers = {"dog": ("yes", datetime(2024, 3, 20)), "animal": ("no", datetime(2024, 3, 21))}
    for tag in files:
        row = ["b.png", tag, answers[tag][0], "seen", "ann", answers[tag][1], 1, ""]
        project.review_files(save(tmp_path / f"{tag}.csv", [row], SAVED_AS[0]))
    assert set(project.image("b.png").tags) == {"cat", "dog"}


@pytest.mark.parametrize(
    ("cells", "expected", "in_doubt"),
    [
        (["3/4/2024 9:05", "3/25/2024 9:05"], "2024-03-04T09:05:00", False),
        (["3/4/2024 9:05", "25/3/2024 9:05"], "2024-04-03T09:05:00", False),
        (["3/4/2024 9:05", "3/5/2024 9:05"], "2024-03-04T09:05:00", True),
        (["03.04.24 09:05"], "2024-04-03T09:05:00", False),
        (["12/31/2024 12:05:00\u202fAM"], "2024-12-31T00:05:00", False),
        (["2024-03-04 9:05:00"], "2024-03-04T09:05:00", False),
        (["45355,5"], "2024-03-04T12:00:00", False),
        (["2024-03-04 09:05:00.25"], "2024-03-04 09:05:00.25", False),
        (["05:00.2"], "05:00.2", False),
    ],
)
def test_dates_are_read_as_spreadsheets_save_them(cells, expected, in_doubt):
    times, note = as_iso(cells)
    assert (times[0], bool(note)) == (expected, in_doubt)


def test_a_workbook_with_real_dates_and_open_questions_is_read(opened, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["image", "tag", "look", "present", "time"])
    book.active.append(["b.png", "dog", 1, True, datetime(2024, 3, 4, 9, 5)])
    book.active.append(["a.png", "dog", 1, None, None])
    book.save(tmp_path / "answers.xlsx")
    project = opened(TAGS)
    review = project.review_files(tmp_path / "answers.xlsx")
    assert (review.recorded, review.notes) == (1, ["answers.xlsx: 1 question without an answer."])
    assert (
        datetime.fromisoformat(project.history.verdicts()[0].time) == datetime(2024, 3, 4, 9, 5).astimezone()
    )
