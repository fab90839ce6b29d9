"""Move antonyms together in every dimension but polarity.

A walk from `w` along the polarity axis first reaches the word `v` that minimizes

    step(w, v) = ‖v − w‖² / (2 (v − w)·axis).

A small network, shared by all words, adjusts the other dimensions so that this word is the one
that revisions chose. Being shared, it also moves the words that are in no swap.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from scipy import linalg, sparse
from sklearn.preprocessing import normalize

from steerlib.arrays import Ids, Mask, Matrix, Vector, normalize_rows
from steerlib.training.embeddings.subspace import join_embeddings
from steerlib.training.optimization import minimize_loss

ANCHOR_INPUT_SCALE = 3.0  # brings unit vectors to the size of the other inputs


@dataclass(frozen=True)
class AlignmentConfig:
    embedding_dim: int = 191  # without the polarity dimension
    polarity_scale: float = 0.27
    hidden_dim: int = 256
    input_noise: float = 0.3  # makes frequent words resemble rare ones
    rare_word_offset: float = 0.55  # the norm of a random offset to the rarest words
    rare_word_count: int = 300  # a word with this many occurrences gets half of that offset
    step_count: int = 500
    batch_size: int = 192
    learning_rate: float = 3e-3
    temperature: float = 0.12  # of the softmax over the logarithm of the step
    anchor_weight: float = 6.0  # of the cosine distance from the whitened embedding
    replacements_per_word: int = 5
    hard_negative_count: int = 16
    hard_negatives_per_step: int = 5
    mining_interval: int = 100  # in steps
    min_article_rate: float = 0.015  # above it, a replacement should take the same article


def build_replacement_targets(
    swap_weights: sparse.csr_array,
    polarities: Vector,
    syntax: Matrix,
    token_counts: Vector,
    articles: Vector,
    article_rates: Vector,
    config: AlignmentConfig,
) -> sparse.csr_array:
    """Weight each word's replacements by how safely they fit any of its contexts.

    A safe replacement is frequent, has the opposite polarity and the same syntax, and takes the
    same indefinite article, since the post's edit changes one word only.

    Returns:
        Shape (vocabulary_size, vocabulary_size). A row's sum is its word's sampling weight.
    """

    def reweight_swaps(weights: sparse.csr_array) -> sparse.csr_array:
        entries = weights.tocoo()
        source, target = entries.row, entries.col
        opposition = np.clip(-np.sign(polarities[source]) * polarities[target], 0, 1)
        similarity = np.exp(6 * (np.vecdot(syntax[source], syntax[target]) - 1))
        frequency = np.sqrt(np.minimum(token_counts[target] / 1000, 1))
        entries.data = entries.data * opposition * similarity * frequency
        return entries.tocsr()

    direct = reweight_swaps(swap_weights)
    totals = direct.sum(axis=1)
    transitions = _keep_largest(normalize(direct, "l1"), 10)
    # The antonyms of an antonym's antonyms extend the short lists of rare words.
    indirect = normalize(reweight_swaps(transitions @ transitions @ transitions), "l1")
    entries = (direct + 0.5 * sparse.csr_array(indirect)).tocoo()
    mismatched = articles[entries.row] != articles[entries.col]
    entries.data[mismatched & (article_rates[entries.row] > config.min_article_rate)] *= 0.05
    targets = _keep_largest(entries.tocsr(), config.replacements_per_word)
    sampling_weights = np.minimum(totals, 60) ** 0.4 * abs(polarities) ** 0.5
    return sparse.diags_array(sampling_weights) @ sparse.csr_array(
        normalize(targets.power(1.5), "l1")
    )


def whiten_by_swaps(embeddings: Matrix, targets: sparse.csr_array, embedding_dim: int) -> Matrix:
    """Shrink the directions in which antonyms differ, and keep the principal components."""
    entries = targets.tocoo()
    differences = embeddings[entries.row] - embeddings[entries.col]
    swap_covariance = (differences.T * entries.data) @ differences / max(entries.data.sum(), 1e-6)
    total_covariance = np.cov(embeddings.T)
    ridge = np.eye(embeddings.shape[1]) * np.trace(total_covariance) / embeddings.shape[1]
    eigenvalues, eigenvectors = linalg.eigh(swap_covariance + 0.5 * ridge)
    whitened = embeddings @ (eigenvectors / np.sqrt(eigenvalues))
    components = linalg.eigh(np.cov(whitened.T))[1][:, ::-1][:, :embedding_dim]
    return normalize_rows(whitened @ components).astype(np.float32)


def draw_rare_word_offsets(
    token_counts: Vector, targets: sparse.csr_array, config: AlignmentConfig, seed: int
) -> Matrix:
    """Return a random offset for each word, whose norm grows with the uncertainty about it.

    Random vectors are nearly orthogonal, so an offset adds a constant to a word's distance from
    every other word without changing their order. A walk then passes a misspelling, or a rare
    synonym whose polarity was misestimated, and reaches a well-attested word.
    """
    evidence = token_counts / config.rare_word_count + targets.sum(axis=0) / 2
    directions = np.random.default_rng(seed).standard_normal((len(evidence), config.embedding_dim))
    return (normalize_rows(directions) * config.rare_word_offset / (1 + evidence[:, None])).astype(
        np.float32
    )


def align_antonyms(
    anchors: Matrix,
    offsets: Matrix,
    features: Matrix,
    polarities: Vector,
    targets: sparse.csr_array,
    candidate_mask: Mask,
    config: AlignmentConfig,
    seed: int,
    description: str | None = None,
) -> Matrix:
    """Train the adjustment, with a softmax over the walk's steps to competing words.

    Args:
        anchors: The result of `whiten_by_swaps`.
        offsets: The result of `draw_rare_word_offsets`.
        features: Further inputs of the network, of shape (vocabulary_size, feature_count).
        polarities: Shape (vocabulary_size,).
        targets: The result of `build_replacement_targets`.
        candidate_mask: The tokens that a walk may reach.
        config: The hyperparameters.
        seed: Seeds the initial weights, the noise and the batches.
        description: The label of the progress bar, or None.

    Returns:
        Unit vectors with the shape of `anchors`.
    """
    sampling_weights = targets.sum(axis=1)
    source_ids = np.flatnonzero(sampling_weights).astype(np.int32)
    if not len(source_ids):
        return anchors
    keras.utils.set_random_seed(seed)
    rng = np.random.default_rng(seed)
    inputs = np.hstack([ANCHOR_INPUT_SCALE * anchors, features, abs(polarities)[:, None]])
    inputs = inputs.astype(np.float32)
    coordinates = (config.polarity_scale * polarities).astype(np.float32)
    network = keras.Sequential(
        [
            keras.Input((inputs.shape[1],)),
            keras.layers.Dense(config.hidden_dim, activation="relu"),
            keras.layers.Dense(anchors.shape[1], kernel_initializer="zeros"),
        ]
    )

    def adjust_anchors(word_inputs: Any) -> tf.Tensor:
        residuals = network(tf.ensure_shape(word_inputs, [None, inputs.shape[1]]))
        return tf.math.l2_normalize(word_inputs[:, : anchors.shape[1]] + residuals, axis=1)

    def embed_vocabulary() -> Matrix:
        return normalize_rows(np.asarray(adjust_anchors(inputs)) + offsets)

    def generate_batches() -> Iterator[tuple[Matrix, Ids, Matrix]]:
        probabilities = sampling_weights[source_ids] / sampling_weights.sum()
        distributions = sparse.csr_array(normalize(targets[source_ids], "l1"))
        while True:
            embeddings = join_embeddings(embed_vocabulary(), coordinates[:, None])
            negatives = _find_first_words(
                embeddings, source_ids, candidate_mask, config.hard_negative_count
            )
            for _ in range(config.mining_interval):
                batch = rng.choice(len(source_ids), config.batch_size, p=probabilities)
                hard_negatives = rng.permuted(negatives[batch], axis=1)
                candidate_ids = np.unique(
                    np.concatenate(
                        [
                            distributions[batch].indices,
                            hard_negatives[:, : config.hard_negatives_per_step].ravel(),
                            rng.integers(len(inputs), size=config.batch_size),
                        ]
                    )
                )
                token_ids = np.concatenate([source_ids[batch], candidate_ids])
                batch_inputs = inputs[token_ids]
                noise = rng.standard_normal((len(batch), inputs.shape[1]), np.float32)
                batch_inputs[: len(batch)] += config.input_noise * inputs.std() * noise
                batch_targets = distributions[batch][:, candidate_ids].toarray()
                yield batch_inputs, token_ids, batch_targets.astype(np.float32)

    def compute_loss(batch: tf.Tensor, ids: tf.Tensor, batch_targets: tf.Tensor) -> tf.Tensor:
        adjusted, polarity = adjust_anchors(batch), tf.gather(coordinates, ids)[:, None]
        usage = tf.math.l2_normalize(adjusted + tf.gather(offsets, ids), axis=1)
        embeddings = tf.concat([usage * tf.sqrt(1 - polarity**2), polarity], axis=1)
        sizes = [config.batch_size, -1]
        sources, candidates = tf.split(embeddings, sizes)
        source_polarity, candidate_polarity = tf.split(polarity, sizes)
        # Each is (batch_size, candidate_count).
        squared_distances = 2 - 2 * tf.matmul(sources, candidates, transpose_b=True)
        advances = tf.sign(source_polarity) * (source_polarity - tf.transpose(candidate_polarity))
        log_steps = tf.math.log(tf.maximum(squared_distances, 1e-3) / tf.maximum(advances, 1e-9))
        losses = tf.nn.softmax_cross_entropy_with_logits(
            batch_targets, -log_steps / config.temperature
        )
        cosines = (
            tf.reduce_sum(adjusted * batch[:, : anchors.shape[1]], axis=1) / ANCHOR_INPUT_SCALE
        )
        return tf.reduce_mean(losses) + config.anchor_weight * tf.reduce_mean(1 - cosines)

    minimize_loss(
        compute_loss,
        network.trainable_variables,
        generate_batches(),
        min(config.step_count, len(source_ids)),
        config.learning_rate,
        description,
    )
    return embed_vocabulary()


def _find_first_words(embeddings: Matrix, source_ids: Ids, candidate_mask: Mask, count: int) -> Ids:
    """Return, for each source, the `count` words that a walk along the last axis reaches first."""
    candidate_ids = np.flatnonzero(candidate_mask).astype(np.int32)
    candidates, count = embeddings[candidate_ids], min(count, len(candidate_ids) - 1)
    first_ids = []
    for sources in np.array_split(embeddings[source_ids], len(source_ids) // 256 + 1):
        advances = np.sign(sources[:, -1:]) * (sources[:, -1:] - candidates[:, -1])
        inverse_steps = advances / np.maximum(1 - sources @ candidates.T, 1e-6)
        first_ids.append(candidate_ids[np.argpartition(-inverse_steps, count)[:, :count]])
    return np.concatenate(first_ids)


def _keep_largest(matrix: sparse.csr_array, count: int) -> sparse.csr_array:
    """Return `matrix` with only the `count` largest entries of each row."""
    matrix = sparse.csr_array(matrix, copy=True)
    row_indices = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    order = np.lexsort((-matrix.data, row_indices))
    matrix.data[order[np.arange(len(order)) - matrix.indptr[row_indices] >= count]] = 0
    matrix.eliminate_zeros()
    return matrix
