"""Networks whose logits are a function of sums of local terms, and their faster passes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import tensorflow as tf

from steerlib.arrays import Ids, Matrix, Vector
from steerlib.models.compiled import (
    IDS_SPEC,
    CompiledNetwork,
    compile_function,
    differentiate_log_odds,
)

MAX_WINDOW_LENGTH = 12_288  # longer sequences run in windows, which bounds activation memory
MIN_SCALE = 1e-6  # the network divides by an embedding's norm


class AdditiveNetwork(ABC):
    """A network that pools sums of per-token terms, each of which depends on a local window.

    Small edits to a long text can then be scored from their windows alone, and the first layer
    can be precomputed for the whole vocabulary.
    """

    receptive_field_radius: int  # tokens on each side that affect a token's terms
    separator_length: int  # padding that isolates two texts packed into one sequence

    @abstractmethod
    def compute_features(self, embeddings: tf.Tensor) -> list[tf.Tensor]:
        """Map (token_count, embedding_dim) to features that are homogeneous of degree 1."""

    @abstractmethod
    def compute_terms(self, ids: tf.Tensor, features: Sequence[tf.Tensor]) -> tf.Tensor:
        """Return shape (batch, length, term_count). Padding has zero terms."""

    @abstractmethod
    def pool(self, sums: Any) -> Any:
        """Map (batch, term_count) sums to logits, for a NumPy array or a tensor."""

    def compute_sequence_features(self, embeddings: tf.Tensor) -> list[tf.Tensor]:
        """Like `compute_features`, for shape (batch, length, embedding_dim)."""
        batch_size, length, _ = tf.unstack(tf.shape(embeddings))
        features = self.compute_features(_flatten_tokens(embeddings))
        return [tf.reshape(values, [batch_size, length, values.shape[1]]) for values in features]

    def __call__(self, ids: tf.Tensor, embeddings: tf.Tensor) -> tf.Tensor:
        terms = self.compute_terms(ids, self.compute_sequence_features(embeddings))
        return self.pool(tf.reduce_sum(terms, axis=1))


class CompiledAdditiveNetwork(CompiledNetwork):
    """Looks up precomputed features for each token id, so the weights must be final."""

    network: AdditiveNetwork

    def compute_terms(self, ids: Ids) -> Matrix:
        """Return shape (batch, length, term_count)."""
        windows = _iterate_windows(ids.shape[1], self.network.receptive_field_radius)
        terms = [self._lookup_passes.forward(ids[:, w])[0][:, inner] for w, inner in windows]
        return np.hstack(terms)

    def compute_gradients(self, ids: Ids, embeddings: Matrix | None, target: int) -> list[Matrix]:
        one_hot_target = self._one_hot_targets[target]
        if embeddings is None:
            return self._lookup_gradient_passes.run_backward(
                lambda window: [ids[:, window], self.embeddings.take(ids[:, window], axis=0)],
                ids.shape[1],
                one_hot_target,
            )
        return self._embedding_passes.run_backward(
            lambda window: [ids[:, window], embeddings[:, window]], ids.shape[1], one_hot_target
        )

    def compute_gradient_x_input(self, ids: Ids, target: int) -> list[Matrix]:
        return self._lookup_passes.run_backward(
            lambda window: [ids[:, window]], ids.shape[1], self._one_hot_targets[target]
        )

    def compute_scaled_gradient_x_input(
        self, ids: Ids, scales: Vector, target: int
    ) -> list[Matrix]:
        """Like `compute_gradient_x_input` for one row of `ids`, at each scale of its embeddings."""
        factors = np.maximum(scales, MIN_SCALE).astype(np.float32)[:, None, None]
        ids = ids.repeat(len(scales), axis=0)
        return self._scaled_passes.run_backward(
            lambda window: [ids[:, window], factors], ids.shape[1], self._one_hot_targets[target]
        )

    def _look_up_features(self, ids: tf.Tensor) -> list[tf.Tensor]:
        return [tf.gather(table, ids) for table in self._feature_tables]

    @cached_property
    def _feature_tables(self) -> list[tf.Tensor]:
        with tf.init_scope():  # computed once, outside the graph that is being traced
            return self.network.compute_features(tf.constant(self.embeddings))

    def _multiply_by_features(self, gradients: list[tf.Tensor], ids: tf.Tensor) -> tf.Tensor:
        """By Euler's theorem for homogeneous features, this equals gradient · embedding."""
        pairs = zip(gradients, self._look_up_features(ids), strict=True)
        return tf.add_n([tf.reduce_sum(gradient * feature, axis=2) for gradient, feature in pairs])

    def _backpropagate_features(
        self, gradients: list[tf.Tensor], _: tf.Tensor, embeddings: tf.Tensor
    ) -> tf.Tensor:
        """Return the gradient at `embeddings`. The compiler prunes the unused forward products."""
        rows = _flatten_tokens(embeddings)
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(rows)
            features = self.network.compute_features(rows)
        row_gradients = tape.gradient(features, rows, list(map(_flatten_tokens, gradients)))
        return tf.reshape(row_gradients, tf.shape(embeddings))

    @cached_property
    def _lookup_passes(self) -> "_Passes":
        return _Passes(self.network, [IDS_SPEC], self._look_up_features, self._multiply_by_features)

    @cached_property
    def _scaled_passes(self) -> "_Passes":
        return _Passes(
            self.network,
            [IDS_SPEC, tf.TensorSpec([None, 1, 1])],
            lambda ids, factors: [factors * values for values in self._look_up_features(ids)],
            lambda gradients, ids, _: self._multiply_by_features(gradients, ids),
        )

    @cached_property
    def _lookup_gradient_passes(self) -> "_Passes":
        return _Passes(
            self.network,
            [IDS_SPEC, self._embeddings_spec],
            lambda ids, _: self._look_up_features(ids),
            self._backpropagate_features,
        )

    @cached_property
    def _embedding_passes(self) -> "_Passes":
        return _Passes(
            self.network,
            [IDS_SPEC, self._embeddings_spec],
            lambda _, embeddings: self.network.compute_sequence_features(embeddings),
            self._backpropagate_features,
        )


