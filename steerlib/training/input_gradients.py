"""Differentiable functions of a network's input gradient, for use in a loss."""

from typing import Any

import tensorflow as tf

from steerlib.models.builtin.networks import BuiltinNetwork


def compute_input_gradients(
    network: BuiltinNetwork[Any], token_ids: tf.Tensor, embeddings: tf.Tensor, class_weights: Any
) -> tuple[tf.Tensor, tf.Tensor]:
    """Return each text's logits weighted by `class_weights` and summed, and that sum's gradient."""
    with tf.GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(embeddings)
        outputs = tf.reduce_sum(network(token_ids, embeddings) * class_weights, axis=1)
    return outputs, tape.gradient(outputs, embeddings)


def compute_off_axis_share(
    gradients: tf.Tensor, coordinates: tf.Tensor, axis_count: int
) -> tf.Tensor:
    """Return the mean share of the squared gradient outside the last `axis_count` dimensions.

    Each token is weighted by the cubed norm of its `coordinates`, so opinion words dominate.
    """
    sizes = [gradients.shape[-1] - axis_count, axis_count]
    off_axis, on_axis = (
        tf.reduce_sum(part, axis=-1) for part in tf.split(tf.square(gradients), sizes, axis=-1)
    )
    weights = tf.norm(coordinates, axis=-1) ** 3
    shares = off_axis / (off_axis + on_axis + 1e-6)
    return tf.reduce_sum(weights * shares) / (tf.reduce_sum(weights) + 1e-9)
