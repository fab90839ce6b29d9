"""String layers before a `TextVectorization` layer, and its less common settings."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers

import steerlib

TEXTS = ["good @bad food", "café http://x.org/ bad good", "bad " * 20, "not good"]
VOCABULARY = ["good", "bad", "food", "café", "not"]
LATIN_1_VOCABULARY = [word.encode("latin-1") for word in VOCABULARY]


def strip_handles(texts):
    return tf.strings.regex_replace(texts, r"@\w+|http\S+|not good", "")


def squeeze_and_lower(texts):
    return tf.strings.lower(tf.squeeze(texts, axis=-1))


def split_dense(texts):
    return tf.strings.split(texts).to_tensor()


def split_dense_fixed(texts):
    return tf.strings.split(texts).to_tensor(shape=[None, 6])


def build_model(before=(), after=(), shape=(), layer_class=layers.TextVectorization, **settings):
    vectorizer = layer_class(**{"vocabulary": VOCABULARY, "output_sequence_length": 6} | settings)
    stack = [layers.Embedding(8, 4, "random_normal"), layers.Flatten(), layers.Dense(1, "sigmoid")]
    return keras.Sequential(
        [keras.Input(shape, dtype="string"), *before, vectorizer, *after, *stack]
    )


def build_latin_1_model():
    model = build_model(encoding="latin-1", vocabulary=None)
    model.layers[0].adapt(tf.constant(LATIN_1_VOCABULARY))
    return model


BUILDERS = {
    "lambda": lambda: build_model([layers.Lambda(strip_handles, output_shape=())]),
    "latin-1": lambda: build_model(encoding="latin-1"),
    "latin-1 bytes": build_latin_1_model,
    "dense": lambda: build_model(split=split_dense),
    "dense fixed": lambda: build_model(split=split_dense_fixed),
    "squeeze": lambda: build_model(shape=(1,), standardize=squeeze_and_lower),
}


@pytest.mark.parametrize("name", BUILDERS)
def test_from_keras_matches_the_model_for_every_vectorizer_setting(name, tmp_path):
    keras_model = BUILDERS[name]()
    inputs = tf.constant([text.encode("latin-1" if "bytes" in name else "utf-8") for text in TEXTS])
    expected = keras_model(inputs[:, None] if name == "squeeze" else inputs)[:, 0]
    model = steerlib.from_keras(keras_model)
    model.save(tmp_path / "model.steer")
    loaded = steerlib.load(tmp_path / "model.steer", custom_objects=model.get_custom_objects())
    for wrapped in (model, loaded):
        np.testing.assert_allclose(wrapped.probability(TEXTS, "1"), expected, atol=1e-6)
    assert model.encode("café").known.all()
    assert "1–6 of 20" in model.encode(TEXTS[2]).note


def test_save_reports_a_vocabulary_argument_that_keras_cannot_serialize(tmp_path):
    keras_model = build_model(encoding="latin-1", vocabulary=tf.constant(LATIN_1_VOCABULARY))
    with pytest.raises(steerlib.ModelFileError, match="cannot be saved: 'utf-8' codec"):
        steerlib.from_keras(keras_model).save(tmp_path / "model.steer")


def test_encode_omits_the_words_that_a_string_layer_strips():
    encoding = steerlib.from_keras(BUILDERS["lambda"]()).encode("@bad bad food")
    assert encoding.spans == ((5, 8), (9, 13))


class CleaningVectorization(layers.TextVectorization):
    def call(self, inputs):
        return super().call(strip_handles(inputs))


def build_model_with_length_feature():
    text = keras.Input((), dtype="string")
    length = layers.Lambda(lambda t: tf.cast(tf.strings.length(t)[:, None] > 9999, "float32"), (1,))
    features = layers.Concatenate()([build_model()(text), length(text)])
    return keras.Model(text, layers.Dense(1)(features))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: build_model(layer_class=CleaningVectorization), "CleaningVectorization overrides"),
        (build_model_with_length_feature, "feature from the string"),
        (lambda: build_model(after=[layers.Lambda(lambda ids: ids % 6)]), "changes the ids"),
    ],
)
def test_from_keras_rejects_preprocessing_that_it_cannot_apply(build, message):
    with pytest.raises(ValueError, match=message):
        steerlib.from_keras(build())
