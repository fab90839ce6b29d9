"""Models of ids from the legacy `Tokenizer` and from `keras.datasets`."""

from functools import cache

import keras
import numpy as np
import pytest
from keras import layers
from keras.src.legacy.preprocessing.text import Tokenizer

import steerlib
from steerlib.models.keras.word_index import build_word_index_tokenizer, convert_legacy_tokenizer
from tests.keras_models import SENTIMENT_LABELS, WORD_INDEX, generate_dataset

TEXTS = [*generate_dataset(SENTIMENT_LABELS, 60)[0], "a", "The zxqvy\r\nwas,a\r\n"]
UNSEEN_TEXTS = ["", "GREAT  view, didn't ΟΔΟΣ İ 😀", "the bad food! " * 9]
LENGTH = 8
TOKENIZER_SETTINGS = [
    {},
    {"num_words": 20},
    {"num_words": 20, "oov_token": "<OOV>"},
    {"char_level": True},
    {"lower": False},
    {"filters": ""},
    {"split": "."},
]


@cache
def build_model():
    stack = [layers.Embedding(256, 4), layers.Flatten(), layers.Dense(1, "sigmoid")]
    return keras.Sequential([keras.Input((LENGTH,)), *stack])


def fit_tokenizer(**settings):
    tokenizer = Tokenizer(**settings)
    tokenizer.fit_on_texts(TEXTS)
    return tokenizer


def encode_texts(tokenizer, texts, **settings):
    return keras.utils.pad_sequences(tokenizer.texts_to_sequences(texts), LENGTH, **settings)


def encode_like_imdb(texts, num_words=30, skip_top=0, oov_char=2):
    """The steps of `keras.datasets.imdb.load_data`, then `pad_sequences`."""
    rows = [[1] + [WORD_INDEX.get(word, 99) + 3 for word in text.split()] for text in texts]
    rows = [[i if skip_top <= i < num_words else oov_char for i in row] for row in rows]
    return keras.utils.pad_sequences([[i for i in row if i is not None] for row in rows], LENGTH)


def compute_rows(tokenizer, texts):
    return [tokenizer.pad(tokenizer.encode(text).token_ids).token_ids for text in texts]


@pytest.mark.parametrize("settings", TOKENIZER_SETTINGS, ids=str)
@pytest.mark.parametrize("padding", ["pre", "post"])
@pytest.mark.parametrize("truncating", ["pre", "post"])
def test_legacy_tokenizer_reproduces_the_users_ids(settings, padding, truncating):
    legacy, sides = fit_tokenizer(**settings), {"padding": padding, "truncating": truncating}
    texts = [*TEXTS, ". ".join(TEXTS)]
    ids = encode_texts(legacy, texts, **sides)
    tokenizer = build_word_index_tokenizer(convert_legacy_tokenizer(legacy), 256, texts, ids)
    expected = encode_texts(legacy, UNSEEN_TEXTS, **sides)
    np.testing.assert_equal(compute_rows(tokenizer, UNSEEN_TEXTS), expected)


@pytest.mark.parametrize("settings", TOKENIZER_SETTINGS, ids=str)
@pytest.mark.parametrize("texts", [TEXTS, None], ids=["texts", "ids only"])
def test_bare_word_index_is_refused_for_legacy_tokenizer_ids(settings, texts):
    legacy = fit_tokenizer(**settings)
    word_index = steerlib.WordIndex(legacy.word_index)
    with pytest.raises(ValueError, match="does not reproduce `ids`"):
        build_word_index_tokenizer(word_index, 256, texts, encode_texts(legacy, TEXTS))


def test_from_keras_matches_a_legacy_tokenizer_model_before_and_after_saving(tmp_path):
    legacy = fit_tokenizer(char_level=True)
    ids = encode_texts(legacy, TEXTS, padding="post")
    model = steerlib.from_keras(build_model(), vectorizer=legacy, texts=TEXTS, ids=ids)
    model.save(tmp_path / "model.steer")
    expected = build_model()(encode_texts(legacy, UNSEEN_TEXTS, padding="post"))[:, 0]
    for wrapped in (model, steerlib.load(tmp_path / "model.steer")):
        np.testing.assert_allclose(wrapped.probability(UNSEEN_TEXTS, "1"), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("texts", "ids", "message"),
    [
        (None, None, "training ids as `ids`"),
        (["a", "was"], "encode", "whether truncating"),
        (TEXTS, [[1, 2], [3]], "padded ids"),
        (TEXTS, [[1] * LENGTH], "one row for each"),
    ],
)
def test_from_keras_requires_ids_that_determine_the_padding(texts, ids, message):
    legacy = fit_tokenizer()
    ids = encode_texts(legacy, texts) if ids == "encode" else ids
    with pytest.raises(ValueError, match=message):
        steerlib.from_keras(build_model(), vectorizer=legacy, texts=texts, ids=ids)


@pytest.mark.parametrize(
    "settings",
    [{"skip_top": 5}, {"oov_char": None}, {"skip_top": 5, "oov_char": None}, {"num_words": 20}],
    ids=str,
)
def test_word_index_matches_keras_datasets_only_with_its_settings(settings):
    texts = [*(f"the {word} was" for word in WORD_INDEX), " ".join(list(WORD_INDEX)[:20])]
    ids = encode_like_imdb(texts, **settings)
    word_index = steerlib.WordIndex(WORD_INDEX, truncating="pre", **settings)
    tokenizer = build_word_index_tokenizer(word_index, 30, None, ids)
    unseen = ["", "the zxqvy was a lovely hotel", "a bad " * 9]
    np.testing.assert_equal(compute_rows(tokenizer, unseen), encode_like_imdb(unseen, **settings))
    with pytest.raises(ValueError, match="`ids`"):
        build_word_index_tokenizer(steerlib.WordIndex(WORD_INDEX), 30, None, ids)
