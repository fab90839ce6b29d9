"""Embeddings for a user's data, where the only supervision is each text's label."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg
from sklearn.linear_model import Ridge

from steerlib.arrays import Ids, Matrix
from steerlib.training.embeddings.class_association import compute_fold_associations
from steerlib.training.embeddings.subspace import FoldEmbeddings


@dataclass(frozen=True)
class LabelOnlyConfig:
    coordinate_scale: float = 0.4  # the largest norm of a word's class coordinates
    sharpness: float = 2.0  # the slope of the tanh that bounds that norm
    ridge_alpha: float = 3.0
    prediction_weight: float = 1.5  # of the regression, against a word's own association


def build_label_only_embeddings(
    base: Matrix,
    sequences: Sequence[Ids],
    targets: Matrix,
    rare_token_count: float,
    config: LabelOnlyConfig,
) -> FoldEmbeddings:
    """Give each class its own dimension, and remove the directions of `base` that predict it.

    A word's class coordinates are its association with each class, plus a regression of that on
    `base`, which extends it to words that the texts lack.

    Args:
        base: Embeddings that owe nothing to `targets`, of shape (vocabulary_size, embedding_dim).
        sequences: The training texts.
        targets: Their classes, one-hot.
        rare_token_count: As in `compute_class_associations`.
        config: The hyperparameters.
    """
    associations = compute_fold_associations(sequences, targets, len(base), rare_token_count)
    associations = associations.mean(axis=1)  # (fold_count + 1, vocabulary_size, coordinate_count)
    weights = np.log1p(np.bincount(np.concatenate(sequences), minlength=len(base)))
    token_ids = np.flatnonzero(weights)
    coordinates = []
    for fold_associations in associations:
        regression = Ridge(config.ridge_alpha).fit(
            base[token_ids], fold_associations[token_ids], sample_weight=weights[token_ids]
        )
        directions = regression.coef_.reshape(-1, base.shape[1]).T
        coordinates.append(fold_associations + config.prediction_weight * base @ directions)
    norms = np.maximum(np.linalg.norm(coordinates, axis=-1, keepdims=True), 1e-12)
    bounded = config.coordinate_scale * np.tanh(config.sharpness * norms) / norms * coordinates

    # With very many classes, only the main directions are removed, so that usage survives.
    basis = linalg.orth(directions, rcond=1e-4)[:, : base.shape[1] // 8]
    return FoldEmbeddings(base - base @ basis @ basis.T, bounded)
