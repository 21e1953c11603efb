import tagfix
from naming import holders, understand_names
from tagfix_app.cli.app import run_command


def test_a_tag_that_is_seen_far_more_than_it_was_given_is_questioned(sample, monkeypatch, capsys):
    understand_names(sample, monkeypatch)
    dogs = sorted(holders(sample, "dog"))
    spared = dogs[::8]
    sample.save(
        {image: [t for t in own if t != "dog" or image in spared] for image, own in sample.truth.items()}
    )
    assert (
        run_command(["run", str(sample.folder), "--view", f"image={sample.features}", "--iterations", "1"])
        == 0
    )
    assert "Is “dog” often missing?" in capsys.readouterr().err
    with sample.open() as project:
        (question,) = [tag.blind_spot for tag in project.tags() if tag.blind_spot]
        assert question.endswith(f"{len(spared) / len(sample.truth):.0%} have it.")
        assert question in str(project.status())
        project.review(tagfix.Verdict(image, "dog", "yes") for image in dogs)
        assert not any(tag.blind_spot for tag in project.tags())