@dataclass(frozen=True)
class _Passes:
    """The compiled passes of a network for one source of features.

    Attributes:
        network: The network.
        signature: The inputs, of which the first is the token ids.
        get_features: Maps the inputs to the features.
        reduce_gradients: Maps the features' gradients and the inputs to one value per token.
    """

    network: AdditiveNetwork
    signature: list[tf.TensorSpec]
    get_features: Callable[..., list[tf.Tensor]]
    reduce_gradients: Callable[..., tf.Tensor]

    def run_backward(
        self, get_inputs: Callable[[slice], list[Any]], length: int, one_hot_target: tf.Tensor
    ) -> list[Matrix]:
        """Return the logits and the reduced gradients. `get_inputs` takes a window of tokens."""
        if length <= MAX_WINDOW_LENGTH:
            inputs = get_inputs(slice(None))
            return self._backward(*self._whole_sequence, one_hot_target, *inputs)[:2]
        # The gradient of each window's terms depends on the sums of all the other windows.
        windows = list(_iterate_windows(length, self.network.receptive_field_radius))
        sums: list[Matrix] = [
            self.forward(*get_inputs(window))[0][:, inner].sum(axis=1, dtype=np.float64)
            for window, inner in windows[1:]
        ]
        for index, (window, inner) in enumerate(windows):
            other_sums = np.sum(sums, axis=0) - (sums[index] if index else 0)
            logits, window_values, window_sums = self._backward(
                other_sums.astype(np.float32),
                np.array([inner.start, inner.stop], np.int32),
                one_hot_target,
                *get_inputs(window),
            )
            if not index:
                sums.insert(0, window_sums)
                values = np.zeros((len(logits), length, *window_values.shape[2:]), np.float32)
            values[:, window] += window_values
        return [logits, values]

    @cached_property
    def forward(self) -> Callable[..., list[Matrix]]:
        """Maps the inputs to the terms."""
        return compile_function(
            lambda *inputs: [self.network.compute_terms(inputs[0], self.get_features(*inputs))],
            *self.signature,
        )

    @cached_property
    def _backward(self) -> Callable[..., list[Matrix]]:
        """Differentiates the terms within `bounds`, and also returns their sums."""

        def run_backward(
            other_sums: tf.Tensor, bounds: tf.Tensor, target: tf.Tensor, *inputs: tf.Tensor
        ) -> list[tf.Tensor]:
            def run_forward() -> tf.Tensor:
                terms = self.network.compute_terms(inputs[0], features)
                sums.append(tf.reduce_sum(terms[:, bounds[0] : bounds[1]], axis=1))
                return self.network.pool(other_sums + sums[0])

            features = self.get_features(*inputs)
            sums: list[tf.Tensor] = []
            logits, *gradients = differentiate_log_odds(run_forward, features, target)
            return [logits, self.reduce_gradients(gradients, *inputs), *sums]

        specs = tf.TensorSpec([None, None]), tf.TensorSpec([2], tf.int32), tf.TensorSpec([None])
        return compile_function(run_backward, *specs, *self.signature)

    @cached_property
    def _whole_sequence(self) -> tuple[tf.Tensor, tf.Tensor]:
        """The `other_sums` and `bounds` of a sequence that needs no windows."""
        return tf.zeros((1, 1)), tf.constant([0, tf.int32.max])


def _iterate_windows(length: int, margin: int) -> Iterator[tuple[slice, slice]]:
    """Yield windows that overlap by `margin` on each side, each with its slice without margins."""
    for start in range(0, length, MAX_WINDOW_LENGTH):
        first, stop = max(start - margin, 0), start + MAX_WINDOW_LENGTH
        yield slice(first, stop + margin), slice(start - first, stop - first)


def _flatten_tokens(values: tf.Tensor) -> tf.Tensor:
    return tf.reshape(values, [-1, values.shape[-1] or tf.shape(values)[-1]])
