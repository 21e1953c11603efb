import pytest

from gui.hands import Keys, Mouse
from naming import hide, overlap, understand_names
from sample_collection import TAGS, make_sample, pairs
from tagfix.vocabulary import ProposedTag


@pytest.mark.parametrize("kind", [Keys, Mouse])
def test_from_untagged_to_exported(start, tmp_path, monkeypatch, kind):
    sample = make_sample(tmp_path / "photos", count=60)
    understand_names(sample, monkeypatch)
    hide(sample, *TAGS)
    user = start().open(sample.folder)
    proposed = [ProposedTag(tag, 10, ()) for tag in ("cat", "comet", "dog")]
    monkeypatch.setattr(user.project, "propose_tags", lambda *_, **__: proposed)
    user.session.chosen_settings = {"views": dict.fromkeys(("image", "siglip2"), sample.features)}
    hands = kind(user, sample.truth)

    assert hands.take_next_step() == "propose_tags"
    hands.choose_proposed({"cat", "dog"})
    user.until(lambda: user.session.iteration)
    assert user.page.pair().tag == "cat"
    for _ in range(3):
        hands.review_card()
    assert hands.take_next_step() == "finish"
    for _ in range(4):
        hands.finish_image()
    exported = pairs(sample.on_disk(hands.export()))

    answered = {(image, tag) for image, tag, _ in user.verdicts()}
    assert len(answered) >= 8
    assert overlap(exported, answered & pairs(sample.truth)) == 1
    assert user.project.history.unexported_images() == 0
