"""The networks that steerlib trains: the posts' two kinds, convolutional and recurrent."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import keras
import tensorflow as tf
from keras import layers

from steerlib.models.builtin.additive import AdditiveNetwork


@dataclass(frozen=True)
class NetworkConfig:
    """The values that give a network's weights their meaning. They are saved with the weights.

    Token ids are ordered: padding, unknown, punctuation, and from `first_word_id` the words.
    """

    embedding_dim: int
    class_count: int
    first_word_id: int
    input_scale: float = 4.0  # brings unit vectors to the size that Keras's initializers assume
    pooling_offset: float = 4.0  # added to the token weights' sum, which damps very short texts


@dataclass(frozen=True)
class ConvolutionalConfig(NetworkConfig):
    filter_count: int = 96
    gate_dim: int = 32
    # Evidence is divided by the sum of its weights to these powers: 0 is a sum, and 1 a mean.
    opinion_exponent: float = 0.6
    topic_exponent: float = 0.75
    topic_half_length: float = 50.0  # the word count at which topic evidence counts half


@dataclass(frozen=True)
class RecurrentConfig(NetworkConfig):
    unit_count: int = 48
    pooling_exponent: float = 0.5


class BuiltinNetwork[Config: NetworkConfig]:
    """A network that can be rebuilt from its kind, its config and its weights.

    Padding and unknown words give no evidence, and a text with no known word gets equal logits.
    """

    kind: ClassVar[str]
    config_class: ClassVar[type[NetworkConfig]]
    # The logits are linear in these two kernels: one reads the embeddings, one the hidden layer.
    output_layers: list[keras.Layer]

    def __init__(self, config: Config):
        self.config = config
        self.layers: list[keras.Layer] = []

    @property
    def variables(self) -> list[keras.Variable]:
        """The weights, in the order in which they are saved."""
        return [variable for layer in self.layers for variable in layer.trainable_weights]

    def __call__(self, ids: tf.Tensor, embeddings: tf.Tensor) -> tf.Tensor:
        """Map (batch, length) ids and their embeddings to (batch, class_count) logits."""
        raise NotImplementedError

    def _add_layer(self, layer: keras.Layer, input_dim: int) -> keras.Layer:
        layer.build((None, None, input_dim))
        self.layers.append(layer)
        return layer

    def _add_output_layers(self, hidden_dim: int, output_dim: int) -> None:
        self.output_layers = [
            self._add_layer(layers.Dense(output_dim, use_bias=False), input_dim)
            for input_dim in (self.config.embedding_dim, hidden_dim)
        ]

    def _compute_masks(self, ids: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Return masks of the known tokens and of the known words, each (batch, length, 1)."""
        ids = ids[..., None]
        return tf.cast(ids > 1, tf.float32), tf.cast(ids >= self.config.first_word_id, tf.float32)


