import pytest

import tagfix
from sample_collection import make_sample
from tagfix.learning import features

CLASSIC = {"image_views": ("classic",), "iterations": 1}


@pytest.fixture
def slow_encoding(monkeypatch):
    monkeypatch.setattr(features, "LONG_WAIT_SECONDS", 0)
    monkeypatch.setattr(features, "FIRST_SAMPLE", 40)


def test_it_learns_from_doubling_samples_and_ends_as_one_run_would(project, tmp_path, request):
    with make_sample(tmp_path / "other").open() as other:
        other.run(**CLASSIC)
        expected = list(other.suggestions(min_probability=0))
    request.getfixturevalue("slow_encoding")
    rested_on, folders = [], set()

    def learned():
        rested_on.append(project.iterations[-1].sampled)
        if len(rested_on) == 1:
            folders.update(each.image[0] for each in project.suggestions(min_probability=0))

    project.run(progress=tagfix.Progress(on_learned=learned), **CLASSIC)
    assert rested_on == [40, 80, None] and folders == {"a", "b"}
    assert len(project.iterations) == 1 and list(project.suggestions(min_probability=0)) == expected


def test_a_stopped_run_keeps_its_early_suggestions_and_their_verdicts(project, slow_encoding):
    progress = tagfix.Progress(on_learned=lambda: progress.cancel())
    with pytest.raises(tagfix.Cancelled):
        project.run(progress=progress, **CLASSIC)
    assert project.iterations[-1].sampled == 40
    early = project.suggestions(min_probability=0)[0]
    project.review([early.accepted()])
    project.run(**CLASSIC)
    assert [(each.sampled, each.verdicts) for each in project.iterations] == [(None, 1)]
