import numpy as np
import pytest
from scipy.stats import spearmanr

import steerlib
from benchmarks.faithfulness import randomize_weights
from steerlib.attribution.methods import standardize_scores
from steerlib.attribution.registry import METHODS
from steerlib.models.base import compute_log_odds
from tests.backends import KeywordClassifier, SubwordClassifier
from tests.keras_models import LENGTH, get_trained_model

SHORT = "I loved the great hotel, but the room was awful."
LONG = " ".join([SHORT, "The staff were not bad at all, and the food was boring."] * 5)


@pytest.fixture(params=["shipped", "nested_lstm", "imdb_ids"])
def any_model(request):
    return (
        request.getfixturevalue("model")
        if request.param == "shipped"
        else get_trained_model(request.param).model
    )


def compute_text_log_odds(model, text):
    return float(
        compute_log_odds(model.compute_logits_from_ids([model.encode(text).token_ids]), 1)[0]
    )


def test_integrated_gradients_sum_to_the_change_from_zero_embeddings(any_model):
    explanation = steerlib.explain(any_model, SHORT, method="integrated_gradients")
    ids = explanation.encoding.token_ids
    baseline = compute_log_odds(
        any_model.compute_gradients_from_embeddings(
            explanation.encoding, 0 * any_model.embeddings[ids][None], 1
        )[0],
        1,
    )[0]
    change = compute_text_log_odds(any_model, SHORT) - baseline
    assert explanation.pull.sum() == pytest.approx(
        change, abs=0.02 * float(abs(explanation.pull).sum())
    )


@pytest.mark.parametrize("text", [SHORT, LONG], ids=["short", "long"])
def test_leave_one_out_matches_deleting_each_word(any_model, text):
    explanation = steerlib.explain(any_model, text, method="leave_one_out")
    deleted = [
        compute_text_log_odds(any_model, f"{text[:start]} {text[end:]}")
        for start, end in explanation.spans
    ]
    np.testing.assert_allclose(
        explanation.pull, compute_text_log_odds(any_model, text) - np.array(deleted), atol=1e-3
    )


def test_post_method_matches_the_posts_formula_for_non_unit_embeddings():
    model = get_trained_model("nested_lstm").model
    explanation = steerlib.explain(model, SHORT, method="post")
    embeddings = model.embeddings[explanation.encoding.token_ids].astype(float)
    # The gradient of the loss −log p, from that of the log-odds.
    grad = -(1 - explanation.probability) * model.compute_word_gradients(explanation.encoding, 1)
    growth = np.linalg.norm(embeddings - 1e-6 * grad, axis=1) - np.linalg.norm(embeddings, axis=1)
    np.testing.assert_allclose(
        explanation.scores, (growth - growth.mean()) / growth.std(ddof=1), atol=1e-3
    )


def test_default_method_depends_on_embedding_norms(model):
    explanation = steerlib.explain(get_trained_model("average").model, "the room was great")
    assert abs(explanation.pull[:3]).max() < 0.5 * explanation.pull[3]
    assert (explanation.method, steerlib.explain(model, SHORT).method) == (
        "gradient_x_input",
        "post",
    )


def test_gradient_x_input_decomposes_the_logit_of_a_linear_model():
    keras_case = get_trained_model("average")
    table, kernel, _ = keras_case.keras_model.get_weights()
    explanation = steerlib.explain(keras_case.model, SHORT, method="gradient_x_input")
    expected = table[explanation.encoding.token_ids] @ kernel[:, 0] / LENGTH
    np.testing.assert_allclose(explanation.pull, expected, atol=1e-5)


@pytest.mark.parametrize("method", METHODS)
def test_scores_change_when_weights_are_randomized(model, method):
    before, after = (
        steerlib.explain(item, steerlib.demos()[2].text, method=method).scores
        for item in (model, randomize_weights(model, seed=0))
    )
    assert abs(spearmanr(before, after)[0]) < 0.5


@pytest.mark.parametrize("pull", [[], [-2.0], [0.0, 0.0], [3.0, 3.0, 3.0]])
def test_standardize_scores_returns_signs_for_zero_variance(pull):
    np.testing.assert_equal(standardize_scores(np.array(pull)), np.sign(pull))


def test_leave_one_out_is_the_default_without_gradients():
    explanation = steerlib.explain(KeywordClassifier(), "Good cast,bad plot")
    assert explanation.method == "leave_one_out"
    assert explanation.pull.tolist() == [3, 0, 0, -3, 0]


@pytest.mark.parametrize("method", ["gradient_x_input", "integrated_gradients", "leave_one_out"])
def test_attribution_of_a_multi_token_word_is_the_sum_over_its_tokens(method):
    explanation = steerlib.explain(SubwordClassifier(), "the badness, good", method=method)
    assert explanation.pull == pytest.approx([0, -2.5, 0, 3], abs=1e-4)


def test_integrated_gradients_rejects_a_text_over_its_token_limit():
    with pytest.raises(ValueError, match="at most 250,000"):
        steerlib.explain(SubwordClassifier(), "差" * 250_000, method="integrated_gradients")
