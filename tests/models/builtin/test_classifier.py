import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import steerlib
from steerlib.models.base import Classifier, DifferentiableClassifier, compute_log_odds
from steerlib.models.builtin import additive, terms
from steerlib.text.span_edits import SpanEdit, apply_edits

REVIEW = "I loved this film, but the main zxqvy actor sucks."
FILLER = "The man drives to the station and waits there for the train. "


def test_shipped_model_is_under_30_megabytes():
    assert (Path(steerlib.__file__).parent / "pretrained" / "imdb.steer").stat().st_size < 30e6


def test_compute_gradients_matches_finite_differences(model):
    encoding = model.encode(REVIEW)
    gradients = model.compute_word_gradients(encoding, 1)
    directions = np.random.default_rng(0).normal(size=(30, *gradients.shape)).astype(np.float32)
    step, embeddings = 1e-4, model.embeddings[encoding.token_ids]
    forward, backward = (
        compute_log_odds(model.compute_gradients_from_embeddings(encoding, inputs, 1)[0], 1)
        for inputs in (embeddings + step * directions, embeddings - step * directions)
    )
    expected = (directions * gradients).sum(axis=(1, 2))
    errors = abs((forward - backward) / (2 * step) - expected)
    assert np.median(errors) < 0.01 * expected.std()


def test_compute_gradient_x_input_matches_the_full_backward_pass(model):
    encodings = model.encode_batch([REVIEW, "Dull", FILLER * 30, ""])
    expected = {index: results for index, *results in model.compute_gradients(encodings, 0)}
    for index, logits, products in model.compute_gradient_x_input(encodings, 0):
        expected_logits, gradients = expected[index]
        assert logits == pytest.approx(expected_logits, abs=1e-5)
        embeddings = model.embeddings[encodings[index].token_ids]
        assert products == pytest.approx(np.vecdot(gradients, embeddings), abs=1e-5)


@pytest.mark.parametrize(
    ("first", "second"),
    [("I didn’t like it", "I didn't like it"), ("a dull caf\u00e9", "a dull cafe\u0301")],
)
def test_probability_is_invariant_to_unicode_variants(model, first, second):
    assert model.encode(first).known.all()
    assert model.probability(first, "positive") == model.probability(second, "positive")


@pytest.mark.parametrize("text", ["", "   ", "?!... ???", "😀😀", "これは映画です"])
def test_probability_is_uniform_without_known_words(model, text):
    assert model.probability(text, "positive") == 0.5


def test_probability_depends_on_a_sentence_after_3000_words(model):
    positive, negative = (
        model.probability(f"{FILLER * 250}It is {phrase}.", "positive")
        for phrase in ("a wonderful masterpiece", "an awful waste of time")
    )
    assert positive / (1 - positive) > 2 * negative / (1 - negative)


@pytest.mark.xfail(strict=True, reason="3,000 neutral words saturate the shipped model")
def test_probability_moves_by_a_tenth_for_a_sentence_after_3000_words(model):
    positive = model.probability(f"{FILLER * 250}It is a wonderful masterpiece.", "positive")
    negative = model.probability(f"{FILLER * 250}It is an awful waste of time.", "positive")
    assert positive > negative + 0.1


def test_gradient_x_input_sums_to_the_derivative_of_the_log_odds_by_embedding_scale(model):
    explanation = steerlib.explain(model, REVIEW, method="gradient_x_input")
    encoding = explanation.encoding
    scaled = np.float32([1.01, 0.99])[:, None, None] * model.embeddings[encoding.token_ids]
    above, below = compute_log_odds(
        model.compute_gradients_from_embeddings(encoding, scaled, 1)[0], 1
    )
    assert explanation.pull.sum() == pytest.approx((above - below) / 0.02, abs=1e-2)


