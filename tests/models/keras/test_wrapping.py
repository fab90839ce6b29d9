import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers

import steerlib
from steerlib.models.base import compute_log_odds
from tests import keras_models
from tests.keras_models import (
    LENGTH,
    MODEL_BUILDERS,
    SENTIMENT_LABELS,
    UserModel,
    build_text_model,
    build_vectorizer,
    get_trained_model,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*destroy the mask")

TEXTS = [
    "The hotel was awful.",
    "I DIDN'T like it…  at all.<br /><br />Great  FOOD, didn’t-you\r\nthink?",
    "They talked about the storm, the zxqvy and the café",
    "the room was good " * 20 + "but the staff was the worst",
]


def build_pooled_model(*last, embedding=None):
    embedding = embedding or layers.Embedding(64, 4)
    return build_text_model(build_vectorizer(), embedding, layers.GlobalAveragePooling1D(), *last)


@pytest.mark.parametrize("kind", MODEL_BUILDERS)
def test_from_keras_matches_predict(kind):
    user = get_trained_model(kind)
    # Without a fixed length or a mask, Keras's own answer depends on the rest of the batch.
    batches = [[text] for text in TEXTS] if kind == "convolution" else [TEXTS]
    expected = np.vstack([user.predict(batch) for batch in batches])
    np.testing.assert_allclose(user.model.probabilities(TEXTS), expected, rtol=0, atol=1e-5)


@pytest.mark.parametrize("kind", MODEL_BUILDERS)
def test_gradients_match_finite_differences(kind):
    model = get_trained_model(kind).model
    encoding = model.encode("The good hotel had a poor view of the storm")
    ids = encoding.token_ids
    vectors = model.embeddings[ids]
    step = 1e-3 * np.random.default_rng(0).standard_normal(vectors.shape, np.float32)
    logits, gradients = model.compute_gradients_from_embeddings(
        encoding, np.array([vectors, vectors + step, vectors - step]), 1
    )
    odds = compute_log_odds(logits.astype(float), 1)
    assert (gradients[0] * step).sum() == pytest.approx((odds[1] - odds[2]) / 2, 0.05, 2e-5)


def test_from_keras_does_not_modify_the_model():
    user = get_trained_model("nested_lstm")
    model = user.keras_model
    before = model.to_json(), model.get_weights(), user.predict(TEXTS)
    steerlib.steer(steerlib.from_keras(model, SENTIMENT_LABELS), TEXTS[0])
    assert model.to_json() == before[0]
    np.testing.assert_equal(model.get_weights(), before[1])
    np.testing.assert_allclose(model(tf.constant(TEXTS))[:, 0], before[2][:, 1], atol=1e-6)


def test_from_keras_copies_the_weights(tmp_path):
    user = keras_models.build_average()
    before = user.model.probabilities(TEXTS)
    user.fit(epochs=2)
    user.model.save(tmp_path / "model.steer")
    assert abs(user.predict(TEXTS) - before).max() > 0.01
    for model in (user.model, steerlib.load(tmp_path / "model.steer")):
        np.testing.assert_allclose(model.probabilities(TEXTS), before, atol=1e-6)


def test_explain_aligns_imdb_ids_with_words():
    user = get_trained_model("imdb_ids")
    explanation = steerlib.explain(user.model, "The zxqvy didn't expect awful,food")
    assert explanation.words == ("The", "zxqvy", "didn't", "expect", "awful", "food")
    assert explanation.known.tolist() == [
        True,
        False,
        True,
        False,
        True,
        True,
    ]  # "expect" is too rare
    assert explanation.words[explanation.scores.argmin()] == "awful"


@pytest.mark.parametrize("kind", ["nested_lstm", "three_topics"])
def test_network_applies_the_padding_mask(kind):
    model = get_trained_model(kind).model
    row = model.tokenizer.pad(model.encode("the awful storm").token_ids).token_ids[None]
    noisy = model.embeddings[row] + 5 * (row == 0)[..., None].astype(np.float32)
    plain, disturbed = (model.network(row, vectors) for vectors in (model.embeddings[row], noisy))
    np.testing.assert_allclose(plain, disturbed, atol=1e-6)


def test_from_keras_selects_the_token_embedding():
    user = get_trained_model("transformer")
    table = user.keras_model.layers[2].tokens.get_weights()[0]
    np.testing.assert_array_equal(user.model.embeddings, table[: len(user.model.vocabulary)])


def test_explain_separates_words_under_average_pooling():
    model = get_trained_model("average").model
    text = "great food awful room"
    assert np.ptp(steerlib.explain(model, text, method="norm").pull) < 1e-6
    great, _, awful, _ = steerlib.explain(model, text).scores
    assert great > 0.5 and awful < -0.5


def test_explain_and_steer_handle_a_saturated_sigmoid():
    user = keras_models.build_average()
    *rest, kernel, bias = get_trained_model("average").keras_model.get_weights()
    user.keras_model.set_weights([*rest, kernel * 30, bias * 30])
    text = "The hotel was great"
    assert user.predict([text])[0, 1] == 1
    explanation = steerlib.explain(user.model, text)
    assert explanation.words[explanation.pull.argmax()] == "great"
    assert steerlib.steer(user.model, text, "negative").reached


@pytest.mark.parametrize(
    ("kind", "start", "stop"),
    [
        ("average", 0, LENGTH),
        ("imdb_ids", 3000 - LENGTH, 3000),
        ("convolution", 0, 3000),
        ("word_piece", 0, LENGTH - 2),
        ("legacy_function", 3000 - LENGTH, 3000),
    ],
)
def test_explain_reports_the_span_that_was_read(kind, start, stop):
    text = "the room " * 1498 + "the hotel was awful"
    explanation = steerlib.explain(get_trained_model(kind).model, text)
    assert len(explanation.words) == 3000
    assert explanation.read == (explanation.spans[start][0], explanation.spans[stop - 1][1])
    assert (f"{start + 1}–{stop} of 3000" in explanation.note) == (stop - start < 3000)
    assert explanation.pull[-3:].any() == (stop == 3000)
    assert not explanation.pull[:start].any() and not explanation.pull[stop:].any()


@pytest.mark.parametrize("method", ["fluent", "post"])
def test_steer_edits_only_the_span_that_was_read(method):
    text = "The hotel was awful. " * 20
    model = get_trained_model("average").model
    new = steerlib.steer(model, text, "positive", method=method, confidence=0.9)
    assert new.flipped
    assert all(change.end <= steerlib.explain(model, text).read[1] for change in new.changes)


def test_from_keras_numbers_unnamed_classes():
    model = steerlib.from_keras(build_pooled_model(layers.Dense(3)))
    assert model.labels == ("0", "1", "2")
    assert 0 < model.probability("good", 2) < 1


def test_from_keras_requires_output_for_an_average_of_probabilities():
    ensemble = build_pooled_model(
        layers.Dense(4, "sigmoid"), layers.Lambda(lambda p: keras.ops.mean(p, 1))
    )
    with pytest.raises(ValueError, match="`output`"):
        steerlib.from_keras(ensemble, SENTIMENT_LABELS)
    model = steerlib.from_keras(ensemble, SENTIMENT_LABELS, output="probabilities")
    expected = ensemble(tf.constant(TEXTS))
    np.testing.assert_allclose(model.probability(TEXTS, "positive"), expected, atol=1e-5)


def test_from_keras_requires_embedding_for_a_custom_lookup():
    class Table(layers.Layer):
        def build(self, _):
            self.rows = self.add_weight((64, 4), "uniform")

        def call(self, ids):
            return keras.ops.take(self.rows, ids, axis=0)

    own = build_pooled_model(layers.Dense(1), embedding=Table(name="table"))
    with pytest.raises(ValueError, match="`embedding`"):
        steerlib.from_keras(own, SENTIMENT_LABELS)
    user = UserModel(own, SENTIMENT_LABELS, arguments={"embedding": "table"}, logits=True)
    np.testing.assert_allclose(user.model.probabilities(TEXTS), user.predict(TEXTS), atol=1e-5)


def test_from_keras_applies_a_string_layer_before_a_nested_model():
    user = get_trained_model("average").keras_model
    censor = layers.Lambda(
        lambda text: tf.strings.regex_replace(text, "[a-z]", ""), output_shape=()
    )
    censored = UserModel(build_text_model(censor, user), SENTIMENT_LABELS)
    np.testing.assert_allclose(
        censored.model.probabilities(TEXTS), censored.predict(TEXTS), atol=1e-5
    )


def build_tf_idf_model():
    return build_text_model(
        build_vectorizer(output_mode="tf_idf", output_sequence_length=None), layers.Dense(1)
    )


def build_id_model(length=LENGTH, rows=64):
    stack = [layers.Embedding(rows, 4), layers.GlobalAveragePooling1D(), layers.Dense(1)]
    return keras.Sequential([keras.Input((length,), dtype="int32"), *stack])


def build_two_output_model():
    inner = build_id_model()
    return keras.Model(inner.inputs[0], [inner.outputs[0], inner.layers[1].output])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: (build_tf_idf_model(), {}), "Embedding layer"),
        (lambda: (build_id_model(), {}), "needs `vectorizer`"),
        (lambda: (build_id_model(), {"vectorizer": keras_models.WORD_INDEX}), "WordIndex"),
        (lambda: (build_id_model(), {"vectorizer": layers.TextVectorization()}), "adapt"),
        (lambda: (build_id_model(), {"vectorizer": build_vectorizer(ngrams=2)}), "ngrams"),
        (lambda: (build_id_model(rows=9), {"vectorizer": build_vectorizer()}), "only 9 rows"),
        (lambda: (build_id_model(length=9), {"vectorizer": build_vectorizer()}), "takes 9 ids"),
        (
            lambda: (
                build_id_model(None),
                {"vectorizer": steerlib.WordIndex(keras_models.WORD_INDEX)},
            ),
            "training ids as `ids`",
        ),
        (lambda: (build_two_output_model(), {"vectorizer": build_vectorizer()}), "2 outputs"),
        (
            lambda: (build_pooled_model(layers.Dense(3)), {"labels": SENTIMENT_LABELS}),
            "3 distinct names",
        ),
        (lambda: (build_pooled_model(layers.Dense(1)), {"labels": "ab"}), "list of names"),
        (
            lambda: (build_pooled_model(layers.Dense(1)), {"embedding": "nothing"}),
            "'nothing' is not a layer",
        ),
        (
            lambda: (build_pooled_model(layers.Dense(1)), {"vectorizer": build_vectorizer()}),
            "its own vectorizer",
        ),
        (lambda: (build_pooled_model(layers.Dense(1)), {"texts": "one text"}), "many texts"),
        (lambda: (build_pooled_model(layers.Dense(3, "sigmoid")), {}), "separate sigmoids"),
        (lambda: (keras.Sequential([layers.Embedding(9, 4)]), {}), "no weights yet"),
        (lambda: ("model.keras", {}), "steerlib.load"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_from_keras_rejects_unsupported_arguments(call, message):
    model, arguments = call()
    with pytest.raises((TypeError, ValueError), match=message):
        steerlib.from_keras(model, **arguments)
