"""Separate the class dimensions of an embedding from the others."""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import Ridge

from steerlib.arrays import Matrix, Vector, normalize_rows
from steerlib.models.builtin.classifier import dequantize_embeddings, quantize_embeddings
from steerlib.training.embeddings.cooccurrence import RESERVED_TOKENS


@dataclass(frozen=True)
class FoldEmbeddings:
    """Embeddings whose last dimensions, the class coordinates, are estimated once per fold."""

    usage: Matrix  # (vocabulary_size, usage_dim)
    coordinates: Matrix  # (fold_count + 1, vocabulary_size, coordinate_count); last: from all folds

    def build_fold_tables(self) -> Matrix:
        """Return the training embeddings: (fold_count, vocabulary_size, embedding_dim)."""
        return np.stack([join_embeddings(self.usage, fold) for fold in self.coordinates[:-1]])

    def build_final_table(self) -> Matrix:
        """Return the embeddings of the trained model, rounded as they will be saved."""
        return dequantize_embeddings(
            quantize_embeddings(join_embeddings(self.usage, self.coordinates[-1]))
        )


def remove_linear_predictors(embeddings: Matrix, coordinates: Matrix, weights: Vector) -> Matrix:
    """Subtract from each embedding the part that its class coordinates explain linearly.

    Args:
        embeddings: Shape (vocabulary_size, embedding_dim).
        coordinates: Shape (vocabulary_size, coordinate_count).
        weights: Each token's weight in the regression.
    """
    regression = Ridge(1e-3).fit(coordinates, embeddings, sample_weight=weights)
    return embeddings - coordinates @ regression.coef_.T


def join_embeddings(usage: Matrix, coordinates: Matrix) -> Matrix:
    """Append class `coordinates`, whose norms are below 1, and scale `usage` to give unit vectors.

    The post's score reads a vector's norm, so all norms are equal. Reserved tokens are zero.
    """
    remaining_norms = np.sqrt(1 - np.square(coordinates).sum(axis=1, keepdims=True))
    embeddings = normalize_rows(
        np.hstack([normalize_rows(usage) * remaining_norms, coordinates])
    ).astype(np.float32)
    embeddings[: len(RESERVED_TOKENS)] = 0
    return embeddings