@pytest.mark.parametrize(
    "method", ["gradient_x_input", "norm", "leave_one_out", "integrated_gradients"]
)
def test_windowed_passes_match_a_single_pass(model, monkeypatch, method):
    text = f"{REVIEW} {FILLER}It is not bad at all! " * 4
    expected = steerlib.explain(model, text, method=method)
    monkeypatch.setattr(additive, "MAX_WINDOW_LENGTH", 50)
    model.term_evaluator.clear_cache()
    actual = steerlib.explain(model, text, method=method)
    assert actual.probability == pytest.approx(expected.probability, abs=1e-5)
    assert actual.pull == pytest.approx(expected.pull, abs=1e-4)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_explain_and_steer_need_under_2_5_gigabytes_for_a_million_tokens():
    code = """
import re, steerlib
model, text = steerlib.load(), "差" * 1_000_000
assert steerlib.explain(model, text).label is None and not steerlib.steer(model, text).edits
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""
    assert 1024 * int(subprocess.check_output([sys.executable, "-c", code])) < 2.5e9


def test_passes_are_not_retraced_for_new_lengths(model, monkeypatch):
    model.term_evaluator.clear_cache()
    model.probability("warm up", "positive")
    for differentiate in (model.compute_gradients, model.compute_gradient_x_input):
        next(differentiate([model.encode("warm up")], 1))
    monkeypatch.setattr(model.network, "compute_terms", None)  # tracing would call it
    encodings = model.encode_batch("good " * count for count in range(1, 201))
    assert len(model.compute_logits(encodings)) == 200
    assert len(list(model.compute_gradients(encodings, 0))) == 200
    assert len(list(model.compute_gradient_x_input(encodings, 0))) == 200


@settings(max_examples=40)
@given(st.data(), st.booleans())
def test_compute_edit_logits_matches_reencoding_the_whole_text(model, data, cumulative):
    text = f"{REVIEW} {FILLER}It is not bad at all! " * 4
    offsets = sorted(data.draw(st.sets(st.integers(0, len(text) // 8 - 1), min_size=1, max_size=8)))
    edits = []
    for offset in data.draw(st.permutations(offsets)):
        start = 8 * offset
        end = start + data.draw(st.integers(0, 7))
        new = data.draw(st.sampled_from(["", " ", "n't", "awful", " not great, ", "."]))
        edits.append(SpanEdit(start, end, text[start:end], new))
    encoding = model.encode(text)
    actual = model.compute_edit_logits(encoding, edits, cumulative=cumulative)
    cached = Classifier.compute_edit_logits(model, encoding, edits, cumulative=cumulative)
    model.term_evaluator.clear_cache()
    expected = Classifier.compute_edit_logits(model, encoding, edits, cumulative=cumulative)
    assert actual == pytest.approx(expected, abs=1e-4)
    assert cached == pytest.approx(expected, abs=1e-4)


def test_compute_logits_needs_no_pass_after_cumulative_edits(model, monkeypatch):
    text = f"{REVIEW} {FILLER}It is not bad at all!"
    edits = [SpanEdit(2, 7, "loved", "really hated"), SpanEdit(43, 49, " sucks", "")]
    encoding = model.encode(text)
    path = model.compute_edit_logits(encoding, edits, cumulative=True)
    monkeypatch.setattr(model.compiled, "compute_terms", None)
    texts = [apply_edits(encoding.text, edits[:count]) for count in (1, 2)]
    assert model.compute_text_logits(texts) == pytest.approx(path, abs=1e-6)


def test_term_cache_is_bounded(model, monkeypatch):
    monkeypatch.setattr(terms, "MAX_CACHED_TOKENS", 100)
    model.term_evaluator.clear_cache()
    model.probabilities([FILLER * count for count in range(1, 12)])
    assert 0 < sum(map(len, model.term_evaluator._cache.values())) <= 100


@pytest.mark.parametrize("window_length", [50, 1000])
def test_precomputed_features_give_the_gradients_of_the_embeddings(
    model, monkeypatch, window_length
):
    encoding, scales = model.encode(f"{REVIEW} {FILLER}" * 5), np.array([0.01, 0.5, 1])
    embeddings = model.embeddings[encoding.token_ids][None]
    _, (gradients,) = model.compute_gradients_from_embeddings(encoding, embeddings, 1)
    expected = DifferentiableClassifier.compute_scaled_gradient_x_input(model, encoding, scales, 1)
    monkeypatch.setattr(additive, "MAX_WINDOW_LENGTH", window_length)
    assert model.compute_word_gradients(encoding, 1) == pytest.approx(gradients, abs=1e-5)
    _, (windowed,) = model.compute_gradients_from_embeddings(encoding, embeddings, 1)
    assert windowed == pytest.approx(gradients, abs=1e-5)
    actual = model.compute_scaled_gradient_x_input(encoding, scales, 1)
    for values, expected_values in zip(actual, expected, strict=True):
        assert values == pytest.approx(expected_values, abs=1e-4)


@pytest.mark.parametrize("text", ["It is not good.", "It is not bad."])
def test_explain_credits_a_negator_with_the_prediction(model, text):
    explanation = steerlib.explain(model, text)
    explanation = steerlib.explain(model, text, target=explanation.label)
    assert explanation.label == ("positive" if "bad" in text else "negative")
    assert explanation.pull[2] > 0
