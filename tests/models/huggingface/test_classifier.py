"""`from_huggingface`, and the rest of steerlib on its result."""

import json
import pickle
from copy import deepcopy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import steerlib
from steerlib.cli import main
from steerlib.models.huggingface.source import is_huggingface_source
from tests.hub_models import MASKED_MODEL, SENTIMENT_MODEL, get_cached_directory
from tests.transformer_models import ARCHITECTURES, MAX_LENGTH, get_classifier, train_transformer

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

TEXTS = ["The hotel was awful.", "What a GREAT view!<br />Didn’t 电影 😀", "good bad " * 90, "a"]


def predict_probabilities(network, tokenizer, text, max_length=MAX_LENGTH):
    inputs = tokenizer(text, truncation=True, max_length=max_length, return_tensors="pt")
    logits = network(**inputs).logits[0].detach()
    return (torch.cat([0 * logits, logits]) if len(logits) == 1 else logits).softmax(0).numpy()


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_probabilities_match_the_network(architecture):
    expected = [predict_probabilities(*train_transformer(architecture), text) for text in TEXTS]
    model = get_classifier(architecture)
    np.testing.assert_allclose(model.probabilities(TEXTS), expected, atol=1e-5)
    explanations = steerlib.explain(model, TEXTS)
    np.testing.assert_allclose([e.probabilities for e in explanations], expected, atol=1e-5)


