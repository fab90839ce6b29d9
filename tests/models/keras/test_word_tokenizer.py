from functools import cache

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from steerlib.models.keras.inputs import PaddingConfig
from steerlib.models.keras.text_vectorization import read_vectorization
from steerlib.models.keras.word_tokenizer import WordTokenizer
from tests.keras_models import build_vectorizer, clean_texts


def rewrite_texts(texts):
    """Drops tags and an article, joins two words, stems, and replaces numbers."""
    texts = tf.strings.lower(texts)
    for old, new in [
        ("<[^>]*>", " "),
        ("[^a-z0-9 ]", ""),
        (r"\bthe\b", ""),
        ("not good", "bad"),
        (r"(ed|ing)\b", ""),
        ("[0-9]+", "num"),
    ]:
        texts = tf.strings.regex_replace(texts, old, new)
    return texts


VECTORIZER_SETTINGS = {
    "default": {},
    "lower": {"standardize": "lower"},
    "as typed": {"standardize": None},
    "clean_texts": {"standardize": clean_texts},
    "rewrite_texts": {"standardize": rewrite_texts},
    "commas": {"split": lambda texts: tf.strings.split(texts, ","), "standardize": "lower"},
    "characters": {"split": "character"},
}
FRAGMENTS = [
    *"the The good not BAD didn't loved 12 café İ ß 😀 é".split(),
    *"  ,.!-<>\n\r\t\xa0",
    "<br />",
]
texts = st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join)


def build_tokenizer(layer):
    splitter, vocabulary = read_vectorization(layer, keras.Sequential())
    return WordTokenizer(vocabulary, splitter, PaddingConfig(None))


@cache
def get_layer_and_tokenizer(name):
    layer = build_vectorizer(output_sequence_length=None, **VECTORIZER_SETTINGS[name])
    return tf.function(layer, autograph=False), build_tokenizer(layer)


@pytest.mark.parametrize("name", VECTORIZER_SETTINGS)
@settings(max_examples=60)
@given(texts)
def test_encode_gives_the_layers_ids_and_ordered_spans(name, text):
    layer, tokenizer = get_layer_and_tokenizer(name)
    encoding = tokenizer.encode(text)
    words, ids = list(encoding.words), encoding.token_ids
    assert ids.tolist() == layer(tf.constant([text])).numpy()[0].tolist()
    spans = encoding.spans
    assert [text[start:end] for start, end in spans] == words
    assert (np.diff(np.ravel(spans)) >= 0).all()


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("default", '"I DIDN\'T," -- (well-made)!', ["I", "DIDN'T", "well-made"]),
        ("default", "all.<br /><br />Awful!", ["all.<br", "br", "Awful"]),
        ("lower", "Awful! Truly", ["Awful!", "Truly"]),
        ("clean_texts", "all.<br /><br />Bad, didn't", ["all", ".", "Bad", ",", "did", "n't"]),
        ("rewrite_texts", "<i>I</i> loved the 1999 café", ["I", "loved", "1999", "café"]),
        ("rewrite_texts", "He is not good, end", ["He", "is", "not good", "end"]),
        ("commas", "Very good,bad", ["Very good", "bad"]),
    ],
)
def test_encode_gives_words_as_typed(name, text, words):
    assert get_layer_and_tokenizer(name)[1].encode(text).words == tuple(words)


def test_encode_caches_chunks():
    calls = []

    def count_calls(texts):
        calls.append(1)
        return tf.constant([text.lower() for text in texts.numpy()])

    layer = keras.layers.TextVectorization(standardize=count_calls, vocabulary=["good", "food"])
    tokenizer = build_tokenizer(layer)
    assert tokenizer.get_token_ids("Good food here").tolist() == [2, 3, 1]
    calls.clear()
    for phrase in ("Good food here", "food", "Good"):
        tokenizer.encode(phrase)
    assert not calls


@pytest.mark.parametrize("padding", ["pre", "post"])
@pytest.mark.parametrize("truncating", ["pre", "post"])
def test_pad_matches_pad_sequences_with_a_start_token(padding, truncating):
    shape = dict(maxlen=4, padding=padding, truncating=truncating)
    config = PaddingConfig(4, padding=padding, truncating=truncating, start_id=1)
    for count in range(7):
        ids = np.arange(4, 4 + count, dtype=np.int32)
        row, columns, read = config.pad(ids)
        assert row.tolist() == keras.utils.pad_sequences([[1, *ids]], **shape)[0].tolist()
        assert row[columns].tolist() == ids[read].tolist()
