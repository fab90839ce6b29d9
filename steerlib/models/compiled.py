"""Compiled TensorFlow forward and backward passes, each traced once for all input shapes."""

import os
from collections.abc import Callable
from functools import cached_property
from typing import Protocol

import numpy as np
import tensorflow as tf

from steerlib.arrays import Ids, Matrix

IDS_SPEC = tf.TensorSpec([None, None], tf.int32)
FORK_ERROR = (
    "TensorFlow deadlocks in a process forked after it has started. Create the pool with "
    'multiprocessing.get_context("forkserver") or "spawn"'
)

_runtime_process_id: int | None = None  # the process in which a network first ran


def is_forked_process() -> bool:
    """Return whether this process was forked from one in which TensorFlow had started."""
    return _runtime_process_id not in (None, os.getpid())


def check_process() -> None:
    """Call before using TensorFlow. Raises `RuntimeError` where it would deadlock."""
    global _runtime_process_id
    if is_forked_process():
        raise RuntimeError(FORK_ERROR)
    _runtime_process_id = os.getpid()


class Network(Protocol):
    """The part of a model that follows the embedding lookup."""

    def __call__(self, ids: tf.Tensor, embeddings: tf.Tensor, /) -> tf.Tensor:
        """Map (batch, length) ids and (batch, length, embedding_dim) embeddings to logits."""


class CompiledNetwork:
    """Runs a network on padded (batch, length) ids. Gradients are of the target's log-odds."""

    def __init__(self, network: Network, embeddings: Matrix, class_count: int):
        check_process()
        self.network, self.embeddings = network, embeddings
        self._one_hot_targets = tf.unstack(tf.eye(class_count))
        self._embeddings_spec = tf.TensorSpec([None, None, embeddings.shape[1]])
        self._target_spec = tf.TensorSpec([class_count])

    def compute_logits(self, ids: Ids) -> Matrix:
        """Return shape (batch, class_count)."""
        return self._forward(ids, self.embeddings.take(ids, axis=0))[0]

    def compute_gradients(self, ids: Ids, embeddings: Matrix | None, target: int) -> list[Matrix]:
        """Return the logits, and the gradients at `embeddings`: by default, those of `ids`."""
        embeddings = self.embeddings.take(ids, axis=0) if embeddings is None else embeddings
        return self._backward(ids, embeddings, self._one_hot_targets[target])

    def compute_gradient_x_input(self, ids: Ids, target: int) -> list[Matrix]:
        """Return the logits, and gradient · embedding of shape (batch, length)."""
        embeddings = self.embeddings.take(ids, axis=0)
        logits, gradients = self.compute_gradients(ids, embeddings, target)
        return [logits, np.vecdot(gradients, embeddings)]

    @cached_property
    def _forward(self) -> Callable[..., list[Matrix]]:
        return compile_function(
            lambda *inputs: [self.network(*inputs)], IDS_SPEC, self._embeddings_spec
        )

    @cached_property
    def _backward(self) -> Callable[..., list[Matrix]]:
        def run_backward(ids: tf.Tensor, inputs: tf.Tensor, target: tf.Tensor) -> list[tf.Tensor]:
            return differentiate_log_odds(lambda: self.network(ids, inputs), [inputs], target)

        return compile_function(run_backward, IDS_SPEC, self._embeddings_spec, self._target_spec)


def differentiate_log_odds(
    forward: Callable[[], tf.Tensor], inputs: list[tf.Tensor], one_hot_target: tf.Tensor
) -> list[tf.Tensor]:
    """Return the logits of `forward`, then the target's log-odds gradient for each input."""
    with tf.GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(inputs)
        logits = forward()
    # d(log-odds)/d(logits): 1 for the target, and minus the softmax over the other classes.
    upstream = one_hot_target - tf.nn.softmax(logits - 1e9 * one_hot_target)
    return [logits, *map(tf.convert_to_tensor, tape.gradient(logits, inputs, upstream))]


def compile_function(
    function: Callable[..., list[tf.Tensor]], *signature: tf.TensorSpec
) -> Callable[..., list[Matrix]]:
    """Trace `function` once, and return a wrapper that takes and returns NumPy arrays."""
    traced = tf.function(function, autograph=False).get_concrete_function(*signature)
    # Calling `traced` itself would match the arguments to the signature, which takes 0.1 ms.
    call_flat = traced.inference_fn.call_flat
    return lambda *inputs: [
        np.asarray(output)
        for output in call_flat(*map(tf.constant, inputs), *traced.captured_inputs)
    ]
