"""Each encoder gives what its publisher's own code gave, as stored by published/record.py."""

import random
from pathlib import Path

import numpy as np
import pytest

from tagfix.demo.landscape import paint
from tagfix.encoders import models
from tagfix.encoders.choice import word_encoder
from tagfix.encoders.names import embed_names
from tagfix.encoders.pretrained import Dinov2, MiniLm, Siglip, Siglip2, Siglip2Text, SiglipText
from tagfix.errors import TagfixError
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.workers import Workers

FOLDER = Path(__file__).with_name("published")
OUTPUTS = dict(np.load(FOLDER / "outputs.npz"))
TEXTS = OUTPUTS["texts"].tolist()


def require(encoder):
    if encoder.model == models.SIGLIP2 and models.missing_bytes(encoder.model, None):
        pytest.skip("SigLIP 2 is too large to download for a test: any run that uses it fetches it")
    try:
        encoder.prepare(Progress())
    except TagfixError as error:
        if "cannot download" not in str(error):
            raise
        pytest.skip(str(error))


@pytest.mark.parametrize(
    ("encoder", "inputs", "least_cosine"),
    [
        (Dinov2(precision="float32"), [FOLDER / "wide.png"], 0.99999),
        (Dinov2(precision="int8"), [FOLDER / "wide.png"], 0.98),
        (Siglip(precision="int8"), [FOLDER / "square.png"], 0.98),
        (SiglipText(precision="int8"), TEXTS, 0.98),
        (Siglip2Text(precision="int8"), TEXTS, 0.998),
        (MiniLm(), TEXTS, 0.99999),
    ],
    ids=lambda value: f"{value.name}-{value.precision}" if hasattr(value, "precision") else "",
)
def test_an_encoder_gives_the_real_models_output(encoder, inputs, least_cosine):
    require(encoder)
    for source, expected in zip(inputs, OUTPUTS[encoder.name], strict=True):
        found = encoder.encode(source)
        assert found @ expected / np.linalg.norm(found) / np.linalg.norm(expected) > least_cosine
        assert np.linalg.norm(found) == pytest.approx(np.linalg.norm(expected), rel=0.05)


def test_siglip2_gives_the_real_models_picture_and_regions():
    require(encoder := Siglip2(precision="int8"))
    whole, *regions = encoder.encode(FOLDER / "square.png").reshape(50, -1)
    cosines = regions @ OUTPUTS["siglip2-regions"].astype(np.float32).T
    assert whole @ OUTPUTS["siglip2"][0] > 0.98
    assert cosines.diagonal().mean() > 0.98 and cosines.diagonal().min() > 0.9


def test_features_that_were_averaged_over_padding_are_not_reused():
    assert MiniLm().space != f"minilm {MiniLm.model.revision} {MiniLm.version}"


def test_minilm_puts_like_meanings_together(album):
    require(MiniLm())
    texts = ["a puppy on the lawn", "a dog in the garden", "stock prices fell " * 999, ""]
    view = album.build(list("abcd"), texts, image_views=(), text_view="minilm").views["text"]
    assert view.present.tolist() == [True, True, True, False]
    assert view.features[0] @ view.features[1] > 0.5 > 0.2 > view.features[0] @ view.features[2]


def test_siglip_matches_pictures_with_the_names_of_tags(album):
    require(Siglip())
    for name, tags in [("a.png", {"sea", "boat"}), ("b.png", {"desert", "balloon"})]:
        paint(frozenset(tags), random.Random(0)).save(album.root / name)
    both = {"image_views": ("classic", "siglip")}
    built = album.build(["a.png", "b.png"], **both)
    words = ["sailing_boat", "hot-air balloon"]
    names = embed_names(word_encoder("siglip", Settings(**both)), words, album.cache, Workers(1), Progress())
    pictures = built.views["siglip"].features
    assert (pictures @ names.T).argmax(axis=0).tolist() == [0, 1]
    np.testing.assert_array_equal(built.regions.vectors(np.s_[:])[:, 0], pictures)
    np.testing.assert_allclose(np.linalg.norm(names, axis=1), 1, atol=0.01)
