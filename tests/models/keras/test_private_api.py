"""The private Keras API behaves as the backend assumes, and only that backend imports it."""

import subprocess
import sys

import keras
import pytest
import tensorflow as tf
from keras import layers

from steerlib.models.keras import private_api
from tests.keras_models import TokenAndPosition


def test_flatten_layers_includes_the_layers_of_a_custom_layer():
    layer = TokenAndPosition(4)
    assert set(private_api.flatten_layers(layer)) == {layer, layer.tokens, layer.positions}


def test_split_into_terms_returns_unknown_terms():
    terms = private_api.split_into_terms(layers.TextVectorization(), tf.constant(["A b!"]))
    assert terms.to_list() == [[b"a", b"b"]]


def test_override_calls_restores_the_layer_after_an_error():
    layer, inputs = layers.ReLU(), tf.constant([-1.0])
    with pytest.raises(KeyError), private_api.override_calls({layer: tf.abs}):
        assert layer(inputs).numpy() == 1
        raise KeyError
    assert layer(inputs).numpy() == 0


def test_object_sharing_scope_preserves_identity():
    layer = layers.Dense(1)
    with private_api.open_object_sharing_scope():
        config = keras.saving.serialize_keras_object([layer, layer])
    with private_api.open_object_sharing_scope():
        first, second = keras.saving.deserialize_keras_object(config)
    assert first is second


def test_load_does_not_import_the_private_api_for_the_shipped_model():
    code = (
        f"import sys, steerlib; steerlib.load(); assert {private_api.__name__!r} not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