def test_from_huggingface_accepts_a_directory_a_pipeline_and_a_model(tmp_path):
    network, tokenizer = train_transformer("bert")
    network.save_pretrained(tmp_path)
    with pytest.raises(OSError, match="tokenizer"):
        steerlib.from_huggingface(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    pipeline = transformers.pipeline("text-classification", str(tmp_path), device="cpu")
    models = [steerlib.from_huggingface(source) for source in (tmp_path, pipeline, pipeline.model)]
    expected = get_classifier("bert").probabilities(TEXTS)
    for model in (*models, steerlib.load(tmp_path), pickle.loads(pickle.dumps(models[0]))):
        assert model.labels == ("negative", "positive")
        np.testing.assert_allclose(model.probabilities(TEXTS), expected, atol=1e-5)


def test_from_huggingface_leaves_a_network_in_training_mode_unchanged():
    network, tokenizer = train_transformer("bert")
    network = deepcopy(network).train()
    model = steerlib.from_huggingface(network, tokenizer)
    assert network.training and all(parameter.requires_grad for parameter in network.parameters())
    assert model.probability(TEXTS[0], "positive") == model.probability(TEXTS[0], "positive")
    with torch.inference_mode():
        assert steerlib.explain(model, TEXTS[0], method="integrated_gradients").pull.any()


def test_from_huggingface_refuses_what_is_not_a_trained_classifier():
    network, tokenizer = train_transformer("bert")
    with pytest.raises(TypeError, match="hub name"):
        steerlib.from_huggingface(len)
    with pytest.raises(ValueError, match="must be a sequence classifier"):
        steerlib.from_huggingface(network.base_model, tokenizer)
    with pytest.raises(ValueError, match="`tokenizer` is required"):
        steerlib.from_huggingface(network)
    with pytest.raises(ValueError, match="2 distinct names"):
        steerlib.from_huggingface(network, tokenizer, labels=["a", "b", "c"])
    with pytest.raises(ValueError, match="embeddings"):
        steerlib.from_huggingface(network, train_transformer("roberta")[1])
    multilabel = deepcopy(network)
    multilabel.config.problem_type = "multi_label_classification"
    with pytest.raises(ValueError, match="mutually exclusive"):
        steerlib.from_huggingface(multilabel, tokenizer)
    with pytest.raises(ValueError, match="not a trained sequence classifier"):
        steerlib.from_huggingface(get_cached_directory(MASKED_MODEL))


@settings(max_examples=60)
@given(st.text(max_size=30), st.sampled_from(ARCHITECTURES))
def test_encode_aligns_tokens_with_words_for_any_text(text, architecture):
    encoding = get_classifier(architecture).encode(f"{text} awful")
    assert [encoding.text[start:end] for start, end in encoding.spans] == list(encoding.words)
    indices = encoding.word_indices[encoding.word_indices >= 0]
    assert (np.diff(indices) >= 0).all() and set(indices) <= set(encoding.read)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_results_report_the_part_of_a_long_text_that_was_read(architecture):
    model, text = get_classifier(architecture), "bad " * 200 + "good"
    word_count = MAX_LENGTH - 2 * (architecture != "gpt2")
    explanation = steerlib.explain(model, text, method="gradient_x_input")
    assert explanation.read == (0, 4 * word_count - 1) and not explanation.pull[word_count:].any()
    assert f"1–{word_count} of 201" in explanation.note
    assert steerlib.steer(model, text, smallest=True, budget=1).read == explanation.read


def test_explain_selects_the_default_method_by_the_length_of_each_text():
    model, texts = get_classifier("bert"), ["bad " * 65, "bad " * 64, "good " * 80, "A good view."]
    explanations = steerlib.explain(model, texts)
    assert [e.method for e in explanations] == ["integrated_gradients", "leave_one_out"] * 2
    for text, explanation in zip(texts, explanations, strict=True):
        expected = steerlib.explain(model, text, method=explanation.method)
        np.testing.assert_allclose(explanation.pull, expected.pull, atol=1e-5)


def test_integrated_gradients_sum_to_the_change_in_log_odds(distilbert):
    text = "An unwatchably dull film."
    explanation = steerlib.explain(distilbert, text, "positive", method="integrated_gradients")
    assert explanation.words == ("An", "unwatchably", "dull", "film", ".")
    encoding = explanation.encoding
    ends = np.tile(distilbert.embeddings[encoding.token_ids], (2, 1, 1))
    ends[0, 1:-1] = 0
    log_odds = np.diff(distilbert.compute_gradients_from_embeddings(encoding, ends, 1)[0])[:, 0]
    assert explanation.pull.sum() == pytest.approx(log_odds[1] - log_odds[0], abs=1e-2)
    directory = get_cached_directory(SENTIMENT_MODEL)
    tokenizer = transformers.AutoTokenizer.from_pretrained(directory)
    network = transformers.AutoModelForSequenceClassification.from_pretrained(directory)
    expected = predict_probabilities(network, tokenizer, explanation.text)
    np.testing.assert_allclose(explanation.probabilities, expected, atol=1e-5)


def test_steer_replaces_a_whole_word_for_distilbert(distilbert):
    result = steerlib.steer(distilbert, "The film was unwatchable.", "positive", smallest=True)
    assert result.flipped and [edit.old for edit in result.edits] == ["unwatchable"]
    assert result.edits[0].new.isalpha()


def test_plots_and_survey_work_on_a_transformer():
    model, text = get_classifier("roberta"), "The hotel was awfully bad."
    assert steerlib.plot_gradient(model, text, "awfully").axes
    assert steerlib.plot_dimensions(model, text).axes
    assert steerlib.plot_sentence(model, text).axes
    survey = steerlib.survey(model, ["The room was bad.", "The view was great."] * 2)
    assert survey.words["negative"][0].word == "bad" and survey.flipped == 4


def test_command_line_opens_a_huggingface_directory(tmp_path, capsys):
    for part in train_transformer("bert"):
        part.save_pretrained(tmp_path)
    assert main(["explain", "--model", str(tmp_path), "--json", "The room was awful."]) == 0
    assert json.loads(capsys.readouterr().out)["label"] == "negative"


def test_is_huggingface_source_excludes_local_paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models").mkdir()
    assert is_huggingface_source(SENTIMENT_MODEL)
    paths = ["models", "models/typo", "other/spam.steer", "other/a.keras", "spam", "./a/b", "a/b/c"]
    assert not any(map(is_huggingface_source, paths))
