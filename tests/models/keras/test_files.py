"""Models that Keras saved, and the errors for layers that it cannot save."""

from pathlib import Path

import numpy as np
import pytest
from keras import layers

import steerlib
from tests.keras_models import build_text_model, build_vectorizer, get_trained_model

# Keras 3.16 saved these, with batch normalization, two kinds of attention and a GRU.
KERAS_3_16_DIRECTORY = Path(__file__).parent / "keras_3_16"
TEXTS = ["a good storm", "bad"]


@pytest.mark.parametrize("name", ["model.keras", "model.steer"])
def test_load_reproduces_a_model_saved_under_keras_3_16(name):
    model = steerlib.load(KERAS_3_16_DIRECTORY / name)
    expected = np.loadtxt(KERAS_3_16_DIRECTORY / "probabilities.txt")
    np.testing.assert_allclose(model.probabilities(TEXTS), expected, atol=1e-5)


def test_load_opens_an_unzipped_keras_directory(tmp_path):
    user = get_trained_model("three_topics")
    user.keras_model.save(tmp_path, zipped=False)
    model = steerlib.load(tmp_path, labels=user.labels)
    np.testing.assert_allclose(model.probabilities(TEXTS), user.predict(TEXTS), atol=1e-5)


def test_load_names_the_cause_for_a_saved_model_directory(tmp_path):
    (tmp_path / "saved_model.pb").touch()
    with pytest.raises(steerlib.ModelFileError, match="SavedModel"):
        steerlib.load(tmp_path)


class WithoutKwargs(layers.Layer):
    def __init__(self, units):
        super().__init__()
        self.dense = layers.Dense(units)

    def call(self, inputs):
        return self.dense(inputs)

    def get_config(self):
        return super().get_config() | {"units": self.dense.units}


class WithoutConfig(layers.Layer):
    def __init__(self, inner, **kwargs):
        super().__init__(**kwargs)
        self.inner = inner

    def call(self, inputs):
        return inputs * float(self.inner[0])


@pytest.mark.parametrize(
    ("build_layer", "message"),
    [
        (lambda: WithoutKwargs(3), r"\(WithoutKwargs\) lacks \*\*kwargs"),
        (
            lambda: WithoutConfig(np.ones(1)),
            r"\(WithoutConfig\) lacks a get_config that returns inner",
        ),
    ],
)
def test_save_names_the_custom_layer_and_its_defect(build_layer, message, tmp_path):
    stack = [layers.Embedding(64, 4), build_layer(), layers.GlobalMaxPooling1D(), layers.Dense(1)]
    model = steerlib.from_keras(build_text_model(build_vectorizer(), *stack))
    with pytest.raises(steerlib.ModelFileError, match=message):
        model.save(tmp_path / "model.steer")
    assert not list(tmp_path.iterdir())
