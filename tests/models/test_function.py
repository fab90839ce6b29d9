"""`from_function`, and the rest of steerlib on its result."""

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import steerlib

TEXTS = ["Win a free prize", "Free cash now", "Lunch at noon", "See you at lunch"]


@pytest.fixture(scope="module")
def pipeline():
    labels = ["spam", "spam", "ham", "ham"]
    return make_pipeline(TfidfVectorizer(), MultinomialNB(alpha=0.01)).fit(TEXTS, labels)


def test_from_function_takes_labels_and_probabilities_from_a_pipeline(pipeline):
    model = steerlib.from_function(pipeline.predict_proba)
    assert model.labels == ("ham", "spam")
    np.testing.assert_allclose(model.probabilities(TEXTS), pipeline.predict_proba(TEXTS))
    explanation = steerlib.explain(model, "Your free lunch", "spam")
    assert explanation.method == "leave_one_out"
    assert explanation.pull[1] > 0 == pytest.approx(explanation.pull[0]) and explanation.pull[2] < 0
    assert steerlib.steer(model, "Free prize at noon", "ham", smallest=True).reached
    assert steerlib.survey(model, TEXTS).words["spam"][0].word == "free"
    with pytest.raises(ValueError, match="needs token embeddings"):
        steerlib.plot_gradient(model, "Free lunch", "Free")


def test_from_function_batches_calls_and_keeps_certain_outputs_finite():
    batch_sizes = []

    def predict(texts):
        batch_sizes.append(len(texts))
        return [float("free" in text) for text in texts]

    model = steerlib.from_function(predict, batch_size=8)
    explanation = steerlib.explain(model, "free " + "lunch " * 19)
    assert batch_sizes == [3, 1, 8, 8, 4]
    assert np.isfinite(explanation.scores).all() and explanation.scores.argmax() == 0


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda texts: [[2.0, -1.0]] * len(texts), "from 0 to 1"),
        (lambda texts: [[0.9, 0.9]] * len(texts), "summing to 1"),
        (lambda texts: [np.nan] * len(texts), "must return probabilities"),
        (lambda texts: [0.2, 0.8], "one row for each text"),
        (lambda texts: [{"label": "ham"}] * len(texts), "an array of probabilities"),
    ],
)
def test_from_function_refuses_outputs_that_are_not_probabilities(function, message):
    with pytest.raises(ValueError, match=message):
        steerlib.from_function(function)


def test_from_function_refuses_misused_estimators(pipeline):
    with pytest.raises(TypeError, match="predict_proba"):
        steerlib.from_function(pipeline)
    with pytest.raises(ValueError, match="not `predict`"):
        steerlib.from_function(pipeline.predict)
    with pytest.raises(ValueError, match="order of the estimator's classes_"):
        steerlib.from_function(pipeline.predict_proba, ["spam", "ham"])
