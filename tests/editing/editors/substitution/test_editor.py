"""The substitution editor, through `steer` and `replacements`."""

import re
from functools import cache
from itertools import product

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers

import steerlib
from tests.backends import KeywordClassifier, SubwordClassifier

SPAM_TEXTS = [
    "Win £1000 cash! Call 09000000000 now",
    "£1000 prize, call 09000000000",
    "Text 80082 for £500",
    "Win cash now, call 80082",
    "Call me now about lunch",
    "Did we win the game",
    "I have cash for lunch",
    "Text me about the game now",
]


def fit_keras_classifier(texts, classes, labels, **vectorizer_options):
    keras.utils.set_random_seed(0)
    vectorizer = layers.TextVectorization(output_sequence_length=12, **vectorizer_options)
    vectorizer.adapt(texts)
    network = keras.Sequential(
        [
            keras.Input((), dtype="string"),
            vectorizer,
            layers.Embedding(vectorizer.vocabulary_size(), 8),
            layers.GlobalAveragePooling1D(),
            layers.Dense(1, activation="sigmoid"),
        ]
    )
    network.compile(keras.optimizers.Adam(0.1), "binary_crossentropy")
    network.fit(tf.constant(texts * 8), np.array(classes * 8), epochs=12, verbose=0)
    return steerlib.from_keras(network, labels=labels, texts=texts)


@cache
def get_spam_model():
    return fit_keras_classifier(SPAM_TEXTS, [1] * 4 + [0] * 4, ["ham", "spam"])


def test_steer_edits_numbers_that_a_spam_model_relies_on():
    assert steerlib.steer(get_spam_model(), SPAM_TEXTS[0], "ham").reached
    # Whether it needs the numbers depends on the initial weights, unless the words are kept.
    keep = ["Win", "cash", "Call", "now"]
    result = steerlib.steer(get_spam_model(), SPAM_TEXTS[0], "ham", keep=keep)
    assert result.probability > result.original_probability
    assert "09000000000" not in result.text and "1000" not in result.text
    assert ("£" in result.text) == bool(re.search(r"£\d", result.text))
    assert "  " not in result.text


def test_steer_reaches_ham_on_the_documented_spam_example():
    texts = ["Win a FREE prize!", "Claim your free cash", "Lunch at noon?", "See you at home"]
    model = fit_keras_classifier(texts, [1, 1, 0, 0], ["ham", "spam"])
    assert steerlib.steer(model, "Claim your FREE lunch!", "ham").reached


@pytest.mark.parametrize(
    ("subjects", "negative", "positive", "separator"),
    [
        (["फ़िल्म", "कहानी", "खाना"], "बुरी", "अच्छी", " "),
        (["படம்", "கதை", "உணவு"], "மோசம்", "அருமை", " "),
        (["电影很", "服务很", "味道很"], "差", "好", ""),
        (["Фильм", "Сюжет", "Ужин"], "ужасный", "отличный", " "),
    ],
    ids=["Hindi", "Tamil", "Chinese", "Russian"],
)
def test_steer_substitutes_words_of_any_script(subjects, negative, positive, separator):
    texts = [separator.join(pair) for pair in product(subjects, (negative, positive))]
    split = "whitespace" if separator else "character"
    model = fit_keras_classifier(texts, [0, 1] * 3, ["0", "1"], split=split)
    result = steerlib.steer(model, texts[0], "1")
    assert (result.text, result.reached) == (texts[1], True)
    assert steerlib.steer(model, texts[0], "1", method="post").reached


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Room 2/10 was dirty and awful.", " 2/10 "),
        ("THE GREAT ESCAPE is a great film.", "THE GREAT ESCAPE "),
        ("Microsoft offers a dull guide.", "Microsoft "),
        ("Life Is Beautiful is a superb film.", "Life Is Beautiful "),
    ],
)
def test_steer_smallest_keeps_numbers_and_titles_for_a_sentiment_model(model, text, kept):
    result = steerlib.steer(model, text, smallest=True)
    assert result.flipped and kept in result.text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Good film, awful plot", "Good film, plot"),
        ("Awful film, good plot", "Film, good plot"),
    ],
)
def test_steer_deletes_words_for_a_model_without_gradients(text, expected):
    result = steerlib.steer(KeywordClassifier(), text, "positive", smallest=True)
    assert (result.text, result.reached) == (expected, True)


def test_steer_replaces_a_word_of_several_tokens_as_a_whole():
    result = steerlib.steer(SubwordClassifier(), "The Awfulness film", "positive", confidence=0.9)
    assert result.text in ("The Good film", "The Great film")


def test_steer_uses_few_model_calls_on_a_long_text():
    model = KeywordClassifier()
    result = steerlib.steer(model, "bad film, good plot, awful cast. " * 40, smallest=True)
    assert result.flipped and len(result.edits) == 41
    assert model.call_count < 25


def test_replacements_lists_distinct_edits_that_raise_the_probability(model):
    text = "It is a wonderful film, with one dull scene."
    edits = steerlib.replacements(model, text, "dull", "positive", count=8, smallest=True)
    assert len({edit.new for edit in edits}) == 8
    assert min(edit.probability for edit in edits) > model.probability(text, "positive")
