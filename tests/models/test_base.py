import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import steerlib
from steerlib.text.span_edits import SpanEdit
from steerlib.text.validation import MAX_CHARACTERS
from tests.backends import KeywordClassifier, SubwordClassifier

REVIEW = "I loved this film, but the main zxqvy actor sucks."
FILLER = "The man drives to the station and waits there for the train. "


def test_shared_code_does_not_import_tensorflow():
    code = """
import sys, steerlib
from tests.backends import SubwordClassifier
model = SubwordClassifier()
repr(steerlib.explain(model, "bad film")), repr(steerlib.steer(model, "bad film", method="post"))
steerlib.load, steerlib.survey
assert not {"tensorflow", "keras", "torch"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("container", [list, tuple, np.array, pd.Series, iter])
def test_probability_accepts_any_container_of_texts(model, container):
    texts = [REVIEW, FILLER * 40, "Dreadful."]
    expected = [model.probability(text, "positive") for text in texts]
    assert model.probability(container(texts), "positive") == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("texts", "error", "message"),
    [
        (None, TypeError, "must be a string"),
        (["fine", float("nan")], TypeError, "text 1 must be a string"),
        (pd.DataFrame({"review": ["fine"]}), TypeError, "one column"),
        ("a" * (MAX_CHARACTERS + 1), ValueError, "the limit is"),
    ],
    ids=["none", "nan", "table", "too long"],
)
def test_probability_rejects_invalid_texts(texts, error, message):
    with pytest.raises(error, match=message):
        KeywordClassifier().probability(texts, "positive")


def test_probability_lists_the_classes_for_an_unknown_label():
    with pytest.raises(ValueError, match="negative, positive"):
        KeywordClassifier().probability("fine", "good")


def test_compute_edit_logits_scores_all_variants_in_one_call():
    model = KeywordClassifier()
    encoding = model.encode("bad and awful")
    edits = [SpanEdit(8, 13, "awful", "great"), SpanEdit(0, 3, "bad", "good")]
    assert model.compute_edit_logits(encoding, edits)[:, 1].tolist() == [1, -1]
    assert model.compute_edit_logits(encoding, edits, cumulative=True)[:, 1].tolist() == [1, 7]
    assert model.call_count == 2


def test_encoding_sums_token_values_by_word_without_special_tokens():
    encoding = SubwordClassifier().encode("the badness")
    assert encoding.get_token_indices(1) == [2, 3]
    assert encoding.sum_by_word(np.array([100.0, 1, 2, 3])).tolist() == [1, 5]


@pytest.mark.parametrize("name", ["own.keras", "own.H5"])
def test_save_rejects_a_keras_suffix_and_keeps_the_file(model, tmp_path, name):
    (path := tmp_path / name).write_bytes(b"a Keras model")
    with pytest.raises(ValueError, match="Keras suffix"):
        model.save(path)
    assert path.read_bytes() == b"a Keras model"


def test_save_rejects_a_backend_without_serialization(tmp_path):
    with pytest.raises(TypeError, match="cannot be saved"):
        KeywordClassifier().save(tmp_path / "model.steer")


@pytest.mark.parametrize("name", ["explain", "steer", "alternatives", "predict_and_make_it_better"])
def test_public_functions_reject_an_unwrapped_model(name):
    with pytest.raises(TypeError, match=r"Received: function. Wrap it with steerlib\.from_keras"):
        getattr(steerlib, name)(lambda texts: texts, "A dull film")


def test_gradient_features_name_the_missing_capability():
    model = KeywordClassifier()
    for call in (
        lambda: steerlib.explain(model, "bad film", method="post"),
        lambda: steerlib.steer(model, "bad film", method="post"),
        lambda: steerlib.plot_gradient(model, "bad film", "bad"),
    ):
        with pytest.raises(ValueError, match="needs token embeddings and their gradients"):
            call()
