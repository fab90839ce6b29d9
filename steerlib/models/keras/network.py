"""The part of a user's model that follows the embedding lookup."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from steerlib.arrays import Matrix
from steerlib.models.keras.inputs import InputSpec, PaddingConfig
from steerlib.models.keras.introspection import call_model_on_ids
from steerlib.models.keras.outputs import infer_output_type, to_logits


class KerasNetwork:
    """A trace of the model in which an input tensor replaces the embedding lookups.

    It holds a copy of the weights, so further training does not affect it. The vectors of
    several embedding layers, as in a two-channel CNN, are concatenated.
    """

    def __init__(
        self,
        model: keras.Model,
        input_spec: InputSpec,
        embedding_layers: Sequence[keras.Layer],
        vocabulary_size: int,
        padding: PaddingConfig,
        output_type: str | None,
    ):
        self.model = model
        self.input_spec = input_spec
        self.embedding_layers = list(embedding_layers)
        self.weights = [tf.constant(weight.numpy()) for weight in model.weights]
        tables = [_read_embedding_table(layer, vocabulary_size) for layer in embedding_layers]
        self.embeddings: Matrix = np.hstack(tables)
        self.output_type = output_type or ""  # inferred during tracing if empty
        self._column_offsets = np.cumsum([0, *(table.shape[1] for table in tables)]).tolist()
        self._padding_id = padding.padding_id

        signature = (
            tf.TensorSpec([None, padding.length], tf.int32),
            tf.TensorSpec([None, padding.length, self.embeddings.shape[1]], tf.float32),
        )
        function = tf.function(self._compute_logits, autograph=False)
        self._traced = function.get_concrete_function(*signature)
        self.class_count: int = self._traced.output_shapes[1]

    def __call__(self, ids: tf.Tensor, embeddings: tf.Tensor) -> tf.Tensor:
        return self._traced(ids, embeddings)

    def _compute_logits(self, ids: tf.Tensor, embeddings: tf.Tensor) -> tf.Tensor:
        def select_columns(index: int, *_: Any, **__: Any) -> tf.Tensor:
            start, stop = self._column_offsets[index : index + 2]
            return tf.cast(embeddings[..., start:stop], self.embedding_layers[index].compute_dtype)

        layers = self.embedding_layers
        overrides = {layer: partial(select_columns, index) for index, layer in enumerate(layers)}
        # A masked position has a negative id: see `PaddingConfig`.
        token_ids = ids % len(self.embeddings) if self.input_spec.has_mask else ids
        with keras.StatelessScope(list(zip(self.model.weights, self.weights, strict=True))):
            output = call_model_on_ids(self.model, self.input_spec, token_ids, overrides, ids >= 0)
        _reject_string_features(output)
        self.output_type = self.output_type or infer_output_type(output)
        logits = to_logits(output, self.output_type)
        # A masked average over no tokens is NaN. Such a text gets equal logits.
        is_empty = tf.reduce_all(ids == self._padding_id, axis=1, keepdims=True)
        return tf.where(is_empty & ~tf.math.is_finite(logits), 0.0, logits)


def _read_embedding_table(layer: keras.Layer, vocabulary_size: int) -> Matrix:
    """Return shape (vocabulary_size, embedding_dim), through `call`, which applies any LoRA."""
    table = np.asarray(layer.call(tf.range(vocabulary_size)[:, None]), np.float32)
    if table.shape[:-1] != (vocabulary_size, 1):
        raise ValueError(f"{layer.name} does not return one vector per id; pass `embedding`")
    return table[:, 0]


def _reject_string_features(output: tf.Tensor) -> None:
    """Raise if a traced `output` depends on the text other than through its token ids."""
    pending, visited = [output.op], set()
    while pending:
        if (op := pending.pop()) in visited or op.type == "Shape":
            continue
        visited.add(op)
        if any(tensor.dtype == tf.string for tensor in op.inputs):
            raise ValueError(
                f"`model` computes a feature from the string itself ({op.name}), which has no "
                "embedding to explain; wrap its predict function with steerlib.from_function"
            )
        pending += [tensor.op for tensor in op.inputs]
