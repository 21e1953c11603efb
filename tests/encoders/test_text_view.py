import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from tagfix.encoders.tfidf import fit_vocabulary, tfidf, without_tag_lists, words

CAPTIONS = ["A dog runs, a dog!", "The dog sleeps", "", "A cat sleeps", "the cat runs", "zebra"]
TAGS = [("hot_dog", "park"), ("cat",), ("park", "Tree"), ("bird", "sky"), ("cat", "sky"), ("fish",)]


def build(album, texts, tags=None, **options):
    return album.build([f"{row}.jpg" for row in range(len(texts))], texts, tags, image_views=(), **options)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hot_dog, STRAßE!", ["hot", "dog", "strasse"]),
        ("cafe\u0301 caf\u00e9", ["café", "café"]),
        ("Кошка спит", ["кошка", "спит"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("قطة، كلب", ["قطة", "كلب"]),
        ("黒猫とiPad", ["黒", "猫", "黒猫", "猫と", "ipad"]),
        ("แมว", ["แม", "มว"]),
        ("dog🐶☀\ufe0f " + "x" * 99, ["dog", "🐶", "☀"]),
    ],
)
def test_words_in_any_script(text, expected):
    assert words(text) == expected


def test_tfidf_agrees_with_scikit_learn():
    texts = [text for text in CAPTIONS if text]
    expected = TfidfVectorizer(analyzer=words, min_df=2, sublinear_tf=True).fit_transform(texts)
    np.testing.assert_allclose(tfidf(texts).toarray(), expected.toarray(), atol=1e-6)


def test_the_vocabulary_keeps_the_most_frequent_words():
    assert fit_vocabulary(["z b a all", "z b a all", "z b all", "all"], max_words=2).words.tolist() == [
        "b",
        "z",
    ]


def test_an_image_with_no_known_word_lacks_the_view(album):
    assert build(album, CAPTIONS).views["text"].present.tolist() == [True, True, False, True, True, False]


def test_new_text_is_encoded_in_the_fitted_space(album):
    built = build(album, CAPTIONS)
    assert all(array.dtype != object for array in built.fitted.values())
    new = build(album, ["the cat runs away"], fitted=built.fitted)
    np.testing.assert_array_equal(
        new.views["text"].features.toarray(), built.views["text"].features[[4]].toarray()
    )
    assert build(album, ["unheard of"], fitted=built.fitted).views == {}
    assert build(album, CAPTIONS, fitted=build(album, [""]).fitted).views == {}


def test_the_signature_changes_with_the_vocabulary_alone(album):
    signature = build(album, CAPTIONS).signature
    assert build(album, [*CAPTIONS[::-1], "a dog"]).signature == signature
    assert build(album, [*CAPTIONS, "a zebra"]).signature != signature


@pytest.mark.parametrize(
    "texts",
    [
        ["OLYMPUS DIGITAL CAMERA"] * 6,
        [f"IMG_{number}" for number in range(6)],
        [", ".join(tags) for tags in TAGS],
        [f"A photo of {' and '.join(tags).replace('_', ' ').lower()}." for tags in TAGS],
        ["cat, sky", "cat, sky", *(", ".join(tags) for tags in TAGS[2:])],
    ],
    ids=["constant", "numbered", "list", "template", "retagged since"],
)
def test_useless_text_is_no_view_and_that_is_said(album, texts):
    assert build(album, texts, TAGS).views == {}
    assert "text is not learned from" in album.notes[0]


def test_captions_that_mention_their_tags_are_kept_beside_lists():
    texts = ["a hot dog eaten in the park", "cat", "tree; park", "bird sky", "cat sky", "my fish at home"]
    assert without_tag_lists(texts, TAGS) == [texts[0], "", "", "", "", texts[5]]


def test_text_can_be_turned_off(album):
    assert build(album, CAPTIONS, text_view="none").views == {}
