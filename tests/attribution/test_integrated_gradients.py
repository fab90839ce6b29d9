"""Integrated gradients on models that normalize their embeddings."""

import keras
import numpy as np
import pytest
from keras import layers

import steerlib
from steerlib.models.base import compute_log_odds

TEXT = "good food but a bad bad room"


def wrap_normalized_model(before_pooling, after_pooling, embedding_scale):
    keras.utils.set_random_seed(0)
    model = keras.Sequential(
        [
            keras.Input((), dtype="string"),
            layers.TextVectorization(vocabulary=sorted(set(TEXT.split()))),
            layers.Embedding(
                8, 8, keras.initializers.RandomNormal(0, embedding_scale), mask_zero=True
            ),
            *before_pooling,
            layers.GlobalAveragePooling1D(),
            *after_pooling,
            layers.Dense(1, kernel_initializer=keras.initializers.RandomNormal(0, 4)),
        ]
    )
    return steerlib.from_keras(model)


def compute_completeness_error(model):
    explanation = steerlib.explain(model, TEXT, method="integrated_gradients")
    encoding = explanation.encoding
    embeddings = model.embeddings[encoding.token_ids]
    logits, _ = model.compute_gradients_from_embeddings(
        encoding, np.array([0 * embeddings, embeddings]), 1
    )
    change = np.diff(compute_log_odds(logits, 1))[0]
    return abs(explanation.pull.sum() - change) / max(1, abs(change))


@pytest.mark.parametrize("embedding_scale", [0.01, 3])
@pytest.mark.parametrize("is_after_pooling", [False, True])
@pytest.mark.parametrize(
    "build_layer",
    [layers.UnitNormalization, lambda: layers.LayerNormalization(epsilon=1e-12)],
    ids=["unit", "layer"],
)
def test_integrated_gradients_are_complete_or_refused_at_a_singular_baseline(
    build_layer, is_after_pooling, embedding_scale
):
    stacks = ([], [build_layer()]) if is_after_pooling else ([build_layer()], [])
    try:
        assert compute_completeness_error(wrap_normalized_model(*stacks, embedding_scale)) <= 0.02
    except ValueError as error:
        assert "discontinuous at the zero baseline" in str(error)


def test_integrated_gradients_are_complete_under_default_layer_normalization():
    model = wrap_normalized_model([], [layers.LayerNormalization()], 1)
    assert compute_completeness_error(model) < 0.02