class ConvolutionalNetwork(AdditiveNetwork, BuiltinNetwork[ConvolutionalConfig]):
    """Each token gives evidence for each class, and gates computed from its context scale it.

    The evidence has no bias terms, so it is homogeneous in the embeddings, and gradient × input
    credits each word with the evidence that it gave. The gates reduce it in plot summary or before
    "but", and invert it under negation. They depend on the square root of an embedding's norm,
    which credits a word with half of its effect on other words; that agrees better with
    leave-one-out than none or all of it does.

    Evidence is of two kinds. Opinion evidence counts in any text. Topic evidence, such as a film's
    genre, counts only in long texts, so it helps with a review and leaves a statement neutral.
    """

    kind = "convolutional"
    config_class = ConvolutionalConfig
    receptive_field_radius = 8
    separator_length = 4

    def __init__(self, config: ConvolutionalConfig):
        super().__init__(config)
        embedding_dim, gate_dim = config.embedding_dim, config.gate_dim
        self.trigram_convolution = self._add_convolution(
            embedding_dim, config.filter_count, 3, use_bias=False
        )
        self.gate_input = self._add_layer(layers.Dense(2 * gate_dim), embedding_dim)
        self.near_context = self._add_convolution(2 * gate_dim, gate_dim, 9, use_bias=True)
        self.far_context = self._add_convolution(gate_dim, gate_dim, 9, use_bias=True)
        self.gate_output = self._add_layer(
            layers.Dense(3, kernel_initializer="zeros"), 4 * gate_dim
        )
        self._add_output_layers(config.filter_count, 2 * config.class_count)

    def compute_features(self, embeddings: tf.Tensor) -> list[tf.Tensor]:
        """Return the linear part of each layer that reads the embeddings, and their norms."""
        kernels = (
            *tf.unstack(self.trigram_convolution.kernel),
            self.output_layers[0].kernel,
            2 * self.gate_input.kernel,
        )
        products = [embeddings @ (self.config.input_scale * kernel) for kernel in kernels]
        squared_norms = tf.reduce_sum(tf.square(embeddings), axis=-1, keepdims=True)
        return [*products, tf.sqrt(squared_norms + 1e-12)]

    def compute_terms(self, ids: tf.Tensor, features: Sequence[tf.Tensor]) -> tf.Tensor:
        known_mask, word_mask = self._compute_masks(ids)
        left_tap, center_tap, right_tap, unigram_evidence, gate_input, norms = features
        # Padding and unknown words have zero embeddings, so they add nothing to a trigram.
        trigrams = _shift_tokens(left_tap, 1) + center_tap + _shift_tokens(right_tap, -1)
        evidence = unigram_evidence + self.output_layers[1](tf.nn.relu(trigrams))

        own = (
            tf.nn.relu(tf.nn.bias_add(gate_input * (1 / norms), self.gate_input.bias)) * known_mask
        )
        near = self.near_context(own * tf.sqrt(norms)) * known_mask
        gates = self.gate_output(tf.concat([own, near, self.far_context(near)], axis=2))
        weights, signs = tf.split(gates, [2, 1], axis=2)
        weights = tf.exp(3 * tf.tanh(weights / 2)) * known_mask  # from 1/20 to 20
        signs = tf.tanh(signs + 1)  # negative under negation
        opinions, topics = tf.split(evidence, 2, axis=2)  # each (batch, length, class_count)
        opinion_weights, topic_weights = tf.split(weights, 2, axis=2)
        return tf.concat(
            [word_mask, weights, opinion_weights * signs * opinions, topic_weights * topics], axis=2
        )

    def pool(self, sums: Any) -> Any:
        config, word_counts = self.config, sums[:, :1]
        offset, split_index = config.pooling_offset, 3 + config.class_count
        opinions = sums[:, 3:split_index] * (offset + sums[:, 1:2]) ** -config.opinion_exponent
        topics = sums[:, split_index:] * (offset + sums[:, 2:3]) ** -config.topic_exponent
        return opinions * word_counts / (word_counts + 1e-6) + topics * word_counts**2 / (
            word_counts**2 + config.topic_half_length**2
        )

    def _add_convolution(
        self, input_dim: int, output_dim: int, width: int, use_bias: bool
    ) -> keras.Layer:
        layer = layers.Conv1D(
            output_dim, width, padding="same", use_bias=use_bias, activation="relu"
        )
        return self._add_layer(layer, input_dim)


def _shift_tokens(values: tf.Tensor, offset: int) -> tf.Tensor:
    """Shift (batch, length, channels) `values` by `offset` (1 or -1) tokens, filling with zeros."""
    padded = tf.pad(values, [[0, 0], [1, 1], [0, 0]])
    # The gradient of a strided slice takes five times as long as that of `tf.slice`.
    return tf.slice(padded, [0, 1 - offset, 0], [-1, tf.shape(values)[1], values.shape[2]])


class RecurrentNetwork(BuiltinNetwork[RecurrentConfig]):
    """A bidirectional GRU, whose states are pooled as the convolutional evidence is."""

    kind = "recurrent"
    config_class = RecurrentConfig

    def __init__(self, config: RecurrentConfig):
        super().__init__(config)
        # cuDNN rejects a sequence that is all padding, as an empty text is.
        gru = layers.GRU(config.unit_count, return_sequences=True, use_cudnn=False)
        self.encoder = self._add_layer(layers.Bidirectional(gru), config.embedding_dim)
        self._add_output_layers(2 * config.unit_count, config.class_count)

    def __call__(self, ids: tf.Tensor, embeddings: tf.Tensor) -> tf.Tensor:
        known_mask, word_mask = self._compute_masks(ids)
        inputs = embeddings * (self.config.input_scale * known_mask)
        with warnings.catch_warnings():
            # Keras 3.16 warns that a GRU drops the mask. It still applies it.
            warnings.filterwarnings("ignore", ".*was passed an input with a mask")
            states = self.encoder(inputs, mask=ids > 0)  # (batch, length, 2 * unit_count)
        evidence = (self.output_layers[0](inputs) + self.output_layers[1](states)) * known_mask
        token_counts = self.config.pooling_offset + tf.reduce_sum(known_mask, axis=1)
        pooled = tf.reduce_sum(evidence, axis=1) * token_counts**-self.config.pooling_exponent
        return pooled * tf.reduce_max(word_mask, axis=1)


NETWORKS: dict[str, type[BuiltinNetwork[Any]]] = {
    network.kind: network for network in (ConvolutionalNetwork, RecurrentNetwork)
}


def build_network(kind: str, **settings: Any) -> BuiltinNetwork[Any]:
    """Return an untrained network of `NETWORKS[kind]`; `settings` are its config's fields."""
    return NETWORKS[kind](NETWORKS[kind].config_class(**settings))
