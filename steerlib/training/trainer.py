"""Fit a network to streams of examples, over fixed embeddings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from steerlib.arrays import Matrix
from steerlib.models.builtin.classifier import BuiltinClassifier
from steerlib.models.builtin.networks import BuiltinNetwork, build_network
from steerlib.models.builtin.tokenizer import WordTokenizer
from steerlib.training.batches import Batch, ExampleStream
from steerlib.training.embeddings.subspace import FoldEmbeddings
from steerlib.training.input_gradients import compute_input_gradients, compute_off_axis_share
from steerlib.training.optimization import minimize_loss

PENALIZED_LENGTH_RANGE = (8, 64)  # in tokens

type Weights = list[Matrix]


@dataclass(frozen=True)
class TrainerConfig:
    learning_rate: float = 3e-3
    # The initial weight from a class coordinate to its class; 0 leaves the random initialization.
    class_path_weight: float = 1.5


@dataclass(frozen=True)
class Trainer:
    """Trains one architecture over one set of embeddings.

    Stages exchange plain weight arrays, so no `Classifier` holds a network that still changes.
    """

    labels: Sequence[str]
    tokenizer: WordTokenizer
    embeddings: FoldEmbeddings
    network_name: str
    seed: int
    config: TrainerConfig = TrainerConfig()

    def build_network(
        self, weights: Weights | None = None, logit_scale: float = 1
    ) -> BuiltinNetwork[Any]:
        """Return a new network with `weights`, or with seeded initial weights."""
        keras.utils.set_random_seed(int(self.seed))
        coordinate_count = self.embeddings.coordinates.shape[-1]
        network = build_network(
            self.network_name,
            embedding_dim=self.embeddings.usage.shape[1] + coordinate_count,
            class_count=len(self.labels),
            first_word_id=int(self.tokenizer.vocabulary.word_mask.argmax()),
        )
        if weights is not None:
            for variable, value in zip(network.variables, weights, strict=True):
                variable.assign(value)
        elif self.config.class_path_weight:
            self._initialize_class_path(network)
        for layer in network.output_layers:
            layer.kernel.assign(layer.kernel * logit_scale)
        return network

    def build_classifier(
        self, weights: Weights, logit_scale: float = 1, **extras: Any
    ) -> BuiltinClassifier:
        """Return a classifier with a copy of `weights`; `extras` go to its constructor."""
        network = self.build_network(weights, logit_scale)
        table = self.embeddings.build_final_table()
        return BuiltinClassifier(self.labels, self.tokenizer, table, network, **extras)

    def fit(
        self,
        streams: Sequence[ExampleStream],
        step_count: int,
        description: str | None,
        direction_weight: float = 0,
    ) -> Weights:
        """Train a new network, and return its weights.

        Args:
            streams: The examples.
            step_count: The number of updates.
            description: The label of the progress bar, or None.
            direction_weight: The penalty on the share of the input gradient that lies outside
                the class coordinates, for the start of each text of the first stream.
        """
        network, rng = self.build_network(), np.random.default_rng(self.seed)
        tables = tf.Variable(self.embeddings.build_fold_tables(), trainable=False)

        # The streams' batches are independent, so TensorFlow runs them in parallel.
        def compute_loss(*batches: Batch) -> tf.Tensor:
            loss = tf.add_n(
                [
                    stream.config.loss_weight
                    / stream.config.batch_size
                    * tf.reduce_sum(compute_cross_entropy(network, tables, batch))
                    for stream, batch in zip(streams, batches, strict=True)
                ]
            )
            if direction_weight:
                loss += direction_weight * self._compute_off_axis_share(network, tables, batches[0])
            return loss

        batches = zip(*(stream.generate_batches(rng) for stream in streams), strict=True)
        learning_rate = self.config.learning_rate
        minimize_loss(
            compute_loss, network.variables, batches, step_count, learning_rate, description
        )
        return get_weights(network)

    def _compute_off_axis_share(
        self, network: BuiltinNetwork[Any], tables: tf.Variable, batch: Batch
    ) -> tf.Tensor:
        # A random length covers both the short texts' evidence and the long ones'.
        length = tf.random.uniform([], *PENALIZED_LENGTH_RANGE, tf.int32, seed=0)
        batch = batch._replace(token_ids=batch.token_ids[:, :length])
        embeddings, class_weights = (
            _embed_batch(tables, batch),
            batch.targets - 1 / len(self.labels),
        )
        _, gradients = compute_input_gradients(network, batch.token_ids, embeddings, class_weights)
        axis_count = self.embeddings.coordinates.shape[-1]
        return compute_off_axis_share(gradients, embeddings[..., -axis_count:], axis_count)

    def _initialize_class_path(self, network: BuiltinNetwork[Any]) -> None:
        """Start as a linear model of the class coordinates, so that gradients follow them."""
        class_count = len(self.labels)
        coordinate_count = self.embeddings.coordinates.shape[-1]
        path = np.tile([-1, 1], (coordinate_count, 1)) if class_count == 2 else np.eye(class_count)
        direct_layer, hidden_layer = network.output_layers
        kernel = np.zeros(direct_layer.kernel.shape, np.float32)
        # The last columns feed the topic evidence, if the network has any. With two classes, the
        # opinion evidence starts from the last coordinate alone, which is polarity.
        kernel[-coordinate_count:, -class_count:] = path
        opinion_row_count = 1 if class_count == 2 else class_count
        kernel[-opinion_row_count:, :class_count] = path[-opinion_row_count:]
        direct_layer.kernel.assign(self.config.class_path_weight * kernel)
        hidden_layer.kernel.assign(0.3 * hidden_layer.kernel)


def compute_cross_entropy(
    network: BuiltinNetwork[Any], tables: tf.Variable, batch: Batch, temperature: float = 1
) -> tf.Tensor:
    """Return each example's loss. `tables` is (fold_count, vocabulary_size, embedding_dim)."""
    logits = network(batch.token_ids, _embed_batch(tables, batch)) / temperature
    return tf.nn.softmax_cross_entropy_with_logits(batch.targets, logits)


def _embed_batch(tables: tf.Variable, batch: Batch) -> tf.Tensor:
    _, vocabulary_size, embedding_dim = tables.shape
    rows = batch.token_ids + vocabulary_size * batch.fold_ids[:, None]
    return tf.gather(tf.reshape(tables, [-1, embedding_dim]), rows)


def get_weights(network: BuiltinNetwork[Any]) -> Weights:
    """Return a copy of the network's weights."""
    return [variable.numpy() for variable in network.variables]
