import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import steerlib
from steerlib.analysis.result import FragileText, Swap, WordAttribution
from steerlib.editing.result import Edit
from tests.backends import KeywordClassifier, SubwordClassifier
from tests.keras_models import (
    SENTIMENT_LABELS,
    TOPIC_LABELS,
    WORDS,
    generate_dataset,
    get_trained_model,
)


@pytest.fixture(scope="module")
def sentiment_survey():
    model, texts = get_trained_model("average").model, generate_dataset(SENTIMENT_LABELS, 60)[0]
    return model, texts, steerlib.survey(model, texts, count=4, sample=30)


@pytest.mark.parametrize(
    ("kind", "labels"), [("average", SENTIMENT_LABELS), ("three_topics", TOPIC_LABELS)]
)
def test_survey_lists_the_words_that_determine_the_labels(kind, labels):
    result = steerlib.survey(
        get_trained_model(kind).model, generate_dataset(labels)[0], count=4, sample=0
    )
    assert list(result.words) == labels
    for label, words in result.words.items():
        assert len(words) == 4 and {word.word for word in words} <= set(WORDS[label])


def test_survey_averages_attributions_over_occurrences(sentiment_survey):
    model, texts, result = sentiment_survey
    word, pull, text_count = result.words["negative"][0]
    explanations = steerlib.explain(model, texts, "negative", method="gradient_x_input")
    attributions = [
        explanation.pull[np.array(explanation.words) == word] for explanation in explanations
    ]
    assert pull == pytest.approx(np.concatenate(attributions).mean(), rel=1e-4)
    assert text_count == sum(len(item) > 0 for item in attributions)


def test_survey_fragile_texts_flip_with_one_edit(sentiment_survey):
    model, texts, result = sentiment_survey
    assert result.fragile and result.steered == 30
    for row, steering in result.fragile:
        assert steering.original == texts[row] and len(steering.edits) == 1
        assert model.probability(steering.original, steering.target) < 0.5
        assert model.probability(steering.text, steering.target) > 0.5
    assert max(row for row, _ in result.fragile) >= 30  # the sample is not just the first rows


def test_survey_counts_a_swap_once_per_text():
    model = get_trained_model("average").model
    texts = ["The hotel was awful."] * 3 + ["What a great view!", "zxqvy"]
    result = steerlib.survey(model, texts)
    (edit,) = steerlib.steer(model, texts[0], smallest=True).edits
    assert result.swaps[0] == Swap("awful", edit.new, "positive", texts=3, alone=3)
    assert (result.texts, result.steered, result.flipped) == (5, 5, 4)


def test_survey_accepts_any_container_of_texts(sentiment_survey):
    model, texts, _ = sentiment_survey
    first, *others = (
        steerlib.survey(model, kind(texts), sample=3) for kind in (list, pd.Series, iter)
    )
    assert others == [first, first]


def test_survey_memory_is_independent_of_the_text_count(sentiment_survey):
    def measure_peak_memory(count):
        tracemalloc.start()
        steerlib.survey(
            sentiment_survey[0],
            (f"The hotel was awful{' ' * 999}." for _ in range(count)),
            sample=0,
        )
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    sentiment_survey[0].probabilities("warm")
    assert measure_peak_memory(4096) < 1.2 * measure_peak_memory(1536)


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ([], {}, "no texts"),
        (["good", None], {}, "text 1 must be a string"),
        (pd.DataFrame({"text": ["good"]}), {}, "one column"),
        (["good"], {"count": 0}, "`count` must"),
    ],
)
def test_survey_rejects_invalid_input(sentiment_survey, texts, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        steerlib.survey(sentiment_survey[0], texts, **options)


def test_survey_views_escape_user_text():
    markup = "<b>$x^$\x1b"
    edit = Edit(0, len(markup), markup, "ok", 0.9)
    steering = steerlib.Steering(
        markup, "ok", markup, "fluent", 0.1, 0.9, (edit,), True, True, "", (0, 0)
    )
    words = {markup: (WordAttribution(markup, 1.0, 1),), "other": ()}
    result = steerlib.Survey(
        1, words, 1, 1, (Swap(markup, "ok", markup, 1, 1),), (FragileText(0, steering),)
    )
    assert "<b>$" not in result._repr_html_() and "&lt;b&gt;" in result._repr_html_()
    assert "\x1b" not in repr(result) + result._repr_html_()
    assert json.loads(json.dumps(result.to_dict()))["words"][markup][0]["word"] == markup
    assert result.plot()._repr_png_()


@pytest.mark.parametrize(
    ("model", "expected"),
    [(KeywordClassifier(), ("awful", -4)), (SubwordClassifier(), ("awfulness", -3.5))],
)
def test_survey_aggregates_by_word_without_word_level_ids(model, expected):
    word, weight = expected
    result = steerlib.survey(model, [f"The {word} film", word.upper(), "good"], sample=0)
    assert result.words["negative"] == (WordAttribution(word, -weight, 2),)
