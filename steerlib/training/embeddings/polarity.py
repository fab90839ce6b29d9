"""Estimate every word's polarity from the few thousand words that have a label."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass

import keras
import numpy as np
import tensorflow as tf
from sklearn.preprocessing import scale

from steerlib.arrays import Ids, Matrix, Vector
from steerlib.text.lexicon import load_lexicon
from steerlib.text.vocabulary import Vocabulary
from steerlib.training.embeddings.swaps import Swaps
from steerlib.training.embeddings.word_features import compute_stem_ids
from steerlib.training.optimization import minimize_loss


@dataclass(frozen=True)
class PolarityConfig:
    hidden_dim: int = 128
    dropout: float = 0.3
    batch_size: int = 256
    epochs: int = 25
    learning_rate: float = 3e-3
    prediction_weight: float = 1.5  # of the regressor, against a word's own label
    sharpness: float = 4.0  # the slope of the tanh that takes opinion words toward ±1
    context_radii: tuple[int, ...] = (2, 12)


@dataclass(frozen=True)
class WordLabels:
    """A polarity between -1 and 1 for each token, and its weight; 0 means no label."""

    polarities: Vector
    weights: Vector


def merge_word_labels(
    swaps: Swaps,
    treebank_words: Mapping[str, float],
    vocabulary: Vocabulary,
    held_out_words: Set[str],
) -> WordLabels:
    """Average the evidence of the swaps, the lexicon and the treebank's word labels.

    Args:
        swaps: A word that revisions usually swap is polar, and one that they keep is neutral.
        treebank_words: The probability of the positive class for each word.
        vocabulary: Words outside it are ignored.
        held_out_words: Words that get no label.
    """
    swap_counts = swaps.negative_counts + swaps.positive_counts
    # Revisions keep the opinions that already agree with their target, so those count for less.
    observation_counts = swap_counts + 0.35 * swaps.unchanged_counts
    swap_rates = swap_counts / np.maximum(observation_counts, 1e-6)
    sides = (swaps.positive_counts - swaps.negative_counts) / np.maximum(swap_counts, 1)
    polarities = sides * swap_rates**0.75
    weights = 4 * observation_counts / (observation_counts + 3)
    totals = weights * polarities

    labels = [
        (word, np.clip(2.6 * (probability - 0.5), -1, 1), 0.3 if probability == 0.5 else 0.7)
        for word, probability in treebank_words.items()
    ]
    labels += [
        (phrase[0], sum(entry.polarities), 0.5 if entry.is_ambiguous else 3.0)
        for phrase, entry in load_lexicon().items()
        if len(phrase) == 1 and entry.polarities and not entry.is_desirable
    ]
    for word, polarity, weight in labels:
        if word in vocabulary.index and word not in held_out_words:
            totals[vocabulary.index[word]] += weight * polarity
            weights[vocabulary.index[word]] += weight
    return WordLabels(totals / np.maximum(weights, 1e-6), weights)


def estimate_polarity(
    features: Matrix,
    associations: Matrix,
    labels: WordLabels,
    sequences: Sequence[Ids],
    vocabulary: Vocabulary,
    config: PolarityConfig,
    seed: int,
    description: str | None = None,
) -> Vector:
    """Regress the labels on each word's features, and blend the prediction with its label.

    Args:
        features: Usage, syntax and spelling, of shape (vocabulary_size, feature_count).
        associations: Association with the positive class, of shape (vocabulary_size, 2).
        labels: The regression targets.
        sequences: The corpus, from which the polarity of each word's contexts is computed.
        vocabulary: Gives the stems.
        config: The hyperparameters.
        seed: Seeds the initial weights, dropout and the batches.
        description: The label of the progress bar, or None.

    Returns:
        Values between -1 and 1, of shape (vocabulary_size,).
    """
    token_ids = np.concatenate(sequences)
    counts = np.bincount(token_ids, minlength=len(vocabulary))
    stem_ids = compute_stem_ids(vocabulary)
    label_features = [
        *associations.T,
        *np.tanh(5 * associations.T),
        np.log1p(counts),
        _average_over_stem(labels.polarities, labels.weights, stem_ids),
        _average_over_stem(associations[:, 0], np.log1p(counts), stem_ids),
        *(
            _average_over_contexts(labels.polarities, token_ids, radius)
            for radius in config.context_radii
        ),
        *(
            _average_over_contexts(abs(labels.polarities), token_ids, radius)
            for radius in config.context_radii
        ),
    ]
    inputs = np.hstack([features, 0.5 * scale(np.stack(label_features, axis=1))]).astype(np.float32)
    predictions = _fit_regressor(inputs, labels, config, seed, description)
    blended = (labels.weights * labels.polarities + config.prediction_weight * predictions) / (
        labels.weights + config.prediction_weight
    )
    # Squaring first keeps weakly associated words near 0.
    polarities = np.tanh(config.sharpness * blended * abs(blended))
    return np.where(vocabulary.word_mask, polarities, 0).astype(np.float32)


def _average_over_stem(values: Vector, weights: Vector, stem_ids: Ids) -> Vector:
    """Return the weighted mean of `values` over the other words of each word's stem."""
    totals = np.bincount(stem_ids, weights * values)[stem_ids] - weights * values
    return totals / (np.bincount(stem_ids, weights)[stem_ids] - weights + 1)


def _average_over_contexts(values: Vector, token_ids: Ids, radius: int) -> Vector:
    """Return the centered mean of `values` within `radius` tokens of each word's occurrences."""
    token_values = values[token_ids].astype(np.float32)
    kernel = np.ones(2 * radius + 1, np.float32)
    kernel[radius] = 0
    window_sums = np.convolve(token_values - token_values.mean(), kernel)[radius:-radius]
    counts = np.bincount(token_ids, minlength=len(values))
    return np.bincount(token_ids, window_sums, len(values)) / (counts + 10)


def _fit_regressor(
    inputs: Matrix, labels: WordLabels, config: PolarityConfig, seed: int, description: str | None
) -> Vector:
    keras.utils.set_random_seed(seed)
    rng = np.random.default_rng(seed)
    regressor = keras.Sequential(
        [
            keras.Input((inputs.shape[1],)),
            keras.layers.Dropout(config.dropout / 2),
            keras.layers.Dense(config.hidden_dim, activation="relu"),
            keras.layers.Dropout(config.dropout),
            keras.layers.Dense(1, activation="tanh"),
        ]
    )
    # Polar words are a minority, and are oversampled so that their predictions reach ±1.
    sample_weights = np.sqrt(labels.weights, dtype=np.float64) * (1 + 2 * abs(labels.polarities))
    sample_weights /= sample_weights.sum()

    def generate_batches() -> Iterator[tuple[Matrix, Vector]]:
        while True:
            batch = rng.choice(len(inputs), config.batch_size, p=sample_weights)
            yield inputs[batch], labels.polarities[batch].astype(np.float32)

    def compute_loss(batch: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
        batch = tf.ensure_shape(batch, [None, inputs.shape[1]])
        return tf.reduce_mean(tf.square(regressor(batch, training=True)[:, 0] - targets))

    step_count = config.epochs * (np.count_nonzero(labels.weights) // config.batch_size + 1)
    minimize_loss(
        compute_loss,
        regressor.trainable_variables,
        generate_batches(),
        int(step_count),
        config.learning_rate,
        description,
    )
    return np.asarray(regressor(inputs))[:, 0]
