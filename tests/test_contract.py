"""The contract of every attribution method and every editor, on every kind of model."""

from functools import cache

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import steerlib
from steerlib.attribution.registry import METHODS
from steerlib.editing.registry import EDITORS
from steerlib.models.base import DifferentiableClassifier
from steerlib.text.tokenization import get_normalized_words
from tests.hub_models import MASKED_MODEL, get_cached_directory
from tests.keras_models import (
    MODEL_BUILDERS,
    SENTIMENT_LABELS,
    TOPIC_LABELS,
    generate_dataset,
    get_trained_model,
)
from tests.transformer_models import ARCHITECTURES, get_classifier

BUILTIN_LABELS = {"trained convolutional": TOPIC_LABELS, "trained recurrent": SENTIMENT_LABELS}
OFFLINE_EDITORS = [name for name, entry in EDITORS.items() if not entry.accepts_guide]
UNKNOWN_TEXTS = ["", "   ", "?!…", "😀", "Привет мир"]


@cache
def train_builtin_model(kind):
    texts, classes = generate_dataset(BUILTIN_LABELS[kind], 60)
    labels = np.array(BUILTIN_LABELS[kind])[classes]
    return steerlib.train(texts, labels, network=kind.split()[1], progress=False)


@cache
def train_function_model():
    texts, classes = generate_dataset(SENTIMENT_LABELS)
    pipeline = make_pipeline(TfidfVectorizer(), MultinomialNB(alpha=0.01)).fit(texts, classes)
    return steerlib.from_function(pipeline.predict_proba, SENTIMENT_LABELS)


def get_unknown_texts(model):
    """Subword and function backends have no unknown words, only texts without a word."""
    return UNKNOWN_TEXTS[: -1 if model.is_in_vocabulary("Привет") else None]


@pytest.fixture(params=["shipped", "function", *BUILTIN_LABELS, *MODEL_BUILDERS, *ARCHITECTURES])
def case(request):
    """A model, a text, the word that decides its class, that class, and another class."""
    if request.param == "shipped":
        model = request.getfixturevalue("model")
    elif request.param == "function":
        text = "The  hotel was AWFUL, not lovely, just poor... zxqvy"  # deletions can flip it
        return train_function_model(), text, "AWFUL", "negative", "positive"
    elif request.param in ARCHITECTURES:
        model = get_classifier(request.param)
    else:
        kind = request.param
        model = (
            train_builtin_model(kind) if kind in BUILTIN_LABELS else get_trained_model(kind).model
        )
    if "positive" in model.labels:
        return model, "The  hotel was AWFUL... zxqvy", "AWFUL", "negative", "positive"
    return model, "They  talked about the STORM... zxqvy", "STORM", "weather", "money"


@pytest.mark.parametrize("method", METHODS)
def test_attribution_method_contract(case, method):
    model, text, word, label, other_label = case
    if METHODS[method].requires_gradients and not isinstance(model, DifferentiableClassifier):
        with pytest.raises(ValueError, match="needs token embeddings"):
            steerlib.explain(model, text, label, method=method)
        return
    explanation = steerlib.explain(model, text, label, method=method)
    words, index = explanation.words, explanation.words.index(word)
    assert [text[start:end] for start, end in explanation.spans] == list(words)
    assert explanation.scores.shape == (len(words),) and np.isfinite(explanation.scores).all()
    assert explanation.label == label
    assert explanation.probability == pytest.approx(model.probability(text, label), abs=1e-5)
    assert explanation.known[index] and explanation.known[-1] == model.is_in_vocabulary("zxqvy")
    assert explanation.pull.any()
    # Under layer normalization, the gradient is nearly orthogonal to the input.
    if explanation.signed and not (model.is_expensive and method in ("post", "gradient_x_input")):
        opposite = steerlib.explain(model, text, other_label, method=method)
        assert explanation.pull[index] > 0 > opposite.pull[index]

    batch = steerlib.explain(
        model, [text * 9, word, text, *get_unknown_texts(model)], label, method=method
    )
    np.testing.assert_allclose(batch[2].pull, explanation.pull, atol=1e-4)
    for item in batch:
        assert np.isfinite([*item.scores, *item.probabilities]).all()
    assert all(item.label is None and item.note for item in batch[3:])


@pytest.mark.parametrize("method", OFFLINE_EDITORS)
def test_editor_contract(case, method):
    model, text, word, _, target = case
    if method == "post" and not isinstance(model, DifferentiableClassifier):
        with pytest.raises(ValueError, match="needs token embeddings"):
            steerlib.steer(model, text, target, method=method)
        return
    result = steerlib.steer(model, text, target, method=method, budget=60)
    assert result.flipped
    assert steerlib.replay(text, result.edits) == result.text
    assert result.probability == pytest.approx(model.probability(result.text, target), abs=1e-5)
    for edit in result.edits:
        written = set(get_normalized_words(edit.new)) - set(get_normalized_words(edit.old))
        assert all(map(model.is_in_vocabulary, written))

    limited = steerlib.steer(model, text, target, method=method, budget=1, keep=word)
    assert len(limited.edits) <= 1 and word in limited.text
    url = f"https://example.com/{word.lower()}"
    assert steerlib.steer(model, f"{text} {url}", target, method=method).text.endswith(f" {url}")
    for unknown in steerlib.steer(model, get_unknown_texts(model), target, method=method):
        assert not unknown.edits and not unknown.reached and unknown.reason

    assert result.reached and result.probability >= 0.9


@pytest.mark.parametrize("case", ["shipped", "function", "average", "bert"], indirect=True)
def test_masked_editor_contract(case):
    model, text, word, _, target = case
    options = dict(method="mlm", guide=get_cached_directory(MASKED_MODEL), smallest=True)
    result = steerlib.steer(model, text, target, **options)
    assert result.flipped and result.reached and result.method == "mlm"
    assert steerlib.replay(text, result.edits) == result.text
    assert result.probability == pytest.approx(model.probability(result.text, target), abs=1e-5)
    assert word in steerlib.steer(model, text, target, keep=word, budget=1, **options).text


def test_default_editor_writes_only_words_of_the_models_domain():
    texts = generate_dataset(TOPIC_LABELS)[0]
    domain_words = {word for text in texts for word in get_normalized_words(text)}
    for model in (
        train_builtin_model("trained convolutional"),
        get_trained_model("three_topics").model,
    ):
        for result in steerlib.steer(model, texts[:12]):
            assert result.flipped and set(get_normalized_words(result.text)) <= domain_words
